// A real Gitea with two-factor authentication.
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { byTurn, done, ref, withModel } from '../agents/support.js';
import { byway } from '../support/command.js';
import { type Asked, call, startConverse } from '../support/converse.js';
import { folder } from '../support/folder.js';
import { type Gitea, giteaPulls, startGitea } from '../support/gitea.js';
import { addUser, listIssues, prepareIssueGoal } from './gitea.js';
import { readAll } from './support.js';

const SLOW_MS = 400_000;
const MOST_BYTES = 55_000;

let gitea: Gitea;
let goal: Awaited<ReturnType<typeof prepareIssueGoal>>;
beforeAll(async () => {
  gitea = await startGitea();
  goal = await prepareIssueGoal(gitea);
});
afterAll(() => gitea.stop());

function playModel(asked: Asked) {
  const { title, label } = goal.params;
  const planner = byTurn(
    () =>
      call('browse', {
        url: `${gitea.url}/demo/site/issues/new`,
        account: 'gitea',
        effect: 'write',
        instruction: `Create an issue with the title "${title}" and the label "${label}".`,
      }),
    () => call('finish', { summary: 'The issue is created.' }),
  );
  const subAgent = byTurn(
    () => [
      call('fill', { ref: ref(asked, 'textbox Title'), value: title }),
      call('click', { ref: ref(asked, 'clickable Labels') }),
    ],
    () => [call('click', { ref: ref(asked, label) }), call('click', { ref: ref(asked, 'textbox Title') })],
    () => call('click', { ref: ref(asked, 'button Create Issue'), commit: true }),
    () => [call('expect', { text: 'Close Issue' }), done({ output: null })],
  );
  return (asked.role === 'planner' ? planner : subAgent)(asked);
}

test(
  'a goal signs in and creates an issue with a label, and its recipe does so again with no model',
  async () => {
    const { account, env: secrets } = await addUser(gitea, 'ada');
    const model = await startConverse(playModel);
    onTestFinished(model.close);
    const cwd = folder({ 'byway.yaml': { accounts: { gitea: account }, models: { planner: {} } }, 'goal.yaml': goal });
    const run = (...args: string[]) => byway([...args, '--home', 'home'], { cwd, env: { ...secrets, ...model.env } });
    const runApproved = async (...args: string[]) => {
      const { id } = (await run('run', ...args, '--json')).json;
      const { status, failure } = (await run('answer', id, 'approve', '--json')).json;
      expect([model.refused, failure, status]).toEqual([[], undefined, 'succeeded']);
      return id;
    };
    const id = await runApproved('goal.yaml');
    const sent = model.requests.map(({ body }) => JSON.stringify(body)).join('');
    console.log(`The requests to the model took ${Buffer.byteLength(sent)} bytes`);
    expect(Buffer.byteLength(sent)).toBeLessThanOrEqual(MOST_BYTES);
    const [, form, opened, closed, , reported] = model.requests;
    expect(form?.last).not.toContain('Add bold text');
    expect(opened?.last).toMatch(/\+ \[e\d+ combobox \(expanded\)\]/);
    expect(closed?.last).toMatch(/\+ \[e\d+ combobox\]/);
    expect(reported?.last).toContain(`"lastUrl":"${gitea.url}/demo/site/issues/4"`);

    await run('export', id, '--out', 'out');
    const calls = model.requests.length;
    await runApproved('out/job.yaml', '--param', 'title=Explain it', '--param', 'label=docs');
    expect(model.requests).toHaveLength(calls);
    expect(await listIssues(gitea)).toEqual([
      { title: goal.params.title, by: 'ada', labels: ['bug'] },
      { title: 'Explain it', by: 'ada', labels: ['docs'] },
    ]);
    const kept = sent + readAll(cwd);
    for (const secret of Object.values(secrets)) expect(kept).not.toContain(secret);
  },
  SLOW_MS,
);

test(
  'ten reads make one sign-in',
  async () => {
    const { account, env } = await addUser(gitea, 'bob');
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    const browser = { url: `${gitea.url}/demo/site/pulls`, recipe: [{ readText: { css: '#issue-list' } }] };
    const route = { id: 'pulls', does: 'list pulls', account: 'gitea', effect: 'read', priceUsd: 0, browser };
    const { run } = await withModel({ accounts: { gitea: account }, routes: [route] }, () => 'no model is needed');
    const job = { steps: [{ id: 'pulls', do: 'list pulls' }] };
    const outputs = [(await run(job)).output];
    // No second sign-in can succeed from here on.
    const changed = { login_name: 'bob', source_id: 0, password: `new-${gitea.password}`, must_change_password: false };
    await gitea.api('/admin/users/bob', changed, 'PATCH');
    while (outputs.length < 10) outputs.push((await run(job)).output);
    expect(outputs).toEqual(Array(10).fill(expect.stringContaining(giteaPulls[0]?.title ?? '')));
  },
  SLOW_MS,
);
