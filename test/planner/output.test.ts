// What the planner is offered, and how its output is made. The model is a script here.
import { expect, onTestFinished, test, vi } from 'vitest';
import { asOutput, openForge, pullsStep, RIGHT } from '../discovery/forge.js';
import { call, inTurn, type Script, startConverse } from '../support/converse.js';

async function withPlanner(script: Script) {
  const model = await startConverse(script);
  for (const [name, value] of Object.entries(model.env)) vi.stubEnv(name, value);
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    await model.close();
  });
  return { model, ...(await openForge({ pulls: RIGHT, again: RIGHT }, { catalog: { models: { planner: {} } } })) };
}

const list = call('run_step', { do: 'api.pulls' });
const finish = (output: unknown) => call('finish', { summary: 'Done.', output });
const goal = { goal: 'List the pull requests', output: { first: 'string', all: pullsStep().output } };
const first = { $step: 'run_step_1', path: '0.title' };
const all = { $step: 'run_step_1', fields: { number: 'number', title: 'title', updated: 'updated_at' } };

test('finish builds the output by reference, and is told of a reference that leads nowhere', async () => {
  const wrong = finish({ first: { ...first, path: '7.title' }, all });
  const { run, model, data } = await withPlanner(inTurn(list, wrong, finish({ first, all, note: 'is cut away' })));
  expect(await run(goal)).toMatchObject({ verified: true, output: { first: 'Change 3', all: asOutput(data.pulls) } });
  expect(model.requests.map(({ last }) => last).slice(1)).toEqual([
    expect.stringContaining('Result of step run_step_1'),
    expect.stringContaining('there is no 7.title'),
  ]);
});

test.for([
  { first: 'In no result', all },
  { first: 'Change 1', all },
  { first, all: [] },
])('an output with a typed part is not verified: %j', async (output) => {
  const { run } = await withPlanner(inTurn(list, finish(output)));
  expect(await run(goal)).toMatchObject({ status: 'succeeded', verified: false });
});

test('run_step takes every id and phrase that search_routes shows, also where operations share a summary', async () => {
  let shown: string[] = [];
  const { run, takePaths } = await withPlanner(({ turn, last }) => {
    if (turn === 0) return call('search_routes', { query: 'list pull requests' });
    if (turn > 1) return finish(null);
    const routes: { id: string; does: string[]; effect: string }[] = JSON.parse(/\[.*\]/s.exec(last)?.[0] ?? '');
    shown = routes.filter(({ effect }) => effect === 'read').flatMap(({ id, does }) => [id, ...does]);
    return shown.map((phrase) => call('run_step', { do: phrase }));
  });
  const { planner } = await run({ goal: 'Try all' });
  expect(shown).toEqual(expect.arrayContaining(['api.pulls', 'api.again', 'list pull requests']));
  expect([planner?.recoveries, takePaths().length]).toEqual([[], shown.length]);
});

test('a tool that the job forbids is not offered', async () => {
  const { run, model } = await withPlanner(() => finish(null));
  await run({ goal: 'Nothing', ask: false });
  await run({ goal: 'Nothing', allow: { hosts: ['site.test'], desktop: true } });
  const [few, many] = model.requests.map(({ tools }) => tools);
  expect(many.filter((tool) => !few.includes(tool))).toEqual(['browse', 'desktop', 'ask_person']);
});

test.for([
  ['title from state', { first, all: { ...all, fields: { ...all.fields, title: 'state' } } }],
  ['number from id', { first, all: { ...all, fields: { ...all.fields, number: 'id' } } }],
  ['updated from created_at', { first, all: { ...all, fields: { ...all.fields, updated: 'created_at' } } }],
  [
    'title from 0.state',
    {
      first,
      all: [
        {
          number: { ...first, path: '0.number' },
          title: { ...first, path: '0.state' },
          updated: { ...first, path: '0.updated_at' },
        },
      ],
    },
  ],
] as const)('an output that takes %s is not verified', async ([renaming, output]) => {
  const { run } = await withPlanner(inTurn(list, finish(output)));
  expect(await run(goal)).toMatchObject({
    status: 'succeeded',
    verified: false,
    unverified: [{ reason: expect.stringContaining(renaming) }],
  });
});

test('a renaming that the shape cuts away does not count', async () => {
  const { run } = await withPlanner(
    inTurn(list, finish({ first, all: { ...all, fields: { ...all.fields, note: 'state' } } })),
  );
  expect(await run(goal)).toMatchObject({ verified: true });
});
