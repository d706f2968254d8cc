// An applied write can be taken over by another job, or undone by its own, and never both. Each is a claim on one
// entry, which is stored in the commit that takes the write or sends its undo.
import type { Entries, EntryId, EntryReader } from './entries.js';
import type { SentWrite, WriteChange } from './sent-write.js';

interface Claim {
  /** The first job that took the write for its own. */
  takenBy?: string;
  /** Its undo was sent. Until `busyUntil` its job may still find out whether that was applied. */
  undo?: { isDone: boolean; busyUntil: number };
}

/** A write is known by its job and its `$key`. */
type WriteId = Pick<SentWrite, 'job' | 'key'>;

/** A step of `taker` took another job's write for its own. */
export interface Taking {
  taken: WriteId;
  taker: string;
}

const claimEntry = ({ job, key }: WriteId): EntryId<Claim> => ({ group: `claim#${job}#${key}`, name: 'claim' });

export async function readClaim(entries: EntryReader, write: WriteId): Promise<Claim> {
  return (await entries.get(claimEntry(write))) ?? {};
}

export async function trackTaking(entries: Entries, { taken, taker }: Taking): Promise<void> {
  const claim = await readClaim(entries, taken);
  if (claim.takenBy === undefined) entries.set(claimEntry(taken), { ...claim, takenBy: taker });
}

export async function trackUndo(entries: Entries, { write: { undoes }, after }: WriteChange): Promise<void> {
  if (!undoes) return;
  const undo = after && { isDone: after.done !== undefined, busyUntil: after.busyUntil };
  entries.set(claimEntry(undoes), { ...(await readClaim(entries, undoes)), undo });
}
