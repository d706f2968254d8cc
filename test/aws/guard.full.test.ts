// A session whose record is in the emulated stack, while its tools run in other processes.
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { startPrograms } from '../guard/programs.js';
import { open, reportOf } from '../guard/support.js';
import { startDesk } from '../support/aws/desk.js';
import { type Stack, startStack } from '../support/aws/stack.js';
import { userOf } from '../support/aws/user.js';

vi.setConfig({ testTimeout: 300_000, hookTimeout: 400_000 });

let desk: Awaited<ReturnType<typeof startDesk>>;
let stack: Stack;
beforeAll(async () => {
  desk = await startDesk();
  stack = await startStack({ stack: 'Desk', env: desk.env });
});
afterAll(() => {
  stack?.close();
  desk?.close();
});
afterEach(() => expect(stack.calls.splice(0).filter(({ allowed }) => !allowed)).toEqual([]));

function programsOf(role: string, key: string) {
  const { id } = stack.template.one('IAM::Role', role);
  return startPrograms({ url: stack.url, key }, { ...stack.clientEnv, AWS_ACCESS_KEY_ID: id });
}

test("two processes race on one write, and another role's session of that key is its own", async () => {
  const { race, refunds } = await programsOf('Submitter', 'race');
  const ended = await race({ order: 'A' }, { order: 'A' });
  expect(refunds).toHaveLength(1);
  expect(ended).toEqual([{ result: refunds[0] }, { result: refunds[0] }]);

  const other = await programsOf('Mender', 'race');
  await other.run({ order: 'A' });
  expect(other.refunds).toHaveLength(1);
});

test('a write whose process died waits for a person, and the deployment leaves its resend to the program', async () => {
  const user = userOf(stack);
  const { run, refunds } = await programsOf('Submitter', 'crash');
  await run({ order: 'A', diesAfter: 'begun' });
  const { id = '' } = await run({ order: 'A' });
  const { waiting } = await user.reached(id, 'waiting');
  await user.request('POST', `/jobs/${id}/answer`, { wait: waiting?.id, choice: 'not-applied' });
  const statuses = async () => (await user.executions(id)).map(({ status }) => status);
  await expect.poll(statuses, { timeout: 60_000 }).toEqual(['SUCCEEDED']);
  expect((await user.request('GET', `/jobs/${id}`)).body.status).toBe('running');

  expect((await run({ order: 'A' })).result?.id).toBe(1);
  expect((await user.reached(id, 'succeeded')).writes).toMatchObject([{ state: 'applied' }]);
  expect(refunds).toHaveLength(1);
});

test("a program's step runs once in the deployment, and the policy caps its caller's sessions together", async () => {
  const env = { ...stack.clientEnv, AWS_ACCESS_KEY_ID: stack.template.one('IAM::Role', 'Submitter').id };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const [one, two] = [await open({ url: stack.url, key: 'one' }), await open({ url: stack.url, key: 'two' })];
  const ticket = { do: 'file ticket', effect: 'write', key: 'leak', input: { title: 'leak', ref: 'r' } } as const;
  for (const work of [one, two]) expect((await work.step(ticket)).output).toEqual({ number: 1, title: 'leak' });
  expect(desk.titles()).toEqual(['leak']);

  expect((await one.step({ do: 'get report', input: { month: 'march' } })).costUsd).toBe(0.3);
  const { find } = two.guard({ find: () => 1 }, { find: { effect: 'read', priceUsd: 0.8 } });
  expect((await reportOf(find())).message).toContain("all the caller's sessions");
});
