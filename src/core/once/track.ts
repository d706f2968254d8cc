// Keeps the store's entries in step with what a job's events do to its writes.
import type { JobEvent } from '../ledger/events.js';
import { apply } from '../ledger/fold.js';
import { mayHaveWritten } from '../ledger/results.js';
import { findEventStep, getStep, type JobState } from '../ledger/state.js';
import type { Entries } from './entries.js';
import { trackSend } from './equal-writes.js';
import { trackOwnKey } from './own-keys.js';
import { findSentWrite, listChanges, type WriteChange } from './sent-write.js';
import { findCappingSession, readSession, trackInSession } from './sessions.js';
import { trackForSiblings } from './sibling-jobs.js';

/** Folds the event, and gives what it did to the job's writes. */
export function applyAndCompare(state: JobState, event: JobEvent): WriteChange[] {
  const isAboutAll = event.type === 'job.ended' || event.type === 'job.retried';
  const underWay = isAboutAll ? [...state.fatal, ...state.active].map((id) => getStep(state, id)) : [];
  // When a job ends or is retried, only a write that a person declared not applied needs its entries changed. For the
  // others `busyUntil` runs out by itself, and a commit has room for only a few entries.
  const steps = isAboutAll
    ? underWay.filter((step) => !mayHaveWritten(step))
    : [findEventStep(state, event) ?? []].flat();
  const before = steps.map((step) => findSentWrite(state, step));
  apply(state, event);
  return steps.flatMap((step, index) => listChanges(before[index], findSentWrite(state, step)));
}

export async function trackWrite(entries: Entries, state: JobState, change: WriteChange): Promise<void> {
  // A failed read makes the caller run this function again. The session is read first, so no count is changed twice.
  const { session } = state.created;
  const sessions = session ? [session, findCappingSession(session, change.write.contract.do) ?? []].flat() : [];
  for (const one of sessions) await readSession(entries, one, state.updatedAt);
  trackSend(entries, change, state.updatedAt);
  await trackOwnKey(entries, change);
  await trackForSiblings(entries, state, change);
  await trackInSession(entries, state, change);
}
