import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import * as z from 'zod';
import { answer, cancel, list, resume, retry, run, show } from '../../src/library/index.js';
import { startServer, TOKEN } from '../support/byway-server.js';
import { folder } from '../support/folder.js';

const echo = { id: 'echo', does: 'echo text', effect: 'read', priceUsd: 0, input: { text: 'string' } };
const step = { id: 'echo', do: 'echo text', input: { text: '{% $params.text %}' } };
const greet = { params: { text: null }, steps: [{ ...step, checks: ["$output = 'hello'"], output: 'string' }] };
const project = () =>
  folder({
    'byway.yaml': { routes: [{ ...echo, cli: { command: ['printf', '%s', '{text}'] } }] },
    'jobs/greet.yaml': greet,
  });

test('with `url`, every call is done by the server', async () => {
  const cwd = project();
  const { url } = await startServer({ cwd });
  vi.stubEnv('BYWAY_TOKEN', TOKEN);
  onTestFinished(() => void vi.unstubAllEnvs());
  const params = { text: 'hello' };

  const events: string[] = [];
  const named = await run('greet', { url, params, key: 'one', onEvent: ({ type }) => events.push(type) });
  expect(named).toMatchObject({ status: 'succeeded', output: 'hello' });
  expect(events.at(-1)).toBe('job.ended');
  expect((await run(join(cwd, 'jobs/greet.yaml'), { url, params, key: 'one' })).id).toBe(named.id);
  expect(await resume(named.id, { url })).toEqual(await show(named.id, { url }));

  const failed = await run('greet', { url, params: { text: 'bye' } });
  expect((await retry(failed.id, { url })).status).toBe('failed');
  expect(await retry(failed.id, { url, params })).toMatchObject({ status: 'succeeded', output: 'hello' });

  const asking = { params, steps: [{ ...step, approve: true, output: z.string() }] };
  const [first, second] = [await run(asking, { url }), await run(asking, { url })];
  expect((await list({ url, status: 'waiting' })).map(({ id }) => id)).toEqual([second.id, first.id]);
  expect(await answer(first.id, 'approve', { url })).toMatchObject({ status: 'succeeded', output: 'hello' });
  expect((await cancel(second.id, { url })).status).toBe('cancelled');
  expect(await list({ url })).toHaveLength(4);
  expect(await list({ url, limit: 3 })).toHaveLength(3);
  await expect(show('nothing', { url })).rejects.toMatchObject({ code: 'not_found' });

  vi.stubEnv('BYWAY_TOKEN', 'another-token');
  await expect(list({ url })).rejects.toMatchObject({ code: 'forbidden' });
});

test('`show` and `list` read the store of a catalog, and `run` takes a name there too', async () => {
  const catalog = join(project(), 'byway.yaml');
  const receipt = await run('greet', { catalog, params: { text: 'hello' } });
  expect(await show(receipt.id, { catalog })).toEqual(receipt);
  expect(await list({ catalog, name: 'greet' })).toMatchObject([{ id: receipt.id, status: 'succeeded' }]);
  expect(await list({ catalog, status: 'failed' })).toEqual([]);
  await expect(list({ catalog, limit: 0 })).rejects.toThrow('limit: expected a whole number above 0');
});

test('a `url` that is empty, or comes with a `home`, is refused and nothing runs here', async () => {
  const home = join(folder(), 'home');
  await expect(run(greet, { url: '' })).rejects.toThrow(/^url: expected an address/);
  await expect(run(greet, { url: '', home })).rejects.toThrow('leave out `home`');
  expect(existsSync(home)).toBe(false);
});
