import { expect, test } from 'vitest';
import { startServer } from '../support/byway-server.js';
import { byway } from '../support/command.js';
import { httpRoute } from '../support/engine.js';
import { folder } from '../support/folder.js';
import { serve } from '../support/server.js';

const nodeFlags = ['--max-old-space-size=128'];
const TEXT = 'x'.repeat(2_000_000);
const read = (more: object) => ({ id: 's', do: 'get thing', ...more });

async function start(reply: (count: number) => unknown) {
  let count = 0;
  const { url } = await serve(() => reply(++count));
  const route = httpRoute(url, 'a', { input: { 'n?': 'any' }, http: { method: 'POST', url } });
  const cwd = folder({ 'byway.yaml': { routes: [route] } });
  const server = await startServer({ cwd, nodeFlags });
  async function run(...steps: object[]) {
    const { id } = (await server.api('/jobs', { steps })).json;
    await expect.poll(async () => (await server.api('/jobs?status=running')).json, { timeout: 100_000 }).toEqual([]);
    return (await server.api(`/jobs/${id}`)).json;
  }
  return { ...server, cwd, run };
}

test('outputs larger than the heap are kept, and each can be fetched or shown', async () => {
  const { run, api, remote, cwd } = await start((n) => ({ n, text: TEXT }));
  const receipt = await run(read({ each: '[1..70]' }));
  expect(receipt.status).toBe('succeeded');
  expect(receipt.storedOutputs).toHaveLength(70);
  const fetched = await api(`/jobs/${receipt.id}/artifacts/${receipt.steps[69].output.storedOutput}`);
  expect(JSON.parse(fetched.text).text).toHaveLength(TEXT.length);

  const { json } = await byway(['show', receipt.id, '--json'], { cwd, nodeFlags });
  expect(json).not.toHaveProperty('storedOutputs');
  expect(new Set(json.output.map(({ n }: { n: number }) => n)).size).toBe(70);
  expect(json.steps[69].output.text).toHaveLength(TEXT.length);
  expect((await remote(['show', receipt.id], cwd)).stdout).toContain('Too large to show here');
});

test('a step that reads more than fits fails with the cause', async () => {
  const { run } = await start((n) => ({ n, text: TEXT }));
  const { failure } = await run(read({ each: '[1..70]' }), read({ id: 't', input: { n: '{% $count($steps.s) %}' } }));
  expect(failure.message).toMatch(/step t: .*134 MB, which is too large .* 128 MB of memory/);
});

test('a reply that would fill the heap fails its job, and the next job runs', async () => {
  const { run } = await start((n) => (n === 1 ? Array(5_000_000).fill({}) : { n }));
  expect((await run(read({}))).failure.message).toMatch(/too large .* 128 MB of memory/);
  expect((await run(read({}))).status).toBe('succeeded');
});

test('a job whose ledger outgrows the heap fails by itself, and goes on with more memory', async () => {
  const { run, cwd, child, done } = await start(() => ({}));
  const { id, failure } = await run(read({ each: '[1..115]', input: { n: TEXT.slice(0, 500_000) } }));
  expect(failure.message).toMatch(/the job has grown too large/);
  child.kill('SIGKILL');
  await done;
  const again = await startServer({ cwd, nodeFlags });
  expect((await again.api(`/jobs/${id}`)).json.status).toBe('failed');
  again.child.kill('SIGKILL');
  await again.done;
  expect((await byway(['retry', id], { cwd })).code).toBe(0);
});
