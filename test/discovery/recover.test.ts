// The model is a script here, and is mostly there to show that it is not asked.
import { expect, onTestFinished, test, vi } from 'vitest';
import { call, inTurn, type Script, startConverse } from '../support/converse.js';
import { embedded } from '../support/engine.js';
import { asOutput, type Operation, openForge, pullsStep, RIGHT, trailOf, youngPull } from './forge.js';

const searching = { steps: [pullsStep({ recover: 'search' })] };
const asking = { steps: [pullsStep({ recover: 'model' })] };
const ISSUES: Operation = ['Tickets', (pulls) => pulls.map((pull) => ({ ...pull, title: `Issue ${pull.id}` }))];

async function withPlanner(operations: Record<string, Operation>, script: Script) {
  const model = await startConverse(script);
  for (const [name, value] of Object.entries(model.env)) vi.stubEnv(name, value);
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    await model.close();
  });
  return { model, ...(await openForge(operations, { catalog: { models: { planner: {} } } })) };
}

test('a result that agrees with an earlier one lets the job go on, past a route that gives other records', async () => {
  const forge = await openForge({
    open: ['List open pull requests', ISSUES[1]],
    pulls: ['Get all pull requests', RIGHT[1]],
  });
  await forge.run({ steps: [pullsStep()] });
  forge.data.oldStatus = 410;
  const receipt = await forge.run(searching);
  expect(receipt).toMatchObject({ verified: true, answers: [], output: asOutput(forge.data.pulls) });
  expect(trailOf(receipt)).toEqual(['old-FAILED', 'api.open-FAILED', 'api.pulls']);
  expect(receipt.steps[0].attempts[2]).toMatchObject({
    trial: true,
    match: { mapping: { fields: { updated: 'updated_at' } }, proof: {} },
  });
});

test.for<[string, object | undefined, string]>([
  ['no earlier result', undefined, 'no earlier result'],
  ['an earlier result for another input', { state: 'open', limit: 5 }, 'no earlier result'],
  ['an earlier result that differs', { state: 'open', limit: 3 }, 'values of updated differ'],
])('with %s, a person is shown the route and approves it once', async ([, input, doubt]) => {
  const forge = await openForge({ pulls: RIGHT });
  if (input) await forge.run({ steps: [pullsStep({ input })] });
  forge.data.oldStatus = 410;
  forge.data.pulls[0].updated_at = '2030-02-01T00:00:00Z';
  const { id, waiting, output } = await forge.run(searching);
  for (const words of ['api.pulls', doubt, 'updated ← updated_at', 'Change 3'])
    expect(waiting?.question).toContain(words);
  expect([output, await forge.learned.list()]).toEqual([null, []]);

  // The answer may come days later, so the records that were shown are not the result.
  forge.data.pulls.unshift(youngPull(4));
  const fresh = asOutput(forge.data.pulls.slice(0, 3));
  expect(await forge.answer(id, 'approve')).toMatchObject({ verified: true, output: fresh });
  expect(await forge.learned.list()).toMatchObject([{ approval: { by: 'tester' } }]);
  expect(await forge.run({ steps: [pullsStep({ input: { state: 'closed', limit: 1 } })] })).toMatchObject({
    output: [],
  });
});

test('the items of a step share one approval, and a job that may not ask fails', async () => {
  const forge = await openForge({ pulls: RIGHT });
  forge.data.oldStatus = 410;
  expect(await forge.run({ ...searching, ask: false })).toMatchObject({
    status: 'failed',
    failure: { class: 'approval' },
  });
  const items = { each: [1, 2, 3], concurrency: 3, input: { limit: '{% $item %}' }, recover: 'search' };
  const receipt = await forge.answer((await forge.run({ steps: [pullsStep(items)] })).id, 'approve');
  expect(receipt.output).toEqual([1, 2, 3].map((limit) => asOutput(forge.data.pulls.slice(0, limit))));
});

test('a trial that is refused as bad input ends no search, and a refusal of access does', async () => {
  let status = 400;
  const forge = await openForge({
    open: ['List open pull requests', () => status],
    pulls: ['Get all pull requests', RIGHT[1]],
  });
  forge.data.oldStatus = 410;
  expect(trailOf(await forge.run(searching))).toEqual(['old-FAILED', 'api.open-FAILED', 'api.pulls-FAILED']);
  status = 403;
  const refused = await forge.run(searching);
  expect([refused.status, trailOf(refused)]).toEqual(['failed', ['old-FAILED', 'api.open-FAILED']]);
  forge.data.oldStatus = 401;
  expect(trailOf(await forge.run(searching))).toEqual(['old-FAILED']);
});

test("the planner's pick is no evidence, is not verified, and is not replayed until a person approves it", async () => {
  const forge = await withPlanner({ tickets: ISSUES }, () =>
    call('use_route', { id: 'api.tickets', inputs: { per_page: 'limit' } }),
  );
  forge.data.oldStatus = 410;
  for (const calls of [1, 2]) {
    const { unverified } = await forge.run(asking);
    expect([unverified?.[0].reason, forge.model.requests.length]).toEqual([
      expect.stringContaining('no earlier result'),
      calls,
    ]);
  }
  expect(await forge.ports.memory.list('evidence')).toEqual([]);
});

test('use_route maps fields and fixes an input, both on the receipt, and changes no value of the contract', async () => {
  const step = pullsStep({
    do: 'list closed pull requests',
    input: { limit: 1 },
    output: [{ name: 'string' }],
    recover: 'model',
  });
  const pick = { id: 'api.board', inputs: { per_page: 'limit' }, fields: { name: 'title' } };
  const forge = await withPlanner(
    { board: ['Proposals', RIGHT[1]] },
    inTurn(
      call('use_route', { ...pick, fixed: { per_page: 9 } }),
      call('use_route', { ...pick, fixed: { state: 'closed' } }),
    ),
  );
  forge.data.pulls.push(youngPull(4, 'closed'));
  const { output, steps } = await forge.run({ steps: [step] });
  expect(forge.model.requests[1].last).toContain('already has a value');
  expect(output).toEqual([{ name: 'Change 4' }]);
  expect(steps[0].attempts.at(-1)?.match?.mapping).toEqual({
    map: { per_page: '$input.limit', state: '"closed"' },
    fields: { name: 'title' },
  });
});

test('the planner hears what the search could not prove, and a field that it picks by chance is not proven', async () => {
  const pick = { id: 'api.pulls', inputs: { per_page: 'limit' }, fields: { updated: 'created_at' } };
  const young: Operation = [RIGHT[0], (pulls) => pulls.map(({ updated_at: _, ...pull }) => pull)];
  const forge = await withPlanner({ pulls: young }, () => call('use_route', pick));
  await forge.run(asking);
  forge.data.oldStatus = 410;
  expect(await forge.run(asking)).toMatchObject({ status: 'succeeded', verified: false });
  expect(forge.model.requests[0].last).toMatch(/api\.pulls.*updated may not be created_at/);
});

test.for(['proven by a search', 'approved after a search', 'picked by the planner and approved'])(
  'a route that was %s costs no model call and no search the next time',
  async (way) => {
    const isPicked = way.startsWith('picked');
    const operations = { board: isPicked ? (['Proposals', RIGHT[1]] as Operation) : RIGHT, tickets: ISSUES };
    const forge = await withPlanner(operations, () =>
      call('use_route', { id: 'api.board', inputs: { per_page: 'limit' } }),
    );
    const job = way.startsWith('approved') ? searching : asking;
    if (way.startsWith('proven')) await forge.run(job);
    forge.data.oldStatus = 410;
    const first = await forge.run(job);
    if (first.waiting) await forge.answer(first.id, 'approve');
    if (isPicked) await forge.learned.approve((await forge.learned.list())[0].id, 'tester');
    expect(forge.model.requests.length).toBe(isPicked ? 1 : 0);

    const search = vi.spyOn(await forge.ports.catalog(undefined), 'search');
    forge.takePaths();
    forge.data.pulls.unshift(youngPull(4));
    expect(await forge.run(job)).toMatchObject({
      verified: true,
      answers: [],
      output: asOutput(forge.data.pulls.slice(0, 3)),
    });
    expect(forge.takePaths()).toEqual(['/old', '/board']);
    expect([forge.model.requests.length, search.mock.calls.length]).toEqual([isPicked ? 1 : 0, 0]);
  },
);

test("a file that nothing checks does not verify the planner's pick", async () => {
  const command = ['sh', '-c', 'echo anything > "$BYWAY_FILES/pulls.txt"; echo {}'];
  const route = { effect: 'read', priceUsd: 0 };
  const { model } = await withPlanner({}, () => call('use_route', { id: 'other' }));
  const { run } = await embedded({
    models: { planner: {} },
    routes: [
      { id: 'own', does: 'export pull requests', ...route, cli: { command: ['sh', '-c', 'echo {}'] } },
      { id: 'other', does: 'export issues', ...route, cli: { command } },
    ],
  });
  const step = { id: 'pulls', do: 'export pull requests', files: [{ name: 'pulls.txt' }], recover: 'model' };
  expect(await run({ steps: [step] })).toMatchObject({ status: 'succeeded', verified: false });
  expect(model.requests).toHaveLength(1);
});
