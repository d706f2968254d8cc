// The rules of pacing alone, in virtual time, against limits of several shapes.
import { expect, test } from 'vitest';
import { admit, type Claim, noteAccepted, noteRefused, renewPace } from '../../src/core/routing/pace.js';
import { Random } from '../simulator/random.js';

const route = { id: 'a', hash: 'h' };
const START = 1e12;
const LATENCY_MS = 30;

function fixedWindow(count: number, ms: number) {
  let [window, used] = [0, 0];
  return (at: number) => {
    if (Math.floor(at / ms) !== window) [window, used] = [Math.floor(at / ms), 0];
    return ++used <= count;
  };
}

function tokenBucket(perSecond: number, size: number) {
  let [tokens, filledAt] = [size, START];
  return (at: number) => {
    [tokens, filledAt] = [Math.min(size, tokens + ((at - filledAt) * perSecond) / 1000), at];
    return tokens >= 1 && tokens-- > 0;
  };
}

/** So many requests arrive 2 ms apart, and each that is refused asks again. */
function play(seed: number, count: number, takes: (at: number) => boolean, rate?: Claim['rate']) {
  const random = new Random(seed);
  let pace = renewPace(undefined, START);
  const agenda: [number, (now: number) => void][] = [];
  const at = (time: number, action: (now: number) => void) =>
    void agenda.splice(agenda.findLastIndex(([later]) => later > time) + 1, 0, [time, action]);
  const seen = { refused: 0, asked: 0, seconds: 0 };
  const ask = (queuedAt?: number) => (now: number) => {
    const claim = { id: '', route, rate, timeoutMs: 30_000, isFollowUp: false, queuedAt };
    pace = renewPace(pace, now);
    seen.asked++;
    const admission = admit(pace, claim, now, random.between(0, 999) / 1000);
    if ('askAgainAt' in admission) return at(admission.askAgainAt, ask(queuedAt ?? now));
    at(admission.slotAt, (sentAt) => {
      if ((pace.learned?.refusedAt ?? 0) > now) return ask()(sentAt);
      const isTaken = takes(sentAt);
      at(sentAt + LATENCY_MS, (endedAt) => {
        seen.seconds = (endedAt - START) / 1000;
        if (isTaken) return noteAccepted(pace, claim, sentAt, sentAt > now);
        seen.refused++;
        noteRefused(pace, claim, sentAt, endedAt, 0);
        at(endedAt + 200, ask());
      });
    });
  };
  for (let index = 0; index < count; index++) at(START + seed * 97 + index * 2, ask());
  for (let next = agenda.pop(); next; next = agenda.pop()) next[1](next[0]);
  return seen;
}

const seeds = [1, 2, 3, 4, 5];

test.for([
  ['ten in each second', 10, 500, () => fixedWindow(10, 1000)],
  ['a bucket of 50 a second', 50, 1500, () => tokenBucket(50, 20)],
  ['two a second', 2, 300, () => fixedWindow(2, 1000)],
  ['one every 5 s', 0.2, 100, () => tokenBucket(0.2, 3)],
] as const)('a limit of %s is learned from refusals alone', ([, perSecond, count, limit]) => {
  for (const seed of seeds) {
    const { refused, seconds, asked } = play(seed, count, limit());
    expect(refused / count).toBeLessThan(perSecond < 1 ? 0.6 : 0.15);
    expect(seconds).toBeLessThan((1.4 * count) / perSecond + 5);
    expect(asked / count).toBeLessThan(10);
  }
});

test('a stated rate is kept with no refusal, and little of it goes unused', () => {
  for (const seed of seeds) {
    const { refused, seconds } = play(seed, 500, fixedWindow(10, 1000), { perSecond: 10 });
    expect([refused, seconds < 56]).toEqual([0, true]);
  }
});

test('a learned rate binds only the routes that were refused, and is forgotten', () => {
  const claim = { id: '', route, rate: undefined, timeoutMs: 1, isFollowUp: true };
  const pace = renewPace(undefined, START);
  noteRefused(pace, claim, START, START, 0);
  expect(admit(pace, claim, START, 0)).toEqual({ slotAt: START + 1000 });
  expect(admit(pace, { ...claim, route: { id: 'a', hash: 'edited' } }, START, 0)).toEqual({ slotAt: START });
  expect(renewPace(pace, START + 11 * 60_000).learned).toBeUndefined();
});

test('the attempt of a lost process stops counting at its deadline', () => {
  const claim = { id: 'lost', route, rate: { concurrent: 1 }, timeoutMs: 30_000, isFollowUp: false };
  const pace = renewPace(undefined, START);
  admit(pace, claim, START, 0);
  const askAt = (now: number) => admit(renewPace(pace, now), { ...claim, id: 'next' }, now, 0);
  expect([askAt(START + 29_000), askAt(START + 30_000)]).toMatchObject([
    { limit: '1 at a time' },
    { slotAt: START + 30_000 },
  ]);
});
