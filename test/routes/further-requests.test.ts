// The requests of a read after its first: pages that are refused or slow, and a result that is not ready.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { embedded, httpRoute } from '../support/engine.js';
import { serve } from '../support/server.js';

const list = { id: 'get', do: 'get thing', attempts: 1, output: [{ id: 'integer' }] };
const pageOf = (url: string) => Number(/page=(\d)/.exec(url)?.[1] ?? 1);
const json = { 'content-type': 'application/json' };

async function readPages(
  trouble: (page: number, times: number) => Promise<number | undefined> | number | undefined,
  route = {},
) {
  const provider = await serve(async ({ url }, response) => {
    const page = pageOf(url);
    const status = await trouble(page, provider.requests.filter((seen) => seen.url === url).length);
    if (status)
      return response.writeHead(status, status === 429 ? { 'retry-after': page === 4 ? '3000' : '0' } : {}).end();
    const link = page < 4 ? { link: `</a?page=${page + 1}>; rel="next"` } : {};
    return response.writeHead(200, { ...json, ...link }).end(JSON.stringify([{ id: page }]));
  });
  const { run } = await embedded({ routes: [httpRoute(provider.url, 'a', { priceUsd: 0.01, ...route })] });
  const receipt = await run({ steps: [list] });
  return { receipt, pages: provider.requests.map(({ url }) => pageOf(url)) };
}
const all = [1, 2, 3, 4].map((id) => ({ id }));

test.for([429, 502])('a list goes on from the page that got a %i, and pays for each request', async (status) => {
  const { receipt, pages } = await readPages((page, times) => (page === 3 && times === 1 ? status : undefined));
  expect([receipt.output, receipt.costUsd, pages]).toEqual([all, 0.05, [1, 2, 3, 3, 4]]);
});

test('a page that keeps failing fails the read, which gives no part of the list', async () => {
  const { receipt, pages } = await readPages((page) => (page === 2 ? 502 : undefined));
  expect([receipt.failure?.class, receipt.output, pages]).toEqual(['transient', null, [1, 2, 2, 2]]);
});

test('after a very long wait the list starts anew, so that no page is stale', async () => {
  const { receipt, pages } = await readPages((page, times) => (page === 4 && times === 1 ? 429 : undefined));
  expect([receipt.output, pages]).toEqual([all, [1, 2, 3, 4, 1, 2, 3, 4]]);
});

test('the timeout is for each page', async () => {
  expect((await readPages(() => sleep(600, undefined), { timeoutSeconds: 2 })).receipt.output).toEqual(all);
  const hanging = await readPages((page) => (page === 2 ? new Promise(() => {}) : undefined), { timeoutSeconds: 1 });
  expect(hanging.receipt.failure?.message).toContain('timed out');
});

test.for([{}, { saveAs: 'things.json' }])(
  'a read that gets a 202 asks its Location, and starts the work once: %j',
  async (more) => {
    const provider = await serve(({ path }, response) => {
      const polls = provider.requests.length - 1;
      if (path === '/export') return response.writeHead(202, { location: '/status' }).end();
      if (path === '/result') return all;
      return polls === 1 ? { id: 7, status: 'Running' } : response.writeHead(303, { location: '/result' }).end();
    });
    const http = { method: 'POST', url: `${provider.url}/export`, body: { all: true }, ...more };
    const { run } = await embedded({ routes: [httpRoute('', 'a', { http })] });
    const { output, artifacts } = await run({ steps: [list] });
    expect(output).toEqual(all);
    if ('saveAs' in more) expect(JSON.parse(readFileSync(artifacts[0].path as string, 'utf8'))).toEqual(all);
    expect(provider.requests.map(({ method, path, body }) => `${method} ${path} ${body}`)).toEqual([
      'POST /export {"all":true}',
      'GET /status ',
      'GET /status ',
      'GET /result ',
    ]);
  },
);

test('a Location that never has the result gives no result', async () => {
  const provider = await serve(({ path }, response) =>
    path === '/a' ? response.writeHead(202, { location: '/status' }).end() : { status: 'queued' },
  );
  const { run } = await embedded({ routes: [httpRoute(provider.url, 'a')] });
  const receipt = await run({ budget: { seconds: 2 }, steps: [{ ...list, output: undefined }] });
  expect(receipt).toMatchObject({ status: 'failed', failure: { message: expect.stringContaining('not ready') } });
});

test('a poll whose 202 names another address starts the work once', async () => {
  const provider = await serve(({ path }, response) =>
    path === '/a' ? response.writeHead(202, { ...json, location: '/job' }).end('{"done":false}') : { done: true },
  );
  const { run } = await embedded({ routes: [httpRoute(provider.url, 'a')] });
  const receipt = await run({ steps: [{ id: 'get', do: 'get thing', until: { check: '$output.done' } }] });
  expect([receipt.output, provider.requests.map(({ path }) => path)]).toEqual([{ done: true }, ['/a', '/job']]);
});
