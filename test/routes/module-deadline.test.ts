import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { startByway } from '../support/command.js';
import { folder } from '../support/folder.js';

const TOOLS = `
import { writeFileSync } from 'node:fs';
export async function pay(_input, { signal }) {
  process.kill(process.ppid, 'SIGSTOP');
  signal.addEventListener('abort', () => {
    writeFileSync('aborted', '');
    setTimeout(() => writeFileSync('paid', ''), 700);
  });
  await new Promise(() => {});
}`;

test("a module's write ends at its deadline while Byway is suspended", async () => {
  const write = { effect: 'write' };
  const cwd = folder({
    'byway.yaml': { routes: [{ id: 'pay', does: 'pay', ...write, priceUsd: 0, timeoutSeconds: 2, run: 't.mjs#pay' }] },
    'job.yaml': { steps: [{ id: 'pay', do: 'pay', ...write }] },
    't.mjs': TOOLS,
  });
  const { child, done } = startByway(['run', 'job.yaml', '--json'], { cwd });
  onTestFinished(() => void child.kill('SIGKILL'));
  await expect.poll(() => existsSync(join(cwd, 'aborted')), { timeout: 20_000 }).toBe(true);
  await sleep(1000);
  child.kill('SIGCONT');
  expect((await done).json).toMatchObject({ status: 'waiting', writes: [{ state: 'unknown' }] });
  expect(existsSync(join(cwd, 'paid'))).toBe(false);
});
