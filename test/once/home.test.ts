import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { run } from '../../src/library/index.js';
import { byway } from '../support/command.js';
import { folder } from '../support/folder.js';
import { pay, project } from './support.js';

const job = { key: 'invoice-41', steps: [pay('a')] };

test('a catalog has one store, from any folder and for the library too', async () => {
  const { cwd, env, paid, command } = await project({ 'jobs/pay.yaml': job });
  const { id } = (await command('run', 'jobs/pay.yaml')).json;
  const [below, afar] = [join(cwd, 'a/b'), folder()];
  mkdirSync(below, { recursive: true });
  expect((await byway(['run', 'pay', '--json'], { cwd: below, env })).json.id).toBe(id);
  expect((await byway(['list', '--json'], { cwd: below, env })).json).toMatchObject([{ id }]);
  expect((await byway(['run', join(cwd, 'jobs/pay.yaml'), '--json'], { cwd: afar, env })).json.id).toBe(id);
  expect((await run(join(cwd, 'jobs/pay.yaml'))).id).toBe(id);
  expect([paid(), existsSync(join(below, '.byway')), existsSync(join(afar, '.byway'))]).toEqual([['a'], false, false]);
});

test('a command that is printed far from the store works from there', async () => {
  const { cwd, env, paid } = await project({ 'pay.yaml': { steps: [pay('a', { approve: true })] } });
  const afar = { cwd: folder(), env };
  const { stdout } = await byway(['run', join(cwd, 'pay.yaml')], afar);
  const printed = /byway (answer \S+ approve.*)/.exec(stdout)?.[1].split(' ') ?? [];
  expect([(await byway(printed, afar)).code, paid()]).toEqual([0, ['a']]);
});

test('a second store with jobs in the current folder runs nothing, and both are named', async () => {
  const { cwd, env, paid } = await project({ 'jobs/pay.yaml': job });
  const here = folder();
  const args = ['run', join(cwd, 'jobs/pay.yaml')];
  await byway([...args, '--home', '.byway'], { cwd: here, env });
  const { code, stderr } = await byway(args, { cwd: here, env });
  expect([code, paid()]).toEqual([2, ['a']]);
  for (const home of [cwd, here]) expect(stderr).toContain(join(home, '.byway'));
});

test('a project that is moved with its store goes on with its jobs', async () => {
  const { cwd, env, paid, command } = await project({ 'pay.yaml': { steps: [pay('a', { approve: true })] } });
  const { id } = (await command('run', 'pay.yaml')).json;
  const moved = join(folder(), 'moved');
  renameSync(cwd, moved);
  expect([(await byway(['answer', id, 'approve'], { cwd: moved, env })).code, paid()]).toEqual([0, ['a']]);
});

test('with no catalog, a subfolder finds the store of its project, and another project does not', async () => {
  const job = { key: 'once', steps: [{ id: 'nap', wait: { seconds: 0.001 } }] };
  const cwd = folder({ 'package.json': {}, 'job.yaml': job, 'a/b/file': '', 'other/package.json': {} });
  const runIn = async (dir: string) =>
    (await byway(['run', join(cwd, 'job.yaml'), '--json'], { cwd: join(cwd, dir) })).json;
  const { createdAt } = await runIn('.');
  expect((await runIn('a/b')).createdAt).toBe(createdAt);
  expect((await runIn('other')).createdAt).not.toBe(createdAt);
});
