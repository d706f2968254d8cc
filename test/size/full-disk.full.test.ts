import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { cli } from '../support/command.js';
import { folder } from '../support/folder.js';

const mayMount = spawnSync('unshare', ['-rm', 'mount', '-t', 'tmpfs', 'none', '/mnt']).status === 0;

test.runIf(mayMount)('prune works on a disk with no byte left, however large the ledger', () => {
  const step = { id: 's', each: '[1..6000]', if: false, save: { name: 'a.txt', text: 'a' } };
  const padded = { id: 't', each: '[1..150]', save: { name: "{% $item & '.txt' %}", text: "{% $pad('', 50000) %}" } };
  const cwd = folder({ 'job.yaml': { steps: [step, padded] }, 'disk/keep': '' });
  const script = `byway() { "${process.execPath}" "${cli}" "$@" --home disk/store; }
    mount -t tmpfs -o size=40m none disk
    byway run job.yaml > /dev/null || exit 9
    rm -r disk/store/jobs
    cat /dev/zero > disk/filler
    byway prune --older-than 0s && byway list --json`;
  const { stdout, stderr, status } = spawnSync('unshare', ['-rm', 'sh', '-c', script], { cwd, encoding: 'utf8' });
  expect(stderr).toContain('No space left');
  expect(stdout).toMatch(/^Removed 1 of the jobs.*\n\[\]\n$/);
  expect(status).toBe(0);
});
