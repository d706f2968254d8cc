// A write that is answered with 202 was accepted, which does not show that it was done.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { run } from '../../src/library/index.js';
import { folder } from '../support/folder.js';
import { serve } from '../support/server.js';

const description = { openapi: '3.0.3', paths: { '/mail': { post: { operationId: 'send' } } } };
const sending = (url: string) => ({
  id: 'r',
  does: 'send',
  effect: 'write',
  priceUsd: 0,
  http: { method: 'POST', url },
});

async function send(catalog: (url: string) => object, { step = {}, reply = '' } = {}) {
  const server = await serve(({ method }, response) =>
    method === 'GET' ? [{ id: 1 }].slice(0, posts()) : response.writeHead(202).end(reply),
  );
  const posts = (): number => server.requests.filter(({ method }) => method === 'POST').length;
  const steps = [{ id: 'mail', do: 'send', effect: 'write', ...step }];
  const dir = folder({ 'api.json': description, 'byway.yaml': catalog(server.url), 'job.yaml': { steps } });
  const { status, waiting } = await run(join(dir, 'job.yaml'), { home: join(dir, 'home') });
  return { status, question: waiting?.question ?? '', posts: posts() };
}

test.each(['', '{"status":"queued","message":"Thanks"}'])(
  'it waits for a person, is sent once, and passes with the line that the question gives: %j',
  async (reply) => {
    const catalog = (more: object) => (url: string) => ({ routes: [{ ...sending(url), plainData: ['ok'], ...more }] });
    const first = await send(catalog({}), { reply });
    expect(first).toMatchObject({ status: 'waiting', posts: 1 });
    const line = parse(/add to the route: (plainData: \[.*?\])/.exec(first.question)?.[1] ?? '');
    expect(line).toEqual({ plainData: reply ? ['ok', 202, 'status'] : ['ok', 202] });
    expect(await send(catalog(line), { reply })).toMatchObject({ status: 'succeeded', posts: 1 });
  },
);

test('for an imported route, the line is an override', async () => {
  const catalog = (overrides: object) => (baseUrl: string) => ({
    sources: [{ id: 'api', openapi: 'api.json', baseUrl, priceUsd: 0, overrides }],
  });
  const { question } = await send(catalog({}));
  const line = parse(/overrides of the source api: (.*?\})/.exec(question)?.[1] ?? '');
  expect(line).toEqual({ send: { plainData: [202] } });
  expect(await send(catalog(line))).toMatchObject({ status: 'succeeded', posts: 1 });
});

test.each(['', '{}'])(
  'if its `confirm` cannot tell, the question says that it was only accepted: %j',
  async (reply) => {
    const list = (url: string) => ({ id: 'list', does: 'list', effect: 'read', priceUsd: 0, http: { url } });
    const step = { output: { id: 'string' }, confirm: { do: 'list', found: '$output[id = 1]' } };
    const { question } = await send((url) => ({ routes: [sending(url), list(url)] }), { step, reply });
    expect(question).toContain('accepted but may not be done');
  },
);

test('it succeeds once its `confirm` finds it', async () => {
  const list = (url: string) => ({ id: 'list', does: 'list', effect: 'read', priceUsd: 0, http: { url } });
  const step = { confirm: { do: 'list', found: '$output[id = 1]' } };
  const sent = await send((url) => ({ routes: [sending(url), list(url)] }), { step });
  expect(sent).toMatchObject({ status: 'succeeded', posts: 1 });
});
