import { existsSync, readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { byway } from '../support/command.js';
import { folder } from '../support/folder.js';
import { cut, payJob, startBank } from '../writes/bank.js';

test('prune removes ended jobs and their files, keeps unfinished business, and lets no key run again', async () => {
  const bank = await startBank(cut);
  const done = { key: 'once', steps: [...payJob().steps, { id: 'note', save: { name: 'note.txt', text: 'paid' } }] };
  const cwd = folder({
    'byway.yaml': bank.catalog(),
    'unknown.yaml': { ask: false, ...payJob() },
    'waits.yaml': payJob({ approve: true }),
    'done.yaml': done,
  });
  const command = (...args: string[]) => byway([...args, '--json'], { cwd });
  for (const job of ['unknown.yaml', 'waits.yaml']) await command('run', job);
  const { artifacts } = (await command('run', 'done.yaml')).json;

  expect((await command('prune')).json.removed).toBe(0);
  expect((await command('prune', '--older-than', '0s', '--dry-run')).json.removed).toBe(1);
  expect(existsSync(artifacts[0].path)).toBe(true);
  expect((await command('prune', '--older-than', '0s')).json).toMatchObject({
    removed: 1,
    unfinished: 1,
    withUnknownWrite: 1,
  });
  expect(existsSync(artifacts[0].path)).toBe(false);
  expect((await command('list')).json.map(({ status }) => status)).toEqual(['waiting', 'failed']);
  expect(await command('run', 'done.yaml')).toMatchObject({ code: 2, stderr: expect.stringContaining('pruned') });
  expect(bank.payments).toHaveLength(1);
  expect((await command('prune', '--older-than', 'soon')).code).toBe(2);
});

test("a step's key outlives its job, with the output that it gave", async () => {
  const bank = await startBank();
  const cwd = folder({ 'byway.yaml': bank.catalog(), 'job.yaml': payJob({ key: 'rent' }) });
  const command = async (...args: string[]) => (await byway([...args, '--json'], { cwd })).json;
  const first = await command('run', 'job.yaml');
  expect((await command('prune', '--older-than', '0s')).removed).toBe(1);
  expect(await command('run', 'job.yaml')).toMatchObject({ output: first.output, alreadyDone: [{ job: first.id }] });
  expect(bank.posts()).toHaveLength(1);
});

test('prune removes an old copy of an input that has no job, and no other folder', async () => {
  const copy = `${'a'.repeat(64)}/march.csv`;
  const files = [`old/${copy}`, `new/${copy}`, `entries/${copy}`, 'drafts/refunds.yaml'];
  const cwd = folder(Object.fromEntries(files.map((path) => [`home/jobs/${path}`, 'order,amount'])));
  for (const name of ['old', 'entries', 'drafts']) utimesSync(join(cwd, 'home/jobs', name), 1, 1);
  expect((await byway(['prune', '--older-than', '0s', '--home', 'home'], { cwd })).code).toBe(0);
  expect(readdirSync(join(cwd, 'home/jobs')).sort()).toEqual(['drafts', 'entries', 'new']);
});
