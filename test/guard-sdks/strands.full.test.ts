import { spawnSync } from 'node:child_process';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { folder } from '../support/folder.js';
import { binOf } from '../support/tools.js';

test("Strands' tools pass the cases of every SDK, and their own, on Node 24", () => {
  const args = ['--test-reporter=tap', resolve('test/strands/cases.mjs')];
  const options = { cwd: folder(), encoding: 'utf8', timeout: 110_000 } as const;
  const { status, stdout, stderr } = spawnSync(join(binOf('node24'), 'node'), args, options);
  expect(status, stdout + stderr).toBe(0);
  expect(stdout).toMatch(/^# pass [1-9]/m);
});
