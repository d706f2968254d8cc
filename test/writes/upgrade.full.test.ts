// The fixture's bank is at a loopback address that only Linux has, so this is not a quick test.
// test/fixtures/store-1-states was written by the first release, with a job in every state. Never regenerate it.
// These tests use only the command and the library, and judge by the bank's own record.
import { cpSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from 'vitest';
import { answer, type Receipt, resume, retry, run } from '../../src/library/index.js';
import { byway, cli } from '../support/command.js';
import { folder } from '../support/folder.js';
import { ENV, type Payment, PROJECT, type Send, startProvider } from './upgrade-provider.js';

interface StoredJob {
  id: string;
  file?: string;
  key?: string;
  params?: Record<string, string>;
  /** Its key is in its file. */
  ownKey?: true;
  pruned?: true;
  /** The tool call that sent it, for a job of `byway mcp`. */
  call?: { name: string; arguments: Record<string, unknown> };
  /** What a person does to finish it. */
  next?: 'resume' | 'retry' | 'answer retry' | 'approve' | 'applied' | 'not-applied' | 'done';
  output?: string | { id: number };
  /** The labels of all the writes that it is meant to make. */
  intended: string[];
  /** As the release printed it: whole if the job had ended. */
  receipt: Receipt;
  /** What the release did when it went on from the same store. */
  after?: { sends: Send[]; modelCalls: string[]; costUsd: number; writes: Receipt['writes'] };
}

interface StoreRecord {
  payments: Payment[];
  list: object[];
  health: { route: string; attempts: number }[];
  learned: object[];
  jobs: Record<string, StoredJob>;
}

const fixture = new URL('../fixtures/store-1-states/', import.meta.url);
const recordText = readFileSync(new URL('record.json', fixture), 'utf8');
const { jobs }: StoreRecord = JSON.parse(recordText);
const namesWhere = (holds: (job: StoredJob) => unknown) => Object.keys(jobs).filter((name) => holds(stored(name)));
const unfinished = namesWhere(({ next }) => next);
const keyedFiles = namesWhere(({ key, ownKey, file, pruned }) => (key || ownKey) && file && !pruned);

let provider: Awaited<ReturnType<typeof startProvider>>;
let bank: typeof provider.state;
let home: string;
let record: StoreRecord;

beforeAll(async () => {
  provider = await startProvider();
  bank = provider.state;
  for (const [name, value] of Object.entries(ENV)) vi.stubEnv(name, value);
}, 600_000);

afterAll(() => {
  if (!provider) return;
  rmSync(PROJECT, { recursive: true, force: true });
  provider.close();
  vi.unstubAllEnvs();
});

beforeEach(() => {
  rmSync(PROJECT, { recursive: true, force: true });
  cpSync(new URL('project', fixture), PROJECT, { recursive: true });
  home = folder();
  cpSync(new URL('home', fixture), home, { recursive: true });
  // A receipt gives the path of each artifact, and that follows the store.
  record = JSON.parse(recordText.replaceAll(join(PROJECT, 'home'), home));
  Object.assign(bank, { payments: [...record.payments], sends: [], modelCalls: [] });
});

function stored(name: string): StoredJob {
  const job = jobs[name];
  if (!job) throw new Error(`the fixture has no job called ${name}`);
  return job;
}

const command = (...args: string[]) => byway([...args, '--home', home, '--json'], { cwd: PROJECT });
const labelsOf = (writes: Send[]) => writes.map(({ label }) => label).sort();
const paidBy = (name: string) => labelsOf(bank.payments).filter((label) => label.startsWith(`${name}:`));
const intendedBy = (...names: string[]) => names.flatMap((name) => stored(name).intended).sort();

function submit(name: string, more: { key?: string; params?: Record<string, string> } = {}) {
  const { file = '', key, params } = stored(name);
  return run(join(PROJECT, file), { home, key, params, ...more });
}

function finish(name: string) {
  const { id, next = 'resume', output, receipt } = stored(name);
  if (next === 'resume') return resume(id, { home });
  if (next === 'retry') return retry(id, { home });
  return answer(id, next === 'answer retry' ? 'retry' : next, { home, output, wait: receipt.waiting?.id });
}

/** Repeats, on a new connection, the tool calls that sent jobs. Gives the text of each reply by the job's name. */
async function callAgain(): Promise<Record<string, string>> {
  const client = new Client({ name: 'agent', version: '1' });
  const args = [cli, 'mcp', '--home', home];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd: PROJECT, env: ENV }));
  try {
    const replies: Record<string, string> = {};
    for (const [name, { call }] of Object.entries(jobs)) {
      if (!call) continue;
      const { isError, content } = await client.callTool(call);
      replies[name] = JSON.stringify(content);
      expect(isError, replies[name]).toBeFalsy();
    }
    return replies;
  } finally {
    await client.close();
  }
}

describe('a store of the first release', () => {
  test('lists its jobs, and each has the receipt that the release printed', async () => {
    expect((await command('list')).json).toMatchObject(record.list);
    for (const [name, { id, receipt, pruned }] of Object.entries(record.jobs)) {
      if (pruned) continue;
      expect(await resume(id, { home, signal: AbortSignal.abort() }), name).toMatchObject(receipt);
    }
    expect(bank.sends).toEqual([]);
  });

  test('gives the files of a job', async () => {
    const out = folder();
    const shown = await command('show', stored('succeeded').id, '--out', out);
    expect(shown.json).toMatchObject(record.jobs.succeeded?.receipt as Receipt);
    expect(readFileSync(join(out, 'note.txt'), 'utf8')).toBe('paid');
  });

  test.each(unfinished)('%s finishes with the very requests that the release would have sent', async (name) => {
    const { id, after } = stored(name);
    const receipt = await finish(name);
    expect(receipt.waiting).toBeUndefined();
    expect(receipt).toMatchObject({ id, status: 'succeeded', costUsd: after?.costUsd, writes: after?.writes });
    expect(bank.sends).toEqual(after?.sends);
    expect(bank.modelCalls).toEqual(after?.modelCalls);
    expect(paidBy(name)).toEqual(intendedBy(name));
  });

  test('each key gives its job, before that finishes and after, and every write is made once', async () => {
    const submitAll = async (statusOf: (job: StoredJob) => string) => {
      for (const name of keyedFiles) {
        expect(await submit(name), name).toMatchObject({ id: stored(name).id, status: statusOf(stored(name)) });
      }
      const replies = await callAgain();
      for (const name of namesWhere(({ call }) => call)) expect(replies[name]).toContain(stored(name).id);
      for (const name of namesWhere(({ pruned }) => pruned)) await expect(submit(name), name).rejects.toThrow(/pruned/);
    };

    await submitAll(({ receipt }) => (receipt.status === 'running' ? 'succeeded' : receipt.status));
    for (const name of unfinished) expect((await finish(name)).status, name).toBe('succeeded');
    const sent = bank.sends.length;
    await submitAll(({ next, receipt }) => (next ? 'succeeded' : receipt.status));

    expect(bank.sends).toHaveLength(sent);
    expect(labelsOf(bank.payments)).toEqual(intendedBy(...Object.keys(jobs)));
    expect((await command('list')).json).toHaveLength(record.list.length);
  });

  test('a key stays taken when its job is pruned after the upgrade', async () => {
    expect((await command('prune', '--older-than', '0s')).code).toBe(0);
    for (const name of ['succeeded', 'unnamed', 'own-key', 'cancelled', 'pruned-named', 'pruned-unnamed']) {
      await expect(submit(name), name).rejects.toThrow(/pruned/);
    }
    expect(bank.sends).toEqual([]);
  });

  test('the routes that its planner picked replay with no model, once they are approved', async () => {
    expect((await command('routes', 'learned')).json).toMatchObject(record.learned);
    const drill = async () => (await command('drill', 'learned-read', '--offline')).json.steps[0].routes[0].trials[0];
    expect(await drill()).toMatchObject({ outcome: 'planner' });
    const { id } = (await command('routes', 'learned')).json.find(
      ({ effect }: { effect: string }) => effect === 'read',
    );
    await command('routes', 'learned', 'approve', id);
    const read = await submit('learned-read', { key: 'another read', params: { currency: 'CHF' } });
    expect(read).toMatchObject({ status: 'succeeded', output: { symbol: 'CHF' } });
    const write = await submit('learned-write', { key: 'another refund', params: { n: '2' } });
    expect(write.status).toBe('succeeded');
    expect(bank.modelCalls).toEqual([]);

    const unapproved = await submit('learned-unapproved', { key: 'another bonus', params: { n: '2' } });
    expect(unapproved.status).toBe('waiting');
    expect(labelsOf(bank.sends)).toEqual(['learned-write:2']);
  });

  test("its routes' health is kept, and counted on from", async () => {
    const attempts = (health: StoreRecord['health']) => health.find(({ route }) => route === 'total-spare')?.attempts;
    const health = (await command('routes', 'health')).json;
    expect(health).toMatchObject(record.health);
    expect(health).toContainEqual(expect.objectContaining({ route: 'total-busy', status: 'ailing' }));
    expect(attempts(health)).toBe(3);
    expect((await command('run', 'health', '--key', 'another total')).code).toBe(0);
    expect(attempts((await command('routes', 'health')).json)).toBe(6);
  });
});

describe('what the first release could not do for its jobs', () => {
  const moves = [
    ['succeeded', 'jobs/renamed.yaml'],
    ['succeeded', 'succeeded.yaml'],
    ['each', 'jobs/renamed.yaml'],
    ['each', 'each.yaml'],
    ['unnamed', 'jobs/unnamed.yaml'],
  ];
  test.each(moves)('the key of %s gives that job when its file has become %s', async (name, moved) => {
    const { id, file = '', key } = stored(name);
    renameSync(join(PROJECT, file), join(PROJECT, moved));
    const receipt = await run(join(PROJECT, moved), { home, key });
    expect(paidBy(name)).toEqual(intendedBy(name));
    expect(receipt).toMatchObject({ id, status: 'succeeded' });
  });

  test('retry --job mends a failed job, and does not repeat its write', async () => {
    const { id, file = '' } = stored('typo');
    const path = join(PROJECT, file);
    writeFileSync(path, readFileSync(path, 'utf8').replace('marhc', 'march'));
    expect((await command('retry', id, '--job', file)).json).toMatchObject({ id, status: 'succeeded' });
    expect(await submit('typo')).toMatchObject({ id, status: 'succeeded' });
    expect(labelsOf(bank.sends)).toEqual(['typo:2']);
    expect(paidBy('typo')).toEqual(['typo:1', 'typo:2']);
  });
});
