import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { startByway } from '../support/command.js';
import { folder } from '../support/folder.js';

const example = fileURLToPath(new URL('../../examples/refunds/', import.meta.url));

const listRows = (path: string) =>
  readFileSync(path, 'utf8')
    .replaceAll('"', '')
    .split(/\r?\n/)
    .filter((line) => line.startsWith('A-'));

test('the refunds example is killed twice, pays each of 500 orders once, and reports that', async () => {
  const service = spawn(process.execPath, [`${example}service.mjs`], { env: { PORT: '0' } });
  onTestFinished(() => void service.kill());
  const url = /http:\S+/.exec(String((await once(service.stdout, 'data'))[0]))?.[0];
  const statement = async () => (await (await fetch(`${url}/statement`)).json()) as { order: string; amount: number }[];
  const cwd = folder();
  const start = (...args: string[]) =>
    startByway([...args, '--config', `${example}byway.yaml`, '--home', join(cwd, 'store'), '--json'], {
      cwd,
      env: { REFUNDS_URL: url },
    });
  const run = (...more: string[]) =>
    start('run', 'refunds', '--input', `refunds.csv=${example}march.csv`, ...more).done;
  async function killAfter(refunds: number, ...args: string[]) {
    const { child, done } = start(...args);
    onTestFinished(() => void child.kill('SIGKILL'));
    await expect
      .poll(async () => (await statement()).length, { timeout: 60_000, interval: 20 })
      .toBeGreaterThan(refunds);
    child.kill('SIGKILL');
    expect((await done).code).toBeNull();
  }

  const { id, waiting } = (await run()).json;
  expect(waiting.question).toContain('To send: 500 of 500\nSum of amount: 38,572.50');
  expect(await statement()).toEqual([]);
  await killAfter(130, 'answer', id, 'approve');
  await killAfter(330, 'resume', id);
  const { json } = await start('resume', id).done;
  expect(json).toMatchObject({ status: 'succeeded', verified: true });
  expect(
    json.steps.filter(({ trail }: { trail: string[] }) => trail.includes('refund-UNKNOWN')).length,
  ).toBeGreaterThan(25);
  expect(JSON.stringify(json.steps)).toContain('HTTP 429');

  const rows = listRows(`${example}march.csv`);
  const paid = (await statement()).map(({ order, amount }) => `${order},$${amount.toFixed(2)}`);
  expect(paid.toSorted()).toEqual(rows.map((row) => row.split(',').slice(0, 2).join()));
  await start('show', id, '--report', 'report.csv').done;
  expect(listRows(join(cwd, 'report.csv'))).toEqual(rows.map((row) => expect.stringContaining(`${row},applied`)));

  expect((await run('--report', 'again.csv')).code).toBe(0);
  expect(listRows(join(cwd, 'again.csv'))).toEqual(rows.map((row) => expect.stringContaining(`${row},already done`)));
  expect(await statement()).toHaveLength(500);
}, 120_000);
