// What the reads find on Gitea: first young data that is full of coincidences, and then the same data grown older.

/** Calls the API as one of the people, with the owner's right to act as anyone. */
export const as = (gitea, user, method, path, body) => gitea.api(`${path}?sudo=${user}`, body, method);
const addFile = (gitea, repo, name, more) =>
  gitea.api(`/repos/demo/${repo}/contents/${name}`, { content: btoa(`${name}\n`), message: `Add ${name}`, ...more });

async function addPerson(gitea, username) {
  const password = gitea.password;
  await gitea.api('/admin/users', {
    username,
    password,
    email: `${username}@example.invalid`,
    must_change_password: false,
  });
}

async function addPull(gitea, repo, head, title) {
  await addFile(gitea, repo, `${head}.txt`, { branch: 'main', new_branch: head });
  await addFile(gitea, repo, `${head}.md`, { branch: head });
  return gitea.api(`/repos/demo/${repo}/pulls`, { title, head, base: 'main' });
}

async function addMember(gitea, user, isPublic) {
  const [team] = await gitea.api('/orgs/acme/teams');
  await gitea.api(`/teams/${team.id}/members/${user}`, undefined, 'PUT');
  if (isPublic) await as(gitea, user, 'PUT', `/orgs/acme/public_members/${user}`);
}

async function addTeam(gitea, name, member) {
  const team = { name, description: `The ${name}`, permission: 'read', units: ['repo.code'] };
  const { id } = await gitea.api('/orgs/acme/teams', team);
  await gitea.api(`/teams/${id}/members/${member}`, undefined, 'PUT');
}

async function plantApp(gitea) {
  const app = '/repos/demo/app';
  for (const [name, color] of Object.entries({ bug: 'ee0701', docs: '0052cc', idea: '84b6eb' }))
    await gitea.api(`${app}/labels`, { name, color: `#${color}`, description: `About ${name}` });
  const first = await gitea.api(`${app}/milestones`, { title: 'Beta', description: 'For testers' });
  await gitea.api(`${app}/milestones`, { title: 'Launch', description: 'For everyone' });
  for (const title of ['Search is slow', 'The logo is blurred', 'Export loses dates', 'Add a help page'])
    await gitea.api(`${app}/issues`, { title, milestone: first.id });
  for (const user of ['ann', 'bob', 'demo'])
    await as(gitea, user, 'POST', `${app}/issues/1/comments`, { body: `Seen by ${user} too` });
  for (const head of ['cache', 'logo', 'dates']) {
    const { number } = await addPull(gitea, 'app', head, `Mend the ${head}`);
    if (head !== 'cache') await gitea.api(`${app}/pulls/${number}`, { state: 'closed' }, 'PATCH');
  }
  for (const version of ['0.1', '0.2', '0.3']) {
    await addFile(gitea, 'app', `notes-${version}.txt`);
    await gitea.api(`${app}/releases`, {
      tag_name: `v${version}`,
      name: `Version ${version}`,
      target_commitish: 'main',
    });
  }
  for (const user of ['demo', 'ann', 'bob']) {
    await as(gitea, user, 'PUT', '/user/starred/demo/app');
    await as(gitea, user, 'PUT', `${app}/subscription`);
  }
}

export async function plant(gitea) {
  for (const user of ['ann', 'bob']) await addPerson(gitea, user);
  for (const name of ['app', 'notes'])
    await gitea.api('/user/repos', { name, description: `The ${name}`, auto_init: true, default_branch: 'main' });
  for (const number of [3, 2, 1]) await gitea.api(`/repos/demo/site/issues/${number}/pin`, undefined, 'POST');
  await plantApp(gitea);
  const todo = await gitea.api('/repos/demo/notes/labels', { name: 'todo', color: '#cccccc' });
  for (const title of ['Buy paper', 'Call the printer', 'Book a room'])
    await gitea.api('/repos/demo/notes/issues', { title, body: `${title} this week`, labels: [todo.id] });
  await gitea.api('/orgs', { username: 'acme' });
  for (const user of ['demo', 'ann', 'bob']) await addMember(gitea, user, true);
  for (const user of ['ann', 'bob']) {
    await as(gitea, user, 'PUT', '/user/following/demo');
    await as(gitea, 'demo', 'PUT', `/user/following/${user}`);
  }
}

/** What only the `later` reads need. It is added once the others have been discovered, so that their data stays as it was. */
export async function plantLater(gitea) {
  const app = '/repos/demo/app';
  for (const user of ['ann', 'bob']) await gitea.api(`${app}/collaborators/${user}`, { permission: 'write' }, 'PUT');
  await addTeam(gitea, 'Writers', 'demo');
  const labels = (await gitea.api(`${app}/labels`)).map(({ id }) => id);
  await gitea.api(`${app}/issues/4/labels`, { labels });
  await as(gitea, 'ann', 'POST', `${app}/pulls/5/reviews`, { event: 'APPROVED', body: 'Good to go' });
  await as(gitea, 'bob', 'POST', `${app}/pulls/5/reviews`, { event: 'REQUEST_CHANGES', body: 'It needs a test' });
}

/** Ends the coincidences of the `later` reads. */
export async function ageLater(gitea) {
  const app = '/repos/demo/app';
  await addTeam(gitea, 'Testers', 'ann');
  await gitea.api(`${app}/labels`, { name: 'chore', color: '#333333' });
  await gitea.api(`${app}/issues`, { title: 'In no milestone' });
  await gitea.api(`${app}/releases`, { tag_name: 'v0.4', name: 'Version 0.4', target_commitish: 'main' });
  await as(gitea, 'ann', 'PUT', '/user/starred/demo/notes');
  const [author, committer] = ['ann', 'bob'].map((name) => ({ name, email: `${name}@example.invalid` }));
  await addFile(gitea, 'app', 'cache.test', { branch: 'cache', author, committer });
  await addFile(gitea, 'app', 'guide/start.md');
}

/** Ends each coincidence, so that a route which only agreed by chance now gives another result. */
export async function age(gitea) {
  await addPerson(gitea, 'cy');
  await as(gitea, 'cy', 'POST', '/repos/demo/site/issues', { title: 'An issue among pull requests' });
  await addPull(gitea, 'site', 'later', 'A later change');
  await gitea.api('/repos/demo/site/pulls/2', { title: 'Dark theme' }, 'PATCH');
  await gitea.api('/repos/demo/site/pulls/3', { state: 'closed' }, 'PATCH');
  await addPull(gitea, 'notes', 'tidy', 'A pull request among issues');
  await as(gitea, 'cy', 'POST', '/repos/demo/notes/issues', { title: 'With no label' });
  await gitea.api('/repos/demo/notes/issues/1', { body: 'Edited later' }, 'PATCH');
  await gitea.api('/repos/demo/app/issues/2/comments', { body: 'On another issue' });
  await gitea.api('/repos/demo/app/issues/comments/1', { body: 'Edited later' }, 'PATCH').catch(() => undefined);
  await gitea.api('/repos/demo/app/issues/3', { state: 'closed' }, 'PATCH');
  await gitea.api('/repos/demo/app/tags', { tag_name: 'nightly', message: 'No release', target: 'main' });
  await as(gitea, 'cy', 'PUT', '/user/starred/demo/app');
  await as(gitea, 'cy', 'PUT', '/user/following/demo');
  await as(gitea, 'cy', 'POST', '/user/repos', { name: 'other' });
  await addMember(gitea, 'cy', false);
}
