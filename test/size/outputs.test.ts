import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { stringifyInChunks } from '../../src/base/json-pieces.js';
import { embedded, httpRoute } from '../support/engine.js';
import { serve } from '../support/server.js';

const large = (tag: unknown) => ({ tag, text: 'x'.repeat(100_000) });
const read = { id: 'a', do: 'get thing' };
const write = { id: 'w', do: 'put thing', effect: 'write' };

async function start(reply: (count: number) => unknown = large, more: object = {}, onRead: object = {}) {
  let count = 0;
  const server = await serve(() => reply(++count));
  const input = { 'tag?': 'any' };
  const writer = (id: string) => httpRoute(server.url, id, { does: `${id} thing`, effect: 'write', input });
  const catalog = { routes: [httpRoute(server.url, 'get', onRead), writer('put'), writer('drop')], ...more };
  const engine = await embedded(catalog);
  const listFiles = (id: string) =>
    readdirSync(join(engine.home, 'jobs', id)).map((hash) => join(engine.home, 'jobs', id, hash, 'output.json'));
  const sent = (path: string) => server.requests.filter((one) => one.path === path).map(({ body }) => JSON.parse(body));
  return { ...engine, listFiles, sent };
}

test('a large output is stored once, is in no state, and is read by later steps, the checks and the receipt', async () => {
  const { run, service, listFiles, sent } = await start();
  const receipt = await run({
    steps: [
      { ...read, each: [1, 2, 3] },
      { ...write, input: { tag: '{% $steps.a.tag %}' } },
    ],
    checks: ['$output.tag = 4', '$writes[0].output.tag = 4'],
  });
  expect(receipt).toMatchObject({ status: 'succeeded', output: large(4) });
  expect(receipt.steps.map(({ output }) => output)).toEqual([1, 2, 3, 4].map(large));
  expect(receipt).not.toHaveProperty('storedOutputs');
  expect(sent('/put')).toEqual([{ tag: [1, 2, 3] }]);
  expect(listFiles(receipt.id).map((file) => statSync(file).size)).toEqual(Array(4).fill(100_019));
  expect(JSON.stringify(await service.engine.state(receipt.id)).length).toBeLessThan(10_000);
  expect(await service.receipt(receipt.id)).toEqual(receipt);
});

test("a step's key keeps a large output after its job is pruned", async () => {
  const { run, service, sent } = await start();
  const job = { steps: [{ ...write, key: 'once' }] };
  await run(job);
  expect((await service.prune(new Date(Date.now() + 1000), false)).removed).toBe(1);
  expect(await run(job)).toMatchObject({ output: large(1), alreadyDone: [{ step: 'w' }] });
  expect(sent('/put')).toHaveLength(1);
});

test('`confirm` sees a large reply, and an undo the large record that it found', async () => {
  const { run, sent } = await start((count) => (count === 2 ? [large('made')] : large('made')));
  const confirm = { do: 'get thing', found: '$output[tag = $response.tag]' };
  const undo = { do: 'drop thing', input: { tag: '{% $output.tag %}' } };
  const receipt = await run({ steps: [{ ...write, confirm, undo }], checks: ['false'] });
  expect(receipt.writes).toMatchObject([{ state: 'undone' }]);
  expect(sent('/drop')).toEqual([{ tag: 'made' }]);
});

test('a secret is removed before an output is stored, and no later step sends what is left of it', async () => {
  const secret = 'a-secret-that-is-long-enough';
  vi.stubEnv('SIZE_TOKEN', secret);
  onTestFinished(() => void vi.unstubAllEnvs());
  const accounts = { shop: { secret: 'env:SIZE_TOKEN', hosts: ['127.0.0.1'] } };
  const { run, listFiles, sent } = await start(() => large(secret), { accounts }, { account: 'shop' });
  const receipt = await run({ steps: [read, { ...write, input: { tag: '{% $steps.a.tag %}' } }] });
  expect(receipt.failure?.message).toContain('the secret of the account shop was removed');
  expect(listFiles(receipt.id).map((file) => readFileSync(file, 'utf8').includes(secret))).toEqual([false]);
  expect(sent('/put')).toEqual([]);
});

test('a reply that looks like a reference stays what it is', async () => {
  const lookAlike = { storedOutput: 'a'.repeat(64) };
  const { run } = await start((count) => (count === 1 ? large(1) : lookAlike));
  const receipt = await run({ steps: [{ ...read, each: [1, 2] }], checks: ['$exists($output[1].storedOutput)'] });
  expect(receipt).toMatchObject({ status: 'succeeded', output: [large(1), lookAlike] });
});

test('a stored output that was changed is noticed', async () => {
  const { run, service, listFiles } = await start();
  const { id } = await run({ steps: [read] });
  writeFileSync(listFiles(id)[0] ?? '', '{}');
  await expect(service.receipt(id)).rejects.toThrow('changed or damaged');
});

test('JSON in chunks is the text that JSON.stringify gives', () => {
  const compare = (value: unknown, indent: number) =>
    void expect([...stringifyInChunks(value, indent)].join('')).toBe(JSON.stringify(value, null, indent));
  fc.assert(fc.property(fc.jsonValue(), fc.constantFrom(0, 2), compare), { seed: 1, numRuns: 300 });
  compare({ gone: undefined, list: [undefined, large(1), large(2)], none: [] }, 2);
});
