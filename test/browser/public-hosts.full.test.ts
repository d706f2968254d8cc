import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { embedded } from '../support/engine.js';
import { pretendPublic } from '../support/public-hosts.mjs';
import { listener } from './leaks.js';
import { site } from './support.js';

const portOf = ({ host }: { host: string }) => Number(host.split(':')[1]);

/** A page that gets its script and its price from other hosts, and first does what `prelude` says. */
async function openShop(prelude: (privateHost: string) => string = () => '') {
  const inside = await listener();
  const cdn = await site({
    '/app.js': `(async () => { ${prelude(inside.host)}
      document.body.innerHTML = '<p id=price>' + (await (await fetch('http://cdn.test/price')).text()) })()`,
    '/price': (_, response) => response.writeHead(200, { 'access-control-allow-origin': '*' }).end('42'),
    '/bounce': (_, response) => response.writeHead(302, { location: `http://${inside.host}/` }).end(),
  });
  const shop = await site({ '/': '<body><script src="http://cdn.test/app.js"></script>' });
  const { restore } = pretendPublic({
    'shop.test': { port: portOf(shop) },
    'cdn.test': { port: portOf(cdn) },
    'inside.test': { port: portOf(inside), answers: ['127.0.0.1'] },
  });
  onTestFinished(restore);
  async function readPrice(more: object = {}, timeoutSeconds = 30) {
    const browser = { url: 'http://shop.test/', recipe: [{ readText: { css: '#price' }, timeoutSeconds }], ...more };
    const { run } = await embedded({
      routes: [{ id: 'web', does: 'get price', effect: 'read', priceUsd: 0, browser }],
    });
    return run({ steps: [{ id: 'price', do: 'get price' }] });
  }
  return { inside, cdn, readPrice };
}

test('a page fetches from a public host by default, but writes to none and reaches no private address', async () => {
  const { inside, cdn, readPrice } = await openShop((host) => {
    const port = host.split(':')[1];
    const urls = [host, `localhost:${port}`, `[::ffff:127.0.0.1]:${port}`, 'inside.test', 'cdn.test/bounce'];
    const fetchAll = `Promise.allSettled(${JSON.stringify(urls)}.map((url) => fetch('http://' + url, { mode: 'no-cors' })))`;
    return `document.body.innerHTML = '<iframe src=http://cdn.test/frame></iframe><link rel=prefetch href=http://inside.test><img src=http://inside.test>';
      const worker = new Worker(URL.createObjectURL(new Blob([${JSON.stringify(`${fetchAll}.then(() => postMessage(1))`)}])));
      await Promise.allSettled([${fetchAll}, new Promise((done) => (worker.onmessage = done)),
        fetch('http://cdn.test/save', { method: 'POST', mode: 'no-cors' }),
        ...['inside.test', 'cdn.test'].map((name) => new Promise((done) => (new WebSocket('ws://' + name).onclose = done)))]);`;
  });
  expect(await readPrice()).toMatchObject({ status: 'succeeded', output: '42' });
  expect(inside.reached()).toBe(0);
  expect(new Set(cdn.requests.map(({ path }) => path))).toEqual(new Set(['/app.js', '/bounce', '/price']));
});

test('a route that states `hosts` reaches no other, and its failure gives the line that mends it', async () => {
  const { cdn, readPrice } = await openShop();
  const { failure } = await readPrice({ hosts: ['shop.test'] }, 0.2);
  expect(cdn.requests).toEqual([]);
  const line = parse(/hosts: \[.*?\]/.exec(failure?.message ?? '')?.[0] ?? '');
  expect(line).toEqual({ hosts: ['shop.test', 'cdn.test'] });
  expect(await readPrice(line)).toMatchObject({ output: '42' });
});
