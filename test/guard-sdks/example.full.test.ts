import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { byway } from '../support/command.js';
import { folder } from '../support/folder.js';

const file = resolve('examples/agent/agent.ts');
const tsx = pathToFileURL(resolve('node_modules/tsx/dist/loader.mjs')).href;

test('examples/agent is short, makes one refund, and goes on from an answer', async () => {
  expect(readFileSync(file, 'utf8').split('\n').length).toBeLessThan(60);
  const cwd = folder();
  const run = (...args: string[]) =>
    spawnSync(process.execPath, ['--import', tsx, file, ...args], { cwd, encoding: 'utf8' });
  expect(run('--crash').signal).toBe('SIGKILL');
  expect(run().stdout).toMatch(/The model was told.*The model was told.*Refunds made: 1\n$/s);

  const { json } = await byway(['list', '--status', 'waiting', '--json'], { cwd });
  await byway(['answer', json[0].id, 'applied'], { cwd });
  expect(run().stdout).toMatch(/The model got/);
});
