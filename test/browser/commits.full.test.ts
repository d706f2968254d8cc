// Writes of several requests, and requests that are blocked on the way to one.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { byTurn, done, giveUp, ref, withModel } from '../agents/support.js';
import { byway, startByway } from '../support/command.js';
import { call, type Script } from '../support/converse.js';
import { embedded } from '../support/engine.js';
import { folder } from '../support/folder.js';
import { attemptOf, site } from './support.js';

const PAGE = `<p id=state></p>${['Comment', 'Close', 'Lock'].map((name) => `<button onclick="change('${name}')">${name}</button>`).join('')}
<script>
  const send = (query) => fetch('/graphql', { method: 'POST', body: JSON.stringify({ query }) }).then((reply) => reply.json());
  const show = () => send('{ changes }').then(({ data }) => (state.textContent = 'Changes: ' + data.changes.join(' and ')));
  function change(name) {
    fetch('https://www.google-analytics.com/collect', { method: 'POST', mode: 'no-cors' }).catch(() => {});
    send('mutation { ' + name + ' }').then(show);
  }
  fetch('/seen', { method: 'POST' }).catch(show);
</script>`;

/** An issue's page, which reads and writes through GraphQL, and reports each view and each click. */
async function openTracker(onChange: (name: string) => unknown = () => {}) {
  const changes: string[] = [];
  const web = await site({
    '/': PAGE,
    '/changes': () => changes.map((name) => ({ name })),
    '/graphql': async ({ body }) => {
      const name = /mutation \{ (\w+)/.exec(body)?.[1];
      if (name) changes.push(name);
      return (name && (await onChange(name))) ?? { data: { changes } };
    },
  });
  const catalogWith = (browser: object) => ({
    routes: [
      { id: 'web', does: 'close issue', effect: 'write', priceUsd: 0, browser: { url: web.url, ...browser } },
      { id: 'api', does: 'list changes', effect: 'read', priceUsd: 0, http: { url: `${web.url}/changes` } },
    ],
  });
  return { ...web, changes, catalogWith };
}

const press = (name: string, commit?: boolean) => ({ click: { role: 'button', name }, commit });
const RECIPE = [press('Comment', true), press('Close', true), { expect: { text: 'Comment and Close' } }];
const jobWith = (more: object = {}) => ({ steps: [{ id: 'close', do: 'close issue', effect: 'write', ...more }] });
const confirmBy = (name: string) => ({
  confirm: { do: 'list changes', found: `$output[name = '${name}']`, absentAfterSeconds: 0.1 },
});
const clicks =
  (name: string, commit = true): Script =>
  (asked) =>
    call('click', { ref: ref(asked, `button ${name}`), commit });
const finishes: Script = () => [call('expect', { text: 'Comment and Close' }), done({ output: null })];

test('a mutation that an unmarked action caused stops the write, and the receipt has what was blocked', async () => {
  const { changes, catalogWith } = await openTracker();
  const { run } = await embedded(
    catalogWith({ allowPost: ['/graphql'], recipe: [press('Comment'), press('Close', true)] }),
  );
  const receipt = await run(jobWith());
  expect([receipt.status, receipt.writes, changes]).toEqual(['failed', [], []]);
  expect(receipt.failure?.message).toMatch(/click button "Comment".*\/graphql was blocked.*GraphQL mutation/);
  expect(receipt.steps[0]?.attempts[0]?.notes).toEqual([
    expect.stringContaining('/seen was blocked'),
    expect.stringContaining('/graphql was blocked'),
  ]);
});

test('a part that fails ends the write, and only a person settles it, although `confirm` would find that part', async () => {
  const { changes, catalogWith } = await openTracker(() => ({ errors: [{ message: 'Try later' }] }));
  const { run, answer } = await embedded(catalogWith({ recipe: RECIPE, instruction: 'Comment and close.' }));
  const { id, waiting } = await run(jobWith({ ...confirmBy('Comment'), onFailedWrite: 'switch' }));
  expect(waiting?.question).toMatch(
    /partly applied[\s\S]*GraphQL errors[\s\S]*\n1\. POST \S+\/graphql, by click button "Comment".*\nDo the rest/,
  );
  expect((await answer(id, 'not-applied')).waiting?.question).toContain('partly applied');
  expect((await answer(id, 'applied')).status).toBe('succeeded');
  expect(changes).toEqual(['Comment']);
});

test('after a SIGKILL between two parts, even if one is not marked, the next run only lists what went out', async () => {
  const { changes, catalogWith } = await openTracker(() => new Promise(() => {}));
  const cwd = folder({
    'byway.yaml': catalogWith({ recipe: RECIPE.with(1, press('Close')) }),
    'job.yaml': jobWith(confirmBy('Close')),
  });
  const { child, done: killed } = startByway(['run', 'job.yaml', '--key', 'k'], { cwd });
  await vi.waitUntil(() => changes.length > 0, 60_000);
  child.kill('SIGKILL');
  await killed;
  const { json } = await byway(['run', 'job.yaml', '--key', 'k', '--json'], { cwd });
  expect(json.waiting.question).toMatch(
    /partly applied[\s\S]*\n1\. POST \S+\/graphql, by click button "Comment".*\nDo the rest/,
  );
  expect(changes).toEqual(['Comment']);
});

test('a sub-agent may not commit past a blocked request, and its two commits are learned and replayed', async () => {
  const { changes, catalogWith } = await openTracker();
  const script = byTurn(clicks('Comment', false), clicks('Close'), clicks('Comment'), clicks('Close'), finishes);
  const { run, model, learned } = await withModel(
    catalogWith({ instruction: 'Comment and Close.', commits: 2 }),
    script,
  );
  expect((await run(jobWith())).status).toBe('succeeded');
  expect(model.requests[2]?.last).toContain('a change that was never sent');
  expect(changes.splice(0)).toEqual(['Comment', 'Close']);

  const [recipe] = await learned.list();
  await learned.approve(recipe?.id ?? '', 'tester');
  expect((await run(jobWith())).status).toBe('succeeded');
  expect([changes, model.requests.length]).toEqual([['Comment', 'Close'], 5]);
});

test("the approval of a goal's write says how many requests it covers, and no more go out", async () => {
  const { url, host, changes } = await openTracker();
  const planner = byTurn(
    () => call('browse', { url, effect: 'write', commits: 2, instruction: 'Comment and Close.' }),
    () => call('finish', { summary: 'Closed.' }),
  );
  const browser = byTurn(clicks('Comment'), clicks('Close'), clicks('Lock'), finishes, () => giveUp);
  const { run, store, model } = await withModel({}, (asked) => (asked.role === 'planner' ? planner : browser)(asked));
  const goal = { goal: 'Close the issue', allow: { hosts: [host] }, key: 'k' };
  const { id, waiting } = await run(goal);
  expect(waiting?.question).toContain('covers up to 2 marked requests');
  await store.engine.answer(id, { choice: 'approve', by: 'tester' });
  expect((await run(goal)).status).toBe('succeeded');
  expect(changes).toEqual(['Comment', 'Close']);
  expect(model.requests.find(({ turn, role }) => role === 'browser' && turn === 3)?.last).toContain('can only look');
});

const SEND = `const send = (signal) => fetch('/graphql', {
  method: 'POST', signal, body: JSON.stringify({ query: 'mutation { order(nonce: ' + Math.random() + ') }' }),
}).then((reply) => reply.json());`;

async function orderBy(script: string, answer: () => unknown) {
  const web = await site({
    '/': `<button onclick="order()">Order</button><p id=state></p><script>${SEND} async function order() { ${script} }</script>`,
    '/graphql': answer,
    '/events': 'ok',
  });
  const recipe = [press('Order', true), { expect: { text: 'Thanks' } }];
  const outcome = await attemptOf({ url: web.url, recipe }, { effect: 'write' });
  return { outcome, orders: web.writes().filter(({ path }) => path === '/graphql').length };
}

test.each([
  ['its own timeout', 'AbortSignal.timeout(1000)', () => sleep(2500, {})],
  ['GraphQL errors', 'undefined', () => ({ errors: [{ message: 'Upstream timeout' }] })],
])('a page that tries again with a new nonce after %s writes once', async (_, signal, answer) => {
  const script = `await send(${signal}).catch(() => {}); await send().catch(() => {}); state.textContent = 'Thanks'`;
  expect(await orderBy(script, answer)).toMatchObject({ outcome: { ok: false, mayHaveApplied: true }, orders: 1 });
});

test('a write that the page shows at once and sends later is waited for', async () => {
  const script = `state.textContent = 'Thanks'; fetch('/events', { method: 'POST' }); setTimeout(send, 2500)`;
  expect(await orderBy(script, () => ({}))).toMatchObject({ outcome: { ok: true }, orders: 1 });
});
