// A mended file that is run as a new job holds rows that were sent already. Where the step has no `key` to tell, equal
// writes do. Where it has one, a spreadsheet may have respelled it.
import { hashOf, type Json } from '../../base/json.js';
import { memoize } from '../../base/memoize.js';
import { phraseKey } from '../../language/phrase.js';
import type { Contract } from '../ledger/contract.js';
import type { WriteIdentity } from '../ledger/events.js';
import { type JobState, recordKey, splitId } from '../ledger/state.js';
import { identifyItems } from '../ledger/step-keys.js';
import type { Entries, EntryId, EntryReader } from './entries.js';
import { EQUAL_WRITES_KEPT_MS } from './equal-writes.js';
import { loosenKey } from './own-keys.js';
import { hashWrite, type WriteChange } from './sent-write.js';

/** By job: how many such writes it has made, or may have, and the time and the `key` of the last. */
type Senders = Record<string, { count: number; at: number; key?: string }>;

interface Item {
  contract: Contract;
  identity: WriteIdentity;
}

/** The same for writes that are equal, or whose keys are alike. */
export const hashAlike = ({ contract, identity }: Item): string =>
  contract.key === undefined
    ? hashWrite(contract, identity)
    : hashOf([contract.account, phraseKey(contract.do), { key: loosenKey(contract.key) }]);

const sendersEntry = (item: Item): EntryId<Senders> => ({ group: `batch-write#${hashAlike(item)}`, name: 'jobs' });

const listRecent = (senders: Senders = {}, now: number) =>
  Object.entries(senders).filter(([, { count, at }]) => count > 0 && now - at < EQUAL_WRITES_KEPT_MS);

const collectIdentities = memoize((items: Json[]) => new Set(identifyItems(items)));

/** Whoever said that a job is new work did not speak of the rows that a mend has brought since. */
function isNewWork({ created, newWork, each }: JobState, name: string, index: number): boolean {
  if (!newWork) return !created.checksRepeats;
  const covered = newWork[recordKey(name)];
  return !!covered && !!each && collectIdentities(covered).has(identifyItems(each.items)[index] ?? '');
}

/** Another job with input files that made a write like this item's, or may have. The very same `key` has its own rules. */
export async function findBatchRepeat(state: JobState, entries: EntryReader, id: string, item: Item) {
  const { name, index } = splitId(id);
  if (index === undefined || isNewWork(state, name, index)) return undefined;
  const [job, sent] =
    listRecent(await entries.get(sendersEntry(item)), state.updatedAt).find(
      ([other, { key }]) => other !== state.created.id && (key === undefined || key !== item.contract.key),
    ) ?? [];
  if (job === undefined) return undefined;
  const what = sent?.key === undefined ? 'an equal write' : `a write with the key ${JSON.stringify(sent.key)}`;
  return { job, what };
}

export async function trackBatchWrite(entries: Entries, state: JobState, { write, before, after }: WriteChange) {
  if (!state.created.inputs || (before && after)) return;
  const at = state.updatedAt;
  const senders: Senders = Object.fromEntries(listRecent(await entries.get(sendersEntry(write)), at));
  const count = Math.max(0, (senders[write.job]?.count ?? 0) + (after ? 1 : -1));
  entries.set(
    sendersEntry(write),
    { ...senders, [write.job]: { count, at, key: write.contract.key } },
    at + EQUAL_WRITES_KEPT_MS,
  );
}
