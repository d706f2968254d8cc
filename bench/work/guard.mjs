import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { session } from '../../dist/index.js';
import { atMost, inTurns, range, ratios, timed } from '../harness/measure.mjs';
import { scratch } from '../harness/processes.mjs';
import * as floor from '../peers/floor.mjs';

/** A session with one write, which does nothing, so that all of a call's time is what the guard adds. */
async function openSession(home, key) {
  const work = await session({ home, key });
  let [asked, made] = [0, 0];
  const { refund } = work.guard({ refund: async ({ order }) => ({ id: `r${++made}`, order }) });
  return {
    /** The time of one of so many calls, each a different write. */
    async call(count) {
      const ms = await timed(async () => {
        for (const _ of range(count)) {
          await refund({ order: `o${++asked}`, cents: 1900 });
          // In the first turn the session notes that the result was delivered, and in the second the store commits that.
          await nextTurn();
          await nextTurn();
        }
      });
      if (made !== asked) throw new Error(`${asked} writes were asked for, and ${made} were made`);
      return ms / count;
    },
    close: () => work.close(),
  };
}

export async function measure({ quick }) {
  const [count, rounds, warmUps, early, late] = quick ? [20, 3, 3, 20, 200] : [100, 15, 10, 100, 10_000];
  const dir = scratch();
  floor.open(dir);

  /** Times the calls around the `early`th of a new session, in a new store. */
  async function callEarly(round) {
    const young = await openSession(join(dir, `young-${round}`), 'young');
    await young.call(Math.ceil(early - count / 2));
    return young.call(count).finally(young.close);
  }
  const old = await openSession(join(dir, 'old'), 'old');
  await old.call(late - warmUps * count);

  const [EARLY, LATE] = [early, late].map((n) => `Byway, at a session's ${n.toLocaleString('en')}th call`);
  const all = {
    Floor: async () => (await floor.commits(2 * count)) / count,
    [EARLY]: callEarly,
    [LATE]: () => old.call(count),
  };
  const ms = await inTurns(all, { rounds, warmUps }).finally(old.close);
  return {
    title: 'A guarded write',
    method: `The tool does nothing, so the time is what \`guard\` adds. ${rounds} rounds of ${count} different writes, after
      ${warmUps} to warm up. The program yields between calls, as one that does other work would, so the time
      includes the third commit, which notes that a result was delivered. The floor is two flushed SQLite commits. Each early round has a new session and store; the late
      rounds go on in one session from its ${late.toLocaleString('en')}th call. A tenth is allowed for noise.`,
    columns: { 'ms a call': ms },
    goals: [
      atMost("The floor's time", ratios(ms[EARLY], ms.Floor), 3),
      atMost("A late call's time over an early one's", ratios(ms[LATE], ms[EARLY]), 1.1),
    ],
  };
}
