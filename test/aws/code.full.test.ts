// Routes that name a module, bundled at synth and run on the emulated stack.
import { spawnSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startDesk } from '../support/aws/desk.js';
import { statementsOf } from '../support/aws/iam.js';
import { type Stack, startStack } from '../support/aws/stack.js';
import { construct } from '../support/aws/synth.js';
import { userOf } from '../support/aws/user.js';
import { folder } from '../support/folder.js';

const SECRET = 'desk-secret-4711-abcdef';
let stack: Stack;
let desk: Awaited<ReturnType<typeof startDesk>>;
beforeAll(async () => {
  desk = await startDesk();
  stack = await startStack({ stack: 'Code', env: desk.env, secrets: { 'byway/desk': SECRET } });
}, 600_000);
afterAll(() => {
  stack?.close();
  desk?.close();
});

const write = (id: string, phrase: string, more = {}) => ({ id, do: phrase, effect: 'write', ...more });

test('modules run with their dependencies and their secret, and fail as they do on one machine', async () => {
  const user = userOf(stack);
  const steps = [
    write('file', 'file ticket', { input: { title: 'Leak' }, output: { number: 'integer' } }),
    { id: 'variables', do: 'list variables', output: ['string'] },
    write('book', 'book room', { onFailure: 'continue' }),
    write('all', 'export all', { onFailure: 'continue' }),
    write('later', 'send later'),
  ];
  const receipt = await user.reached(await user.submit({ steps }), 'waiting');

  expect(desk.titles()).toEqual([`title: Leak\nsecretLength: ${SECRET.length}\n`]);
  expect(receipt.steps.slice(0, 2)).toMatchObject([{ output: { number: 1 } }, { output: ['DESK'] }]);
  for (const cause of ['./broken.mjs does not load: no database', 'no room is free', 'over the 6 MB', 'timed out'])
    expect(JSON.stringify(receipt)).toContain(cause);
  expect(receipt.writes.map(({ step, state }) => `${step} ${state}`)).toEqual([
    'file applied',
    'all applied',
    'later unknown',
  ]);
  const logs = stack.logs.map(({ line }) => line).join('\n');
  expect(logs).toContain('filing with');
  expect(logs).not.toContain(SECRET);
  expect(stack.calls.filter(({ allowed }) => !allowed)).toEqual([]);
}, 600_000);

test("the role of the user's code has its logs and what the user granted, and nothing of Byway's", () => {
  const { id } = stack.template.one('IAM::Role', 'RoutesRole');
  const actions = statementsOf(stack.template, id).flatMap(({ Action }) => Action);
  expect(actions.sort()).toEqual(['logs:CreateLogStream', 'logs:PutLogEvents', 's3:GetObject']);
});

test('synth refuses each module that cannot run, by name', () => {
  const runs = ['./gone.ts#a', './tools.ts#b', './old.cjs#c', './needs.ts#a', './engine.ts#a', './relay.ts#b'];
  const routes = runs.map((run, index) => ({ id: `r${index}`, does: 'get it', effect: 'read', priceUsd: 0, run }));
  const dir = folder({
    'byway.yaml': { routes: [...routes, { ...routes[1], id: 'long', timeoutSeconds: 800 }] },
    'tools.ts': 'export const a = () => 1;',
    'old.cjs': 'module.exports = { a: () => 1 };',
    'needs.ts': "export { a } from 'not-installed';",
    'engine.ts': "import { run } from 'byway'; export const a = () => run('job');",
    'relay.ts': "export { b } from './tools.js';",
  });
  const request = { catalog: join(dir, 'byway.yaml'), into: join(dir, 'a'), routesInto: join(dir, 'b'), env: {} };
  const program = join(dirname(construct), 'requirements.js');
  const { status, stderr } = spawnSync(process.execPath, [program], { input: JSON.stringify(request) });
  expect(status).toBe(2);
  for (const cause of [
    'there is no file ./gone.ts',
    'No matching export in "tools.ts" for import "b"',
    './old.cjs exports no function "c"',
    './relay.ts exports no function "b"',
    'needs.ts:1: Could not resolve "not-installed"',
    'engine.ts:1: a deployed module can import only RouteError',
    'route long: it runs in Lambda, so timeoutSeconds is 780 at most',
  ])
    expect(String(stderr)).toContain(cause);
});
