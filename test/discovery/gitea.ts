// The pull request job on a real Gitea, with a `tea` route written by hand and Gitea's own description imported.
import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { folder } from '../support/folder.js';
import { type Gitea, giteaBin, giteaPulls } from '../support/gitea.js';

export const expectedPulls = giteaPulls
  .toReversed()
  .map((pull) => ({ ...pull, state: 'open', updated: expect.stringMatching(/^\d{4}-.*Z$/) }));

export async function writeProject(gitea: Gitea, secret: string, { step = {}, job = {}, catalog = {} } = {}) {
  const options = ['--repo={repo}', '--state={state}', '--limit={limit}', '--output=json'];
  const tea = {
    id: 'tea',
    does: 'list pull requests',
    account: 'forge',
    effect: 'read',
    priceUsd: 0,
    input: { repo: 'string', state: 'string', limit: 'integer' },
    cli: {
      command: ['tea', 'pulls', 'list', ...options, '--fields=index,title,state,updated'],
      env: { GITEA_INSTANCE_URL: gitea.url },
      secretEnv: 'GITEA_TOKEN',
    },
    fields: { number: '$number(index)', draft: '$contains(title, /^WIP:/)' },
  };
  const pulls = {
    id: 'pulls',
    do: 'list pull requests',
    input: { repo: 'demo/site', state: 'open', limit: 3 },
    output: [{ number: 'integer', title: 'string', state: 'string', draft: 'boolean', updated: 'string' }],
    ...step,
  };
  const cwd = folder({
    'gitea.json': await (await fetch(`${gitea.url}/swagger.v1.json`)).text(),
    'byway.yaml': {
      accounts: { forge: { secret, hosts: [gitea.host] } },
      routes: [tea],
      sources: [{ id: 'gitea', openapi: 'gitea.json', baseUrl: `${gitea.url}/api/v1`, account: 'forge', priceUsd: 0 }],
      ...catalog,
    },
    'jobs/pulls.yaml': { steps: [pulls], ...job },
  });
  const bin = folder();
  symlinkSync(join(giteaBin, 'tea'), join(bin, 'tea'));
  return { cwd, PATH: `${bin}:${process.env.PATH}`, loseTea: () => rmSync(join(bin, 'tea')) };
}
