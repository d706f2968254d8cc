// A real Gitea's web pages.
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { withClickablesMarked } from '../../src/transports/browser/clickables.js';
import { openGuardedBrowser } from '../../src/transports/browser/guarded-browser.js';
import { Snapshots } from '../../src/transports/browser/snapshot.js';
import { attemptOf, byTurn, done, ref, withModel } from '../agents/support.js';
import { byway } from '../support/command.js';
import { call } from '../support/converse.js';
import { folder } from '../support/folder.js';
import { type Gitea, giteaPulls, startGitea } from '../support/gitea.js';
import { serve } from '../support/server.js';
import { requestFor } from './support.js';

let gitea: Gitea;
beforeAll(async () => {
  gitea = await startGitea();
});
afterAll(() => gitea.stop());

const signIn = [
  { fill: { css: '#user_name', value: 'demo' } },
  { fill: { css: '#password', value: '{$secret}' } },
  { click: { role: 'button', name: 'Sign In' } },
];

function catalog(api: string) {
  const read = { account: 'api', effect: 'read', priceUsd: 0, input: { owner: 'string', repo: 'string' } };
  const pulls = { ...read, does: 'list pull requests' };
  const web = { url: `${gitea.url}/user/login`, allowPost: ['/user/login'] };
  const fields = {
    index: { css: 'a.index' },
    title: { css: '.issue-title' },
    icon: { css: 'svg', attribute: 'class' },
  };
  return {
    accounts: {
      api: { owner: 'demo', secret: 'env:TOKEN', hosts: [new URL(api).host], standIns: ['web'] },
      web: { owner: 'demo', secret: 'env:PASSWORD', hosts: [gitea.host] },
    },
    routes: [
      { ...pulls, id: 'rest', http: { url: `${api}/api/v1/repos/{owner}/{repo}/pulls` } },
      { ...pulls, id: 'tea', cli: { command: ['./bin/tea', 'pulls', 'list', '--repo={owner}/{repo}'] } },
      {
        ...pulls,
        id: 'pulls-web',
        account: 'web',
        browser: {
          ...web,
          recipe: [
            ...signIn,
            { goto: '/{owner}/{repo}/pulls' },
            { readList: { css: '#issue-list > .flex-item', fields } },
          ],
        },
        fields: { number: "$number($substringAfter(index, '#'))", draft: "$contains(icon, 'draft')" },
      },
      { ...read, id: 'issues-rest', does: 'list issues', http: { url: `${api}/api/v1/repos/{owner}/{repo}/issues` } },
      {
        id: 'issue-web',
        does: 'create issue',
        account: 'web',
        effect: 'write',
        priceUsd: 0,
        input: { owner: 'string', repo: 'string', title: 'string', body: 'string' },
        browser: {
          ...web,
          recipe: [
            ...signIn,
            { goto: '/{owner}/{repo}/issues/new' },
            { fill: { role: 'textbox', name: 'Title', value: '{title}' } },
            { fill: { role: 'textbox', name: 'Leave a comment', value: '{body}' } },
            { click: { role: 'button', name: 'Create Issue' }, commit: true },
            { expect: { role: 'button', name: 'Close Issue' } },
          ],
        },
      },
    ],
  };
}

const repository = { owner: 'demo', repo: 'site' };

async function run(api: string, step: object) {
  const cwd = folder({ 'byway.yaml': catalog(api), 'job.yaml': { steps: [{ id: 'it', account: 'api', ...step }] } });
  return (await byway(['run', 'job.yaml', '--json'], { cwd, env: { TOKEN: gitea.token, PASSWORD: gitea.password } }))
    .json;
}

test('with the API blocked and tea gone, the web pages give the same pull requests', async () => {
  const step = {
    do: 'list pull requests',
    input: repository,
    output: [{ number: 'integer', title: 'string', draft: 'boolean' }],
  };
  const blocked = await serve((_, response) => response.writeHead(404).end());
  const [byApi, byWeb] = [await run(gitea.url, step), await run(blocked.url, step)];
  expect(byApi.steps[0].trail).toEqual(['rest']);
  expect(byWeb.steps[0].trail).toEqual(['rest-FAILED', 'tea-FAILED', 'pulls-web']);
  expect(byWeb.output).toEqual(byApi.output);
  expect(byWeb.output).toEqual(giteaPulls.toReversed());
});

test('an issue made through the web page is made once, and confirmed by the API', async () => {
  const receipt = await run(gitea.url, {
    do: 'create issue',
    effect: 'write',
    input: { ...repository, title: 'Café <queue> & {title}', body: "{% 'ref ' & $key %}" },
    output: { number: 'integer', title: 'string' },
    confirm: { do: 'list issues', input: repository, found: '$output[body = $input.body]' },
  });
  expect(receipt.steps[0]).toMatchObject({ trail: ['issue-web'], confirmations: [{ route: 'issues-rest' }] });
  expect(receipt).toMatchObject({
    status: 'succeeded',
    verified: true,
    output: { number: 4, title: 'Café <queue> & {title}' },
  });
  expect(await gitea.api('/repos/demo/site/issues?type=issues')).toHaveLength(1);
});

test('a sub-agent creates an issue with a label in at most 65 KB of requests, and what it did is learned', async () => {
  await gitea.api('/repos/demo/site/labels', { name: 'bug', color: '#ee0701' });
  await gitea.api('/repos/demo/site/labels', { name: 'debug', color: '#0e07ee' });
  const account = {
    secret: 'env:PASSWORD',
    hosts: [gitea.host],
    signIn: { url: `${gitea.url}/user/login`, user: 'demo' },
  };
  const browser = {
    url: `${gitea.url}/demo/site/issues`,
    instruction: 'Create an issue titled {title} with the label {label}.',
  };
  const route = { id: 'web', does: 'file issue', account: 'web', effect: 'write', priceUsd: 0, browser };
  const { run, model, learned } = await withModel(
    { accounts: { web: account }, routes: [{ ...route, input: { title: 'string', label: 'string' } }] },
    byTurn(
      (asked) => call('click', { ref: ref(asked, 'New Issue') }),
      (asked) => [
        call('fill', { ref: ref(asked, 'textbox Title'), value: 'The sky is falling' }),
        call('click', { ref: ref(asked, 'clickable Labels') }),
      ],
      (asked) => [call('click', { ref: ref(asked, 'bug') }), call('press', { key: 'Escape' })],
      (asked) => call('click', { ref: ref(asked, 'button Create Issue'), commit: true }),
      () => [call('expect', { text: 'Close Issue' }), done({ output: null })],
    ),
  );
  vi.stubEnv('PASSWORD', gitea.password);
  const input = { title: 'The sky is falling', label: 'bug' };
  const receipt = await run({ steps: [{ id: 'file', do: 'file issue', effect: 'write', input }] });
  expect(attemptOf(receipt)).toMatchObject({ outcome: 'ok', notes: [expect.stringMatching(/^Learned/)] });
  const [issue] = await gitea.api<object[]>('/repos/demo/site/issues?type=issues');
  expect(issue).toMatchObject({ title: input.title, labels: [{ name: 'bug' }] });
  const bytes = model.requests.reduce((sum, { body }) => sum + Buffer.byteLength(JSON.stringify(body)), 0);
  expect(bytes).toBeLessThanOrEqual(65_000);
  expect((await learned.list())[0]?.route.browser?.recipe).toContainEqual({
    click: { role: 'link', name: '{label}', means: { link: '/demo/site/issues?labels=*' } },
  });
});

test("a snapshot has every control of Playwright's own, in at most half the bytes", async () => {
  const bounds = { url: gitea.url, allowPost: ['/user/login'], secret: undefined };
  const stage = await openGuardedBrowser(requestFor({ url: gitea.url, instruction: 'Look around' }), bounds);
  onTestFinished(stage.close);
  const page = stage.tabs.current;
  await page.goto(`${gitea.url}/user/login`);
  await page.fill('#user_name', gitea.username);
  await page.fill('#password', gitea.password);
  await Promise.all([page.waitForURL(gitea.url), page.keyboard.press('Enter')]);
  const snapshots = new Snapshots();
  for (const path of ['', '/demo/site', '/demo/site/pulls', '/demo/site/pulls/3', '/demo/site/issues/new']) {
    await page.goto(gitea.url + path);
    await stage.settle();
    const theirs = await page.ariaSnapshot({ mode: 'ai' });
    // Only with the marks does an element have the same reference in both.
    const takeMarked = () => withClickablesMarked(page, () => page.ariaSnapshot({ mode: 'ai' }));
    const earlier = await takeMarked();
    const ours = await snapshots.take(page, async () => new Set());
    expect(Buffer.byteLength(ours)).toBeLessThan(Buffer.byteLength(theirs) / 2);
    const found = await Promise.all([...ours.matchAll(/\[(e\d+)/g)].map(([, ref = '']) => snapshots.resolve(ref)));
    const lines = earlier
      .split('\n')
      .filter((line) => /- '?(link|button|\w+box|radio|menu\w*|tab) |\[cursor=pointer]/.test(line));
    // A link named "now" gets a new name, and with it a new reference, as time passes.
    const later = await takeMarked();
    const controls = lines
      .flatMap((line) => /\[ref=(\w+)]/.exec(line)?.[1] ?? [])
      .filter((ref) => later.includes(`=${ref}]`));
    expect(controls.length).toBeGreaterThan(20);
    expect(found.map(({ locator }) => /\b(f\d+)?e\d+\b/.exec(String(locator))?.[0])).toEqual(
      expect.arrayContaining(controls),
    );
  }
});
