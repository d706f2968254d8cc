// Leaves a step's earlier polls out of what routing looks at, so that a late poll costs what an early one does.
import type { Attempt, AttemptHistory } from '../ledger/state.js';

/** A shorter history is not worth remembering. */
const FEW_ATTEMPTS = 20;

interface Condensed {
  from: number;
  /** The index of the first attempt that has not been looked at. */
  next: number;
  kept: Attempt[];
}

const known = new WeakMap<Attempt[], Condensed>();
const isPoll = ({ verdict }: Attempt): boolean => verdict?.pending === true;

/** Of three polls on one route, the middle one and the failures after it tell nothing that the others do not. */
function dropMiddlePoll(kept: Attempt[], latest: Attempt): void {
  const middle = kept.findLastIndex(isPoll);
  const first = kept.slice(0, Math.max(0, middle)).findLastIndex(isPoll);
  const isAlike = ({ route, learned, trial, retryAllowed }: Attempt): boolean =>
    route === latest.route && learned === latest.learned && trial === latest.trial && !retryAllowed;
  if (first < 0 || !kept.slice(first).every(isAlike)) return;
  // A takeover is counted together with the attempts that it goes on from.
  const startOf = (end: number): number => kept.findLastIndex(({ takesOver }, index) => index <= end && !takesOver);
  const end = latest.takesOver ? startOf(kept.length - 1) : kept.length;
  kept.splice(startOf(middle), end - startOf(middle));
}

/** The attempts since the last `retry`, without the polls that later ones have superseded. */
export function skipOldPolls({ attempts, firstAttemptSinceRetry: from }: AttemptHistory): Attempt[] {
  if (attempts.length - from < FEW_ATTEMPTS) return attempts.slice(from);
  let condensed = known.get(attempts);
  if (condensed?.from !== from) {
    condensed = { from, next: from, kept: [] };
    known.set(attempts, condensed);
  }
  // The last attempt may still change.
  for (const attempt of attempts.slice(condensed.next, -1)) {
    if (isPoll(attempt)) dropMiddlePoll(condensed.kept, attempt);
    condensed.kept.push(attempt);
  }
  condensed.next = attempts.length - 1;
  return [...condensed.kept, ...attempts.slice(-1)];
}
