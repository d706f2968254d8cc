// How long a step waits before it repeats what has failed, and which failures use up its attempts.
import type { Verdict } from '../ledger/events.js';
import type { Attempt, AttemptHistory } from '../ledger/state.js';
import { joinTakeovers } from '../ledger/takeovers.js';
import { skipOldPolls } from './polls.js';

/** With these, six attempts span about half a minute, and twenty about a quarter of an hour. */
const FIRST_MS = 200;
const GROWTH = 3.2;
const LONGEST_MS = 60_000;
/** A provider that names a later time is asked again after this long. An hourly quota still fits. */
export const LONGEST_RETRY_AFTER_MS = 3600_000;
/** Past this many, an interruption counts as a failure, so that an attempt which kills its driver is not endless. */
const FREE_INTERRUPTIONS = 5;

/** The jitter comes from the step's key, so that every driver finds the same time and no two items do. */
export function backoffMs(key: string, repeats: number): number {
  const digit = (repeats * 2) % 16;
  const jitter = 0.9 + Number.parseInt(key.slice(digit, digit + 2), 16) / 1024;
  return Math.ceil(Math.min(LONGEST_MS, FIRST_MS * GROWTH ** (repeats - 1)) * jitter);
}

/** The provider said to slow down, or that the result will be ready at a time that it named. */
export function wasToldToWait(
  said: Pick<Verdict, 'retryAt'> & { slowDown?: boolean; notReady?: boolean } = {},
): boolean {
  return said.slowDown === true || (said.notReady === true && said.retryAt !== undefined);
}

/** The attempts since the last `retry`, without old polls and the first few that Byway itself interrupted. */
export function listCountedAttempts(history: AttemptHistory): Attempt[] {
  let interruptions = 0;
  return joinTakeovers(skipOldPolls(history)).filter(
    ({ verdict }) => !verdict?.interrupted || ++interruptions > FREE_INTERRUPTIONS,
  );
}

/** Those that use up the step's `attempts`. A poll's failures count only in a row. */
export function listUsedAttempts(history: AttemptHistory): Attempt[] {
  const counted = listCountedAttempts(history);
  const sincePoll = counted.slice(counted.findLastIndex(({ verdict }) => verdict?.pending) + 1);
  return sincePoll.filter(({ retryAllowed, verdict }) => !retryAllowed && !wasToldToWait(verdict));
}

/** When the provider allowed the route to be used again, unless the route was edited since. */
export function findRetryTime({ verdict, endedAt = 0 }: Attempt, routeHash: string): number {
  if (verdict?.retryAt === undefined || (verdict.routeHash ?? routeHash) !== routeHash) return 0;
  return Math.min(verdict.retryAt, endedAt + LONGEST_RETRY_AFTER_MS);
}
