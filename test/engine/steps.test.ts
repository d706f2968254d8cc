import { expect, test, vi } from 'vitest';
import { embedded, httpRoute } from '../support/engine.js';
import { serve } from '../support/server.js';

const get = { do: 'get thing', output: { n: 'integer' } };

async function echo() {
  const provider = await serve(({ url }, response) => {
    const n = Number(new URL(url, 'http://x').searchParams.get('n'));
    return n === 13 ? response.writeHead(404).end() : { n, text: '{% $error("evaluated") %}' };
  });
  return { provider, ...(await embedded({ routes: [httpRoute(provider.url, 'a', { input: { 'n?': 'integer' } })] })) };
}

test('outputs flow between steps; a skipped step gives null and is not the output', async () => {
  const { run } = await echo();
  const steps = [
    { ...get, id: '__proto__', input: { n: '{% $params.n %}' } },
    { ...get, id: 'two', input: { n: '{% $steps.__proto__.n + 1 %}' } },
    { ...get, id: 'never', if: '$steps.two.n > 100' },
  ];
  const receipt = await run({ params: { n: null }, steps }, { params: { n: 4 } });
  expect(receipt.output).toEqual({ n: 5 });
  expect(receipt.steps[2]).toMatchObject({ status: 'skipped', output: null });
});

test('equal steps have equal contract hashes, and another input another', async () => {
  const { run } = await echo();
  const hash = async (n: number) => (await run({ steps: [{ ...get, id: 'one', input: { n } }] })).steps[0].contractHash;
  expect(await hash(1)).toBe(await hash(1));
  expect(await hash(1)).not.toBe(await hash(2));
});

test('each keeps the order of its items, and onFailure: continue gives null for one that fails', async () => {
  const { run } = await echo();
  const each = {
    ...get,
    id: 'all',
    each: '[1, 13, 3, 4]',
    if: '$item != 3',
    concurrency: 3,
    input: { n: '{% $item %}' },
    onFailure: 'continue',
  };
  const receipt = await run({ steps: [each] });
  expect(receipt.output).toEqual([{ n: 1 }, null, null, { n: 4 }]);
  expect(receipt.steps.map(({ id, status }) => `${id} ${status}`)).toEqual([
    'all[0] succeeded',
    'all[1] failed',
    'all[2] skipped',
    'all[3] succeeded',
  ]);
});

test('each over a filter runs for one match, and for none', async () => {
  const { run } = await echo();
  const over = (filter: string) => ({
    params: { all: [{ n: 1 }, { n: 2 }] },
    steps: [{ ...get, id: 'all', each: `$params.all[${filter}]`, input: { n: '{% $item.n %}' } }],
  });
  expect((await run(over('n = 2'))).output).toEqual([{ n: 2 }]);
  expect((await run(over('n = 9'))).output).toEqual([]);
});

test.for([
  [{ if: '"yes"' }, 'true or false'],
  [{ input: { n: '{% $params.p.missing %}' } }, 'nothing'],
  [{ each: '[1..100001]' }, '100,000'],
] as const)('%j fails the step as invalid_input before any request', async ([more, words]) => {
  const { run, provider } = await echo();
  const { failure } = await run({ params: { p: {} }, steps: [{ ...get, id: 'one', ...more }] });
  expect(failure).toMatchObject({ class: 'invalid_input', message: expect.stringContaining(words) });
  expect(provider.requests).toEqual([]);
});

test('until polls without using up attempts, and fails with budget past maxSeconds', async () => {
  let n = 0;
  const provider = await serve(() => ({ n: ++n }));
  const { run } = await embedded({ routes: [httpRoute(provider.url, 'a')] });
  const poll = (check: string, maxSeconds: number) => ({
    steps: [{ ...get, id: 'poll', attempts: 1, until: { check, everySeconds: 0.05, maxSeconds } }],
  });
  expect((await run(poll('$output.n >= 5', 100))).output).toEqual({ n: 5 });
  expect((await run(poll('$output.n < 0', 0.3))).failure?.class).toBe('budget');
});

test('nothing before an approval runs again after it, and a second answer changes nothing', async () => {
  const { run, answer, service, provider } = await echo();
  const waiting = await run({
    steps: [
      { ...get, id: 'one', input: { n: 1 } },
      { ...get, id: 'two', input: { n: 2 }, approve: '$steps.one.n > 0' },
    ],
  });
  expect(waiting.waiting?.question).toContain('{"n":2}');
  await expect(answer(waiting.id, 'applied')).rejects.toMatchObject({ code: 'bad_input' });
  expect((await answer(waiting.id, 'approve')).status).toBe('succeeded');
  await expect(service.answer(waiting.id, { choice: 'deny', wait: waiting.waiting?.id, by: 'late' })).rejects.toThrow(
    /already answered "approve" by tester/,
  );
  expect(provider.requests.map(({ url }) => url)).toEqual(['/a?n=1', '/a?n=2']);
});

test('time spent waiting for a person is not counted', async () => {
  const { submit, service, answer } = await echo();
  const { receipt } = await submit({ budget: { seconds: 60 }, steps: [{ ...get, id: 'one', approve: true }] });
  await service.follow(receipt.id);
  const { ports } = service.engine;
  ports.clock = { ...ports.clock, now: () => Date.now() + 3600_000 };
  expect((await answer(receipt.id, 'approve')).status).toBe('succeeded');
});

test('a person is the last route, and their output must pass the contract too', async () => {
  const provider = await serve((_, response) => response.writeHead(404).end());
  const input = { city: 'string' };
  const person = {
    id: 'person',
    does: 'get thing',
    effect: 'read',
    priceUsd: 0,
    input,
    human: { question: 'How many in {city}?' },
  };
  const { run, answer } = await embedded({ routes: [person, httpRoute(provider.url, 'a', { input })] });
  const { id, waiting } = await run({
    steps: [{ ...get, id: 'one', input: { city: 'Oslo' }, checks: ['$output.n > 0'] }],
  });
  expect(waiting).toMatchObject({ question: expect.stringContaining('How many in Oslo?'), choices: ['done', 'deny'] });
  await expect(answer(id, 'done', { n: 0 })).rejects.toThrow(/\$output.n > 0/);
  expect(await answer(id, 'done', { n: 3, note: 'x' })).toMatchObject({
    output: { n: 3 },
    verified: true,
    steps: [{ trail: ['a-FAILED', 'person'] }],
  });
});

test('a key is one job, and is refused with other params', async () => {
  const { submit } = await echo();
  const job = { params: { n: 1 }, steps: [{ ...get, id: 'one' }] };
  const [first, second] = await Promise.all([submit(job, { key: 'k' }), submit(job, { key: 'k' })]);
  expect([first.created, second.created].sort()).toEqual([false, true]);
  expect(second.receipt.id).toBe(first.receipt.id);
  await expect(submit(job, { key: 'k', params: { n: 2 } })).rejects.toMatchObject({ code: 'conflict' });
  expect((await submit(job, { key: 'k', named: 'other' })).receipt.id).toBe(first.receipt.id);
  await expect(submit(job, { params: { m: 2 } })).rejects.toThrow(/no param "m"/);
});

test("a job's own checks can fail it after its steps succeeded", async () => {
  const { run } = await echo();
  const receipt = await run({ steps: [{ ...get, id: 'one', input: { n: 1 } }], checks: ['$output.n = 2'] });
  expect(receipt).toMatchObject({ status: 'failed', verified: false, failure: { class: 'wrong_output' } });
});

test("an item finds the files of earlier steps, and is not given the other items'", async () => {
  const script = `const fs = require('fs'); process.chdir(process.env.BYWAY_FILES);
    console.log(JSON.stringify(fs.readdirSync('.'))); fs.writeFileSync(process.argv[1], 'x')`;
  const command = [process.execPath, '-e', script, '{name}'];
  const route = { id: 'make', does: 'make file', effect: 'read', priceUsd: 0, input: { name: 'string' } };
  const { run } = await embedded({ routes: [{ ...route, cli: { command } }] });
  const name = '{% $item %}';
  const receipt = await run({
    steps: [
      { id: 'first', save: { name: 'first.txt', text: 'x' } },
      { id: 'more', do: 'make file', each: ['a.txt', 'b.txt'], input: { name }, files: [{ name }] },
    ],
  });
  expect(receipt.output).toEqual([['first.txt'], ['first.txt']]);
  expect(receipt.artifacts).toHaveLength(3);
});

test('retry goes on from a list that could not be evaluated before', async () => {
  const { run, answer, service } = await echo();
  const { id } = await run({
    steps: [
      { id: 'list', save: { name: 'list.json', json: [1, 2] } },
      { id: 'pause', ...get, approve: true },
      { id: 'get', ...get, each: '$files."list.json".json', input: { n: '{% $item %}' } },
    ],
  });
  vi.spyOn(service.engine.ports.files, 'read').mockResolvedValueOnce({ problem: 'list.json cannot be read' });
  expect((await answer(id, 'approve')).failure?.message).toContain('cannot be read');
  await service.retry(id, 'tester');
  const { status, steps } = await service.follow(id);
  expect([status, ...steps.map((step) => step.id)]).toEqual(['succeeded', 'list', 'pause', 'get[0]', 'get[1]']);
});
