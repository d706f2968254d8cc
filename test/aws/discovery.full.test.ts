// `recover: search` on the emulated stack, against a real Gitea: `tea` runs in a task, and the search in a function.
import { execFile } from 'node:child_process';
import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test, vi } from 'vitest';
import { expectedPulls, writeProject } from '../discovery/gitea.js';
import { startStack } from '../support/aws/stack.js';
import { assembly, construct, root, synthesized } from '../support/aws/synth.js';
import { userOf } from '../support/aws/user.js';
import { folder } from '../support/folder.js';
import { startGitea } from '../support/gitea.js';

vi.setConfig({ testTimeout: 600_000 });

/** Gitea's description exists only once Gitea runs, so this stack joins those that were made beforehand. */
async function addStack(name: string, catalog: string): Promise<void> {
  await synthesized();
  const out = folder();
  const options = { cwd: root, env: { ...process.env, CDK_OUTDIR: out } };
  await promisify(execFile)(process.execPath, ['test/support/aws/one-stack.mjs', construct, name, catalog], options);
  for (const file of readdirSync(out).filter((one) => one.startsWith('asset.') || one.startsWith(name)))
    cpSync(join(out, file), join(assembly, file), { recursive: true, force: false });
}

test('the pull request job survives the loss of `tea`, and needs no search the next time', async () => {
  const gitea = await startGitea();
  onTestFinished(gitea.stop);
  const { cwd, PATH, loseTea } = await writeProject(gitea, 'secretsmanager:byway/forge', {
    step: { recover: 'search' },
  });
  await addStack('Forge', join(cwd, 'byway.yaml'));
  const stack = await startStack({ stack: 'Forge', env: { PATH }, secrets: { 'byway/forge': gitea.token } });
  onTestFinished(() => stack.close());
  const user = userOf(stack);
  const run = async () => user.reached(await user.submit({ job: 'pulls' }), 'succeeded');

  expect((await run()).steps[0].trail).toEqual(['tea']);
  loseTea();
  const [found, replayed] = [await run(), await run()];
  for (const receipt of [found, replayed]) expect(receipt).toMatchObject({ verified: true, output: expectedPulls });
  expect([found, replayed].map(({ steps }) => steps[0].attempts.map(({ route, trial }) => [route, trial]))).toEqual([
    [
      ['tea', undefined],
      ['gitea.repoListPullRequests', true],
    ],
    [
      ['tea', undefined],
      ['gitea.repoListPullRequests', undefined],
    ],
  ]);
  expect((await user.request('GET', '/learned-routes')).body).toMatchObject([{ discovered: true, proof: {} }]);
  expect(stack.calls.filter(({ allowed, action }) => !allowed || action === 'dynamodb:Scan')).toEqual([]);
});
