// Two jobs can be one piece of work: named jobs that share a key, or runs of one job that were unfinished together.
// Neither repeats a write of the other unasked.
import { hashOf, own } from '../../base/json.js';
import type { JobState } from '../ledger/state.js';
import type { Entries, EntryId, EntryReader } from './entries.js';
import { EQUAL_WRITES_KEPT_MS } from './equal-writes.js';
import { hashWrite, type WriteChange, type WriteStep } from './sent-write.js';

/** By job: how many such writes it has made, or may have, and a run's `order`. */
type WriteCountsByJob = Record<string, { count: number; order?: number }>;

/** Where a job notes a write, and looks for those of its siblings. */
function listSiblingEntries({ created: { key, run } }: JobState, equality: string): EntryId<WriteCountsByJob>[] {
  const under = (...scope: string[]): EntryId<WriteCountsByJob> => ({
    group: `makers#${hashOf([scope, equality])}`,
    name: 'jobs',
  });
  if (key !== undefined) return [under('key', key)];
  // Rule: runs of one job that were unfinished together are siblings.
  if (run) return run.overlapGroups.map((group) => under('run', group));
  return [];
}

/** A run that had ended before this one began is earlier work, and no sibling. */
function isSibling({ created: { id, run } }: JobState, job: string, order = 0): boolean {
  return job !== id && (!run || run.concurrentRuns.includes(job) || order > run.order);
}

/** A sibling that made an equal write, or may have. */
export async function findSiblingWrite(
  state: JobState,
  entries: EntryReader,
  step: WriteStep,
): Promise<string | undefined> {
  const equality = hashWrite(step.contract, step.write);
  for (const id of listSiblingEntries(state, equality)) {
    const counts = Object.entries((await entries.get(id)) ?? {});
    const found = counts.find(([job, { count, order }]) => count > 0 && isSibling(state, job, order));
    if (found) return found[0];
  }
  return own(state.created.writesUnderKey, equality);
}

export async function trackForSiblings(
  entries: Entries,
  state: JobState,
  { write, before, after }: WriteChange,
): Promise<void> {
  if (before && after) return;
  const { contract, identity, job } = write;
  const expires = state.created.run && state.updatedAt + EQUAL_WRITES_KEPT_MS;
  for (const id of listSiblingEntries(state, hashWrite(contract, identity))) {
    const counts = await entries.get(id);
    const count = Math.max(0, (counts?.[job]?.count ?? 0) + (after ? 1 : -1));
    entries.set(id, { ...counts, [job]: { count, order: state.created.run?.order } }, expires);
  }
}
