import { serve } from '../harness/byway.mjs';
import { atMost, below, inTurns, pick, pooled, timed } from '../harness/measure.mjs';
import { scratch, start } from '../harness/processes.mjs';

const PER_SECOND = 10;

function files(url) {
  const route = { id: 'api', does: 'create order', account: 'shop', effect: 'write', priceUsd: 0 };
  const step = {
    id: 'order',
    do: 'create order',
    effect: 'write',
    input: { n: '{% $params.n %}' },
    output: { id: 'integer' },
  };
  return {
    'byway.yaml': {
      accounts: { shop: {} },
      routes: [{ ...route, input: { n: 'integer' }, http: { method: 'POST', url } }],
    },
    'jobs/job.json': { params: { n: null }, steps: [step] },
  };
}

export async function measure({ quick }) {
  const [count, rounds] = quick ? [20, 1] : [500, 3];
  const provider = start('bench/harness/limited.mjs');
  const url = await provider.call('listen');

  const runWith = (headers) => async () => {
    await provider.call('reset', PER_SECOND, headers);
    const dir = scratch(files(url));
    const servers = [await serve(dir, { flags: [] }), await serve(dir, { flags: [] })];
    const ms = await timed(async () => {
      await pooled(count, 50, (n) => servers[n % 2].api('/jobs', { job: 'job', params: { n } }));
      await servers[0].idle(100);
    });
    const succeeded = (await servers[0].api(`/jobs?status=succeeded&limit=${count}`)).length;
    await Promise.all(servers.map(({ stop }) => stop()));
    const { made, distinct, refused } = await provider.call('tally');
    if (made !== distinct) throw new Error('a write was made twice');
    return {
      seconds: ms / 1000,
      refused: (100 * refused) / (made + refused),
      undone: count - Math.min(succeeded, made),
    };
  };
  const samples = await inTurns(
    { 'With Retry-After': runWith({ 'retry-after': '1' }), 'A bare 429': runWith({}) },
    { rounds, warmUps: 0 },
  );
  const least = count / PER_SECOND;
  return {
    title: `${count} writes against a limit of ${PER_SECOND} a second`,
    method: `Jobs of one write each are sent at once to two \`byway serve\` processes on one new store, with their
      default settings, in ${rounds} rounds. The catalog states no \`rate\`. The provider counts in whole seconds, and its
      \`Retry-After\` is always 1.`,
    columns: { Seconds: pick(samples, 'seconds'), 'Requests refused, %': pick(samples, 'refused') },
    goals: Object.entries(samples).flatMap(([name, runs]) => [
      atMost(
        `${name}: jobs that did not succeed, in all rounds`,
        [runs.reduce((sum, { undone }) => sum + undone, 0)],
        0,
        '',
      ),
      below(
        `${name}: requests refused`,
        runs.map(({ refused }) => refused),
        15,
        '%',
      ),
      atMost(
        `${name}: time, over the ${least} s that the limit allows`,
        runs.map(({ seconds }) => seconds / least),
        1.3,
      ),
    ]),
  };
}
