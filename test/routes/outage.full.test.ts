import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { byway } from '../support/command.js';
import { folder } from '../support/folder.js';
import { startGitea } from '../support/gitea.js';
import { serve } from '../support/server.js';

test('a job with default settings and one route for each step outlasts a Gitea that is stopped for 20 s', async () => {
  const gitea = await startGitea();
  onTestFinished(gitea.stop);
  const power = await serve(async () => {
    const restart = await gitea.interrupt();
    void sleep(20_000).then(restart);
    return {};
  });
  const issues = `${gitea.url}/api/v1/repos/${gitea.owner}/${gitea.repo}/issues`;
  const forge = { account: 'forge', priceUsd: 0 };
  const create = (title: string) => ({ id: title, do: 'create issue', effect: 'write', input: { title } });
  const cwd = folder({
    'byway.yaml': {
      accounts: { forge: { secret: 'env:FORGE_TOKEN', hosts: [gitea.host] } },
      routes: [
        {
          ...forge,
          id: 'create',
          does: 'create issue',
          effect: 'write',
          input: { title: 'string' },
          http: { method: 'POST', url: issues },
        },
        { id: 'power', does: 'cut power', effect: 'read', priceUsd: 0, http: { url: power.url } },
      ],
    },
    'job.yaml': { steps: [create('before'), { id: 'cut', do: 'cut power' }, create('after')] },
  });
  const { code, stderr } = await byway(['run', 'job.yaml'], { cwd, env: { FORGE_TOKEN: gitea.token } });
  expect([code, stderr]).toEqual([0, expect.stringMatching(/after: waiting for another try of create, until/)]);
  const made = await gitea.api<{ title: string }[]>(`/repos/${gitea.owner}/${gitea.repo}/issues?type=issues`);
  expect(made.map(({ title }) => title).sort()).toEqual(['after', 'before']);
});
