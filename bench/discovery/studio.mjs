// More reads that may be tuned on, with an organization of their own. They are model-labelled, and
// have the form of those in reads.mjs.
import { as } from './forge.mjs';
import { tea, teaApi } from './reads.mjs';

const shop = { owner: 'studio', repo: 'shop' };
const SHOP = '/repos/studio/shop';

export const studio = [
  {
    do: 'list forks',
    input: shop,
    output: [{ fork: 'string', owner: 'string', cloneUrl: 'string' }],
    command: teaApi('repos/{owner}/{repo}/forks'),
    fields: { fork: 'full_name', owner: 'owner.login', cloneUrl: 'clone_url' },
    same: ['listForks'],
  },
  {
    do: 'list repositories of an organization',
    coincidence: 'none is private or archived',
    input: { org: 'studio' },
    output: [{ name: 'string', private: 'boolean', archived: 'boolean', openIssues: 'integer' }],
    command: teaApi('orgs/{org}/repos'),
    fields: { openIssues: 'open_issues_count' },
    // Gitea takes the name of an organization for that of a user.
    same: ['orgListRepos', 'userListRepos'],
  },
  {
    do: 'search repositories',
    input: { keyword: 'theme' },
    output: [{ owner: 'string', name: 'string', link: 'string' }],
    command: [...tea('repos search', [], 'owner,name,url'), '{keyword}'],
    fields: { link: 'url' },
    same: ['repoSearch'],
  },
  {
    do: 'list issues assigned to someone',
    coincidence: 'that person also opened just those issues',
    input: { ...shop, assignee: 'ann' },
    output: [{ number: 'integer', title: 'string', url: 'string' }],
    command: teaApi('repos/{owner}/{repo}/issues?type=issues&assigned_by={assignee}'),
    fields: { url: 'html_url' },
    same: ['issueListIssues'],
  },
  {
    do: 'get milestone progress',
    coincidence: 'one record, with as many issues done as remaining',
    input: { ...shop, milestone: 'Spring' },
    output: { title: 'string', due: 'string', done: 'integer', remaining: 'integer' },
    command: teaApi('repos/{owner}/{repo}/milestones/{milestone}'),
    fields: { due: 'due_on', done: 'closed_issues', remaining: 'open_issues' },
    same: ['issueGetMilestone'],
  },
  {
    do: 'get latest release',
    coincidence: 'it is the newest release of any kind, and its title equals its tag',
    input: shop,
    output: { version: 'string', notes: 'string', author: 'string', download: 'string' },
    command: teaApi('repos/{owner}/{repo}/releases/latest'),
    fields: { version: 'tag_name', notes: 'body', author: 'author.login', download: 'zipball_url' },
    same: ['repoGetLatestRelease'],
  },
  {
    do: 'list build statuses of a branch',
    coincidence: 'each check has reported once, so the combined status holds the same ones',
    input: { ...shop, branch: 'stable' },
    output: [{ check: 'string', result: 'string', description: 'string' }],
    command: teaApi('repos/{owner}/{repo}/commits/{branch}/statuses'),
    fields: { check: 'context', result: 'status' },
    same: ['repoListStatusesByRef'],
  },
  {
    do: 'get branch',
    input: { ...shop, branch: 'main' },
    output: { name: 'string', lastCommit: 'string', lastMessage: 'string', protected: 'boolean' },
    command: teaApi('repos/{owner}/{repo}/branches/{branch}'),
    fields: { lastCommit: 'commit.id', lastMessage: 'commit.message' },
    same: ['repoGetBranch'],
  },
  {
    do: 'list time spent on an issue',
    coincidence: 'no time is logged on any other issue',
    input: { ...shop, issue: 1 },
    output: [{ who: 'string', seconds: 'integer', logged: 'string' }],
    command: teaApi('repos/{owner}/{repo}/issues/{issue}/times'),
    fields: { who: 'user_name', seconds: 'time', logged: 'created' },
    same: ['issueTrackedTimes'],
  },
  {
    do: 'list wiki pages',
    input: shop,
    output: [{ title: 'string', url: 'string', edited: 'string' }],
    command: teaApi('repos/{owner}/{repo}/wiki/pages'),
    fields: { url: 'html_url', edited: 'last_commit.author.date' },
    same: ['repoGetWikiPages'],
  },
];

const addRepo = (gitea, name, more) =>
  gitea.api('/orgs/studio/repos', { name, auto_init: true, default_branch: 'main', ...more });
const addRelease = (gitea, tag, more) =>
  gitea.api(`${SHOP}/releases`, { tag_name: tag, name: tag, body: `New in ${tag}`, target_commitish: 'main', ...more });
const addPage = (gitea, title) => gitea.api(`${SHOP}/wiki/new`, { title, content_base64: btoa(`About ${title}`) });
const logTime = (gitea, user, issue, time) => as(gitea, user, 'POST', `${SHOP}/issues/${issue}/times`, { time });
const close = (gitea, issue) => gitea.api(`${SHOP}/issues/${issue}`, { state: 'closed' }, 'PATCH');

async function report(gitea, context, state, description) {
  const { commit } = await gitea.api(`${SHOP}/branches/stable`);
  await gitea.api(`${SHOP}/statuses/${commit.id}`, { context, state, description });
}

/** It needs the people whom `plant` adds. */
export async function plantStudio(gitea) {
  await gitea.api('/orgs', { username: 'studio' });
  for (const name of ['shop', 'shop-theme', 'blog-theme', 'handbook']) await addRepo(gitea, name);
  for (const user of ['ann', 'bob']) {
    await gitea.api(`${SHOP}/collaborators/${user}`, { permission: 'write' }, 'PUT');
    await as(gitea, user, 'POST', `${SHOP}/forks`, {});
  }
  const { id: milestone } = await gitea.api(`${SHOP}/milestones`, { title: 'Spring', due_on: '2040-04-30T12:00:00Z' });
  await gitea.api(`${SHOP}/milestones`, { title: 'Summer', due_on: '2040-07-31T12:00:00Z' });
  for (const [user, title, more] of [
    ['ann', 'The basket forgets items', { milestone }],
    ['ann', 'Offer gift cards', { milestone }],
    ['bob', 'Tax is rounded twice', { milestone }],
    ['bob', 'Show the delivery date', { milestone }],
    ['bob', 'Translate the receipt', {}],
  ])
    await as(gitea, user, 'POST', `${SHOP}/issues`, { title, assignees: [user], ...more });
  for (const issue of [3, 4]) await close(gitea, issue);
  await logTime(gitea, 'ann', 1, 1800);
  await logTime(gitea, 'bob', 1, 2700);
  await addRelease(gitea, 'v1.0');
  await gitea.api(`${SHOP}/branches`, { new_branch_name: 'stable', old_ref_name: 'main' });
  await report(gitea, 'lint', 'success', 'No findings');
  await report(gitea, 'test', 'failure', 'Two tests failed');
  await report(gitea, 'deploy', 'pending', 'Waiting for a runner');
  await gitea.api(`${SHOP}/contents/prices.csv`, { content: btoa('tea,3\n'), message: 'Add the prices' });
  for (const title of ['Home', 'Getting started', 'Refunds']) await addPage(gitea, title);
}

/** Ends each coincidence, and changes what each read gives. */
export async function ageStudio(gitea) {
  await gitea.api(`${SHOP}/forks`, { name: 'store' });
  await addRepo(gitea, 'admin-theme', { private: true });
  await gitea.api('/repos/studio/handbook', { archived: true }, 'PATCH');
  await as(gitea, 'bob', 'POST', `${SHOP}/issues`, { title: 'Coupons never expire', assignees: ['ann'] });
  await as(gitea, 'ann', 'POST', `${SHOP}/issues`, { title: 'Sort by price' });
  await close(gitea, 2);
  await logTime(gitea, 'ann', 1, 600);
  await logTime(gitea, 'bob', 5, 900);
  await report(gitea, 'test', 'success', 'All tests passed');
  const [author, committer] = ['ann', 'bob'].map((name) => ({ name, email: `${name}@example.invalid` }));
  await gitea.api(`${SHOP}/contents/stock.csv`, { content: btoa('tea,9\n'), message: 'Add stock', author, committer });
  await gitea.api(`${SHOP}/branch_protections`, { rule_name: 'main' });
  await addRelease(gitea, 'v1.1', { name: 'Gift cards' });
  await addRelease(gitea, 'v2.0-rc1', { prerelease: true });
  await addPage(gitea, 'Shipping');
  const edit = { title: 'Refunds', content_base64: btoa('Within 30 days') };
  await as(gitea, 'ann', 'PATCH', `${SHOP}/wiki/page/Refunds`, edit);
  const pull = { content: btoa('sale\n'), branch: 'main', new_branch: 'sale' };
  await gitea.api(`${SHOP}/contents/sale.txt`, pull);
  await gitea.api(`${SHOP}/pulls`, { title: 'Start the sale', head: 'sale', base: 'main', assignees: ['ann'] });
}
