// Users of a real Gitea who have two-factor authentication, and a goal for one of them. A benchmark uses this too.
import { TOTP } from 'otpauth';
import type { Gitea } from '../support/gitea.js';

/** Gitea's API cannot turn two-factor authentication on, so this goes through its pages. Gives the key. */
async function enrol({ url, password }: Gitea, name: string): Promise<string> {
  const cookies = new Map<string, string>();
  const send = async (path: string, fields?: Record<string, string>): Promise<string> => {
    const response = await fetch(url + path, {
      redirect: 'manual',
      headers: { cookie: [...cookies].map((pair) => pair.join('=')).join('; ') },
      ...(fields && { method: 'POST', body: new URLSearchParams({ ...fields, _csrf: cookies.get('_csrf') ?? '' }) }),
    });
    for (const [key = '', value = ''] of response.headers.getSetCookie().map((line) => line.split(/[=;]/)))
      cookies.set(key, value);
    if (response.status !== (fields ? 303 : 200)) throw new Error(`${path} answered ${response.status}`);
    return response.text();
  };
  await send('/user/login');
  await send('/user/login', { user_name: name, password });
  const path = '/user/settings/security/two_factor/enroll';
  const [secret = ''] = /\b[A-Z2-7]{64}\b/.exec(await send(path)) ?? [];
  await send(path, { passcode: new TOTP({ secret }).generate() });
  return secret;
}

/** Makes a user who may write to the repository. Gives their account, and the variables that it reads. */
export async function addUser(gitea: Gitea, name: string) {
  const { url, host, password, owner, repo } = gitea;
  const email = `${name}@example.invalid`;
  await gitea.api('/admin/users', { username: name, password, email, must_change_password: false });
  await gitea.api(`/repos/${owner}/${repo}/collaborators/${name}`, { permission: 'write' }, 'PUT');
  const key = `${name.toUpperCase()}_TOTP`;
  const signIn = { url: `${url}/user/login`, user: name, totp: `env:${key}` };
  return {
    account: { secret: 'env:GITEA_PASSWORD', hosts: [host], signIn },
    env: { GITEA_PASSWORD: password, [key]: await enrol(gitea, name) },
  };
}

/** Makes the repository private, and gives it labels. Gives the goal. */
export async function prepareIssueGoal({ url, host, owner, repo, api }: Gitea) {
  await api(`/repos/${owner}/${repo}`, { private: true }, 'PATCH');
  for (const name of ['bug', 'docs', 'question'])
    await api(`/repos/${owner}/${repo}/labels`, { name, color: '#cc3333' });
  return {
    goal: `Create an issue with the given title and label in the Gitea repository ${url}/${owner}/${repo}.`,
    params: { title: 'The footer overlaps the menu', label: 'bug' },
    allow: { accounts: ['gitea'], hosts: [host] },
  };
}

/** Oldest first. */
export async function listIssues({ owner, repo, api }: Gitea) {
  type Issue = { title: string; user: { login: string }; labels: { name: string }[] };
  const issues = await api<Issue[]>(`/repos/${owner}/${repo}/issues?type=issues`);
  return issues
    .toReversed()
    .map(({ title, user, labels }) => ({ title, by: user.login, labels: labels.map(({ name }) => name) }));
}
