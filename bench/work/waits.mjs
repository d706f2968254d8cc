import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { openEmbedded } from '../../src/runners/local/embedded.ts';
import { itemRoute, itemStep, serve } from '../harness/byway.mjs';
import { ask } from '../harness/http.mjs';
import { atMost, below, pick, pooled, range } from '../harness/measure.mjs';
import { scratch, until } from '../harness/processes.mjs';

/** Linux counts a process's time in hundredths of a second. */
const MS_PER_TICK = 10;
const KINDS = ['timer', 'signal', 'timer', 'callback'];
const FLAGS = ['--concurrency', '50', '--callback-port', '0'];

function readCpuMs(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ');
  return (Number(fields[11]) + Number(fields[12])) * MS_PER_TICK;
}

const readMegabytes = (pid, field) =>
  Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;

async function watch({ pid }, work) {
  const [began, cpuMs] = [performance.now(), readCpuMs(pid)];
  await work();
  const cpu = (100 * (readCpuMs(pid) - cpuMs)) / (performance.now() - began);
  return [{ cpu, resident: readMegabytes(pid, 'VmRSS'), peak: readMegabytes(pid, 'VmHWM') }];
}

/** Notes when the step behind each job's wait asks for its item, and the path of each callback that is handed out. */
async function listen(wokeAt, callbacks) {
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://127.0.0.1');
    const n = Number(pathname.slice(1));
    if (searchParams.has('notify')) callbacks.set(n, new URL(searchParams.get('notify')).pathname);
    else if (!wokeAt.has(n)) wokeAt.set(n, Date.now());
    response.setHeader('content-type', 'application/json').end(JSON.stringify({ n, name: 'item' }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}

function filesFor(url) {
  const next = itemStep(0, { input: { n: '{% $params.n %}' } });
  const job = (wait, ...before) => ({ params: { n: 0, due: '' }, steps: [...before, { id: 'pause', wait }, next] });
  const signal = { signal: 'go', maxSeconds: 172_800 };
  const subscribe = { id: 'subscribe', do: 'subscribe', input: { ...next.input, notify: "{% $callback('go') %}" } };
  const subscriptions = itemRoute(url, { id: 'hooks', does: 'subscribe', input: { n: 'integer', notify: 'string' } });
  return {
    'byway.yaml': { publicUrl: 'https://hooks.example', routes: [itemRoute(url), subscriptions] },
    'jobs/timer.json': job({ until: '{% $params.due %}' }),
    'jobs/signal.json': job(signal),
    'jobs/callback.json': job(signal, subscribe),
  };
}

export async function measure({ quick }) {
  const [count, leadMs, restMs, spreadMs] = quick ? [100, 12_000, 1000, 3000] : [10_000, 150_000, 15_000, 600_000];
  const [wokeAt, callbacks] = [new Map(), new Map()];
  const dir = scratch(filesFor(await listen(wokeAt, callbacks)));
  let byway = await serve(dir, { flags: FLAGS });
  const firstDue = Date.now() + leadMs;
  const dueAt = range(count).map((n) => firstDue + Math.round((n * spreadMs) / count));
  const kindOf = (n) => KINDS[n % KINDS.length];
  const ids = [];
  await pooled(count, 50, async (n) => {
    ids[n] = (await byway.api('/jobs', { job: kindOf(n), params: { n, due: new Date(dueAt[n]).toISOString() } })).id;
  });
  // The server is not asked, as listing 10,000 jobs twice a second would count towards its memory.
  const store = await openEmbedded({ home: join(dir, '.byway') });
  const allWait = async () => (await store.list({ limit: count })).jobs.every(({ awaiting }) => awaiting);
  await until(allWait, 'every job to wait', { everyMs: 500 });

  const rest = async () => {
    await sleep(restMs);
    return watch(byway, () => sleep(restMs));
  };
  const samples = { 'All wait': await rest() };
  await byway.stop();
  byway = await serve(dir, { flags: FLAGS });
  samples['All wait, after a restart'] = await rest();
  if (Date.now() > firstDue) throw new Error('the first job fell due before all were waiting');

  await sleep(firstDue - Date.now());
  const waking = await watch(byway, async () => {
    for (const n of range(count).filter((one) => kindOf(one) !== 'timer')) {
      await sleep(Math.max(0, dueAt[n] - Date.now()));
      dueAt[n] = Date.now();
      if (kindOf(n) === 'signal') await byway.api(`/jobs/${ids[n]}/signals/go`, {});
      else await ask(byway.callbackUrl + callbacks.get(n), { body: {} });
    }
    await until(() => wokeAt.size === count, 'every job to wake');
  });
  const lateness = (kind) => range(count).flatMap((n) => (kindOf(n) === kind ? wokeAt.get(n) - dueAt[n] : []));
  const [timers, signals, calledBack] = ['timer', 'signal', 'callback'].map(lateness);
  const atRest = Object.values(samples).flat();
  const all = { ...samples, 'While they wake': waking };
  return {
    title: `${count.toLocaleString('en')} jobs that wait`,
    method: `Half wait for a time, a quarter for a signal and a quarter for a callback, under \`byway serve\`, which is restarted once they all wait. They then
      fall due evenly over ${spreadMs / 1000} s, and the signals and callbacks come by HTTP. A job has woken when the request of its
      next step arrives. Memory is read as it is, with no collection. The peak before the restart is that of taking the jobs in.`,
    columns: { 'CPU %': pick(all, 'cpu'), 'Resident MB': pick(all, 'resident'), 'Peak MB': pick(all, 'peak') },
    goals: [
      atMost('Idle: the share of one core', [Math.max(...atRest.map(({ cpu }) => cpu))], 1, ' %'),
      below(
        'Peak memory, from intake to the last wake',
        [Math.max(...[...atRest, ...waking].map(({ peak }) => peak))],
        200,
        ' MB',
      ),
      atMost('The latest timer', [Math.max(...timers)], 1000, ' ms'),
      atMost('The latest signal', [Math.max(...signals)], 1000, ' ms'),
      atMost('The latest callback', [Math.max(...calledBack)], 1000, ' ms'),
      atMost('Jobs that woke early', [[...timers, ...signals, ...calledBack].filter((ms) => ms < 0).length], 0, ''),
    ],
  };
}
