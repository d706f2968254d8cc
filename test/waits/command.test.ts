import { expect, test, vi } from 'vitest';
import { openEmbedded } from '../../src/runners/local/embedded.js';
import { startServer } from '../support/byway-server.js';
import { byway } from '../support/command.js';
import { folder } from '../support/folder.js';
import { delivery, notify, startMail } from './support.js';

async function openProject() {
  const { route, mails } = await startMail();
  const cwd = folder({
    'byway.yaml': { routes: [route] },
    'jobs/order.yaml': { steps: [{ id: 'pause', wait: { seconds: 0.6 } }, delivery, notify] },
  });
  return { cwd, mails };
}

test('run sleeps through a timer and exits 3 at a signal, and a later serve takes one from another process', async () => {
  const { cwd, mails } = await openProject();
  const { code, stdout, stderr } = await byway(['run', 'order', '--key', '1041'], { cwd });
  expect(code).toBe(3);
  expect(stderr).toContain('pause: waiting 600 ms');
  expect(stdout).toMatch(/Waiting for a signal.*\n.*delivery: waiting for the signal "delivered", until/);

  const server = await startServer({ cwd });
  const other = await openEmbedded({ home: `${cwd}/.byway` });
  const signal = { name: 'delivered', data: { state: 'delivered' }, by: 'carrier' };
  const { receipt } = await other.signal({ named: 'order', key: '1041' }, signal);
  await other.close();
  expect((await server.settled(receipt.id)).status).toBe('succeeded');
  expect(mails()).toHaveLength(1);
});

test('serve wakes a job for its timer, its maxSeconds and its askSeconds', async () => {
  const { cwd } = await openProject();
  const server = await startServer({ cwd });
  const steps = [
    { ...delivery, wait: { signal: 'delivered', maxSeconds: 0.5 }, onFailure: 'continue' },
    { ...notify, approve: true, askSeconds: 0.5 },
  ];
  const { id } = (await server.api('/jobs', { job: { steps } })).json;
  expect((await server.remote(['run', 'order'], cwd)).code).toBe(3);
  await vi.waitFor(async () => expect((await server.api(`/jobs/${id}`)).json.failure?.class).toBe('approval'), 20_000);
});
