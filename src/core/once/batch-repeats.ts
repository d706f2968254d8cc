// A mended file that is run as a new job holds rows that were sent already. Where the step has no `key` to tell, equal
// writes do.
import type { Contract } from '../ledger/contract.js';
import type { WriteIdentity } from '../ledger/events.js';
import { type JobState, splitId } from '../ledger/state.js';
import type { Entries, EntryId, EntryReader } from './entries.js';
import { EQUAL_WRITES_KEPT_MS } from './equal-writes.js';
import { hashWrite, type WriteChange } from './sent-write.js';

/** By job: how many such writes it has made, or may have, and when it made the last. */
type Senders = Record<string, { count: number; at: number }>;

interface Item {
  contract: Contract;
  identity: WriteIdentity;
}

const sendersEntry = ({ contract, identity }: Item): EntryId<Senders> => ({
  group: `batch-write#${hashWrite(contract, identity)}`,
  name: 'jobs',
});

const listRecent = (senders: Senders = {}, now: number) =>
  Object.entries(senders).filter(([, { count, at }]) => count > 0 && now - at < EQUAL_WRITES_KEPT_MS);

/** Another job with input files that made a write equal to this item's, or may have. */
export async function findBatchRepeat(state: JobState, entries: EntryReader, id: string, item: Item) {
  const { created, updatedAt } = state;
  if (!created.checksRepeats || item.contract.key !== undefined || splitId(id).index === undefined) return undefined;
  return listRecent(await entries.get(sendersEntry(item)), updatedAt).find(([job]) => job !== created.id)?.[0];
}

export async function trackBatchWrite(entries: Entries, state: JobState, { write, before, after }: WriteChange) {
  if (!state.created.inputs || write.contract.key !== undefined || (before && after)) return;
  const at = state.updatedAt;
  const senders: Senders = Object.fromEntries(listRecent(await entries.get(sendersEntry(write)), at));
  const count = Math.max(0, (senders[write.job]?.count ?? 0) + (after ? 1 : -1));
  entries.set(sendersEntry(write), { ...senders, [write.job]: { count, at } }, at + EQUAL_WRITES_KEPT_MS);
}
