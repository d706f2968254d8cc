// Jobs with a goal on the emulated stack: the planner in Reason, and sub-agents in the sandbox tasks. The model is a script.
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { cases } from '../../bench/eval/cases.js';
import { openTown } from '../../bench/eval/town.js';
import { lunchScript } from '../agents/lunch-script.js';
import { byTurn, findJob, readBest, reviews, search } from '../agents/support.js';
import { rowsOf } from '../desktop/support.js';
import { json } from '../support/aws/http.js';
import { modelNeeds } from '../support/aws/iam.js';
import { SECRETS, startProvider } from '../support/aws/provider.js';
import { startStack } from '../support/aws/stack.js';
import { userOf } from '../support/aws/user.js';
import { byway } from '../support/command.js';
import { call, type Script, startConverse } from '../support/converse.js';
import { folder } from '../support/folder.js';

vi.setConfig({ testTimeout: 600_000 });

/** A stack for one test, whose browser may go to `site` and whose model `script` plays. */
async function deployWith(site: string, script: Script) {
  const [provider, model] = await Promise.all([startProvider(), startConverse(script)]);
  const stack = await startStack({ env: { ...provider.env, ...model.env, SITE: site }, secrets: SECRETS });
  onTestFinished(() => {
    for (const part of [stack, model, provider]) part.close();
  });
  return { provider, model, stack, user: userOf(stack) };
}

const withBrowser =
  (planner: Script): Script =>
  (asked) =>
    (asked.role === 'planner' ? planner : byTurn(search, readBest))(asked);

test('a goal goes through Reason, Advance and the Browser task, each within its role, though Lambda throttles', async () => {
  const web = await reviews();
  const planner = byTurn(
    () =>
      call('browse', {
        instruction: 'Find the 2 best mexican places.',
        url: web.url,
        output: [{ name: 'string', rating: 'number' }],
      }),
    () => call('run_step', { do: 'pay invoice', account: 'bank', effect: 'write', input: { invoice: 'lunch' } }),
    ({ body }) =>
      call('save_file', {
        name: 'best.csv',
        content: [['Name'], [/La Luna/.exec(JSON.stringify(body.messages))?.[0]]],
      }),
    () => call('finish', { summary: 'Found and paid.' }),
  );
  const { provider, model, stack, user } = await deployWith(web.host, withBrowser(planner));
  let throttled = false;
  stack.faults.call = ({ service, input }) => {
    if (service !== 'lambda' || input.next !== 'reason' || throttled || !input.handed) return undefined;
    throttled = true;
    // moto's interpreter cannot take Lambda's own 429, so the error is given the name that Step Functions would give it.
    const error = { errorType: 'Lambda.TooManyRequestsException', errorMessage: 'Rate Exceeded.' };
    return { ...json(error), headers: { 'x-amz-function-error': 'Unhandled' } };
  };

  const id = await user.submit({
    goal: 'Find the best Mexican place, pay for lunch, and put its name in best.csv',
    allow: { accounts: ['bank'], hosts: [web.host], writes: { 'pay invoice': 1 } },
    files: [{ name: 'best.csv', checks: ["$rows[1][0] = 'La Luna'"] }],
    checks: ['$count($writes) = 1'],
  });
  const receipt = await user.reached(id, 'succeeded');

  expect(receipt).toMatchObject({
    verified: true,
    planner: { turns: 4, recoveries: [] },
    artifacts: [{ name: 'best.csv' }],
  });
  expect(provider.payments).toEqual([{ invoice: 'lunch' }]);
  const workers = (await user.executions(id))[0]?.states.filter(
    (state) => !['Advance', 'Choose', 'End'].includes(state),
  );
  expect(workers).toEqual(['Reason', 'Sleep', 'Reason', 'Browser', 'Reason', 'Reason', 'Reason']);
  expect(stack.logs.filter(({ line }) => line.includes('waiting for quota'))).toHaveLength(1);
  for (const { signer = '', model: name } of [...model.requests, ...model.probes])
    stack.permits(signer, modelNeeds(name));
  const callers = stack.calls.filter(({ action }) => action === 'bedrock:InvokeModel').map(({ role }) => role);
  expect(new Set(callers)).toEqual(new Set(['Byway/Functions/ReasonRole', 'Byway/Tasks/Browser/TaskRole']));
  expect([stack.calls.filter(({ allowed }) => !allowed), model.refused]).toEqual([[], []]);
  expect(JSON.stringify(model.requests)).not.toContain(SECRETS['byway/bank']);

  const exported = await byway(['export', id, '--url', stack.url, '--json'], { cwd: folder(), env: stack.clientEnv });
  expect(exported.json?.job.steps, exported.stderr).toContainEqual(expect.objectContaining({ do: 'pay invoice' }));
});

test('a route that one Browser task learned is replayed with no model once approved, until it is forgotten', async () => {
  const web = await reviews();
  const planner = () => call('browse', { url: web.url, instruction: 'Search, and give the best.' });
  const { model, stack, user } = await deployWith(web.host, withBrowser(planner));
  const find = async (cuisine: string) => {
    const job = { ...findJob(cuisine, 2, { recover: 'model' }), allow: { hosts: [web.host] } };
    return user.reached(await user.submit(job), 'succeeded');
  };

  await find('mexican');
  const [{ id }] = (await user.request('GET', '/learned-routes')).body;
  expect((await user.request('POST', `/learned-routes/${id}/approve`)).status).toBe(200);
  model.requests.length = 0;
  expect(await find('thai')).toMatchObject({ output: [{ name: 'Som Tam' }, { name: 'Baan' }], costUsd: 0 });
  expect(model.requests).toEqual([]);

  const forget = async (role?: string) =>
    (await user.request('POST', `/learned-routes/${id}/forget`, undefined, role)).status;
  expect([await forget('Submitter'), await forget('Answerer'), await forget()]).toEqual([403, 403, 200]);
  expect((await user.request('GET', '/learned-routes')).body).toEqual([]);
  expect(stack.calls.filter(({ allowed }) => !allowed)).toEqual([]);
});

test('the lunch goal survives a failed desktop attempt, and the checked file reaches the user', async () => {
  const town = await openTown({ gone: [] });
  onTestFinished(() => void town.close());
  const { model, stack } = await deployWith(town.host, lunchScript);
  const cwd = folder({ 'job.json': cases['lunch-api-gone']?.job(town) });

  const { json: receipt, stderr } = await byway(['run', 'job.json', '--url', stack.url, '--out', 'out', '--json'], {
    cwd,
    env: stack.clientEnv,
  });

  expect(receipt, stderr).toMatchObject({ status: 'succeeded', verified: true });
  expect(receipt.steps.flatMap(({ trail }: { trail: string[] }) => trail)).toEqual([
    'browse',
    'desktop-FAILED',
    'desktop',
  ]);
  const names = (await rowsOf(join(cwd, 'out/lunch.ods'))).map(([name]) => name);
  expect(names).toEqual(['Name', ...town.ranked.slice(0, 3).map(({ name }) => name)]);
  expect(stack.tasks.map(({ name }) => name)).toEqual(['browser', 'desktop', 'desktop']);
  expect(model.requests.filter(({ role, images }) => role === 'planner' && images > 0)).toEqual([]);
  for (const { signer = '', model: name } of [...model.requests, ...model.probes])
    stack.permits(signer, modelNeeds(name));
  expect([stack.calls.filter(({ allowed }) => !allowed), model.refused]).toEqual([[], []]);
});
