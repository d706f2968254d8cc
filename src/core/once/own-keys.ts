// A write with a `key` is made once in the store, by whichever job sends it first.

import { hashOf } from '../../base/json.js';
import { phraseKey } from '../../language/phrase.js';
import type { Contract } from '../ledger/contract.js';
import type { AlreadyDone } from '../ledger/events.js';
import type { Entries, EntryId, EntryReader } from './entries.js';
import { getInputHash, type WriteChange } from './sent-write.js';

interface KeyHolder {
  job: string;
  key: string;
  hosts: string[];
  input: string;
  busyUntil: number;
  done?: AlreadyDone;
}

export interface OwnKey {
  /** The last generation of the key that was used, and the job that used it. Freeing a key starts a new generation. */
  generation: number;
  job: string;
  /** One for each set of hosts on which the write stands. A key that nobody holds is free. */
  holders: KeyHolder[];
}

type Keyed = Pick<Contract, 'do' | 'account' | 'key'>;

const ownKeyEntry = (write: Keyed): EntryId<OwnKey> => ({
  group: `step-key#${hashOf([phraseKey(write.do), write.account, write.key])}`,
  name: 'key',
});

export const readOwnKey = (entries: EntryReader, write: Keyed): Promise<OwnKey | undefined> =>
  entries.get(ownKeyEntry(write));

/** What is left of a key once a spreadsheet or a typist has had it: `007` and `7` are alike, as are `A-1` and `a - 1`. */
export const loosenKey = (key: string): string =>
  key
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s\p{Cf}]/gu, '')
    .replace(/\p{Pd}/gu, '-')
    .replace(/(?<!\d)0+(?=\d)/g, '');

export const nextGeneration = (known: OwnKey | undefined): number => (known ? known.generation + 1 : 0);

/** Adding a host to an account, or taking one away, must not free its keys. Pointing it elsewhere does. */
export function compareHosts(a: string[], b: string[]): 'same' | 'other' | 'unclear' {
  const shared = a.filter((host) => b.includes(host)).length;
  if (shared === Math.min(a.length, b.length)) return 'same';
  return shared === 0 ? 'other' : 'unclear';
}

export async function trackOwnKey(entries: Entries, { write, after }: WriteChange): Promise<void> {
  const { job, key, contract, identity, busyUntil, done } = write;
  const { generation, hosts = [] } = identity;
  if (generation === undefined) return;
  const known = await readOwnKey(entries, contract);
  // A tool's key is taken anew only once its session has forgotten those who held it.
  const isTakenAnew = contract.guarded && generation >= nextGeneration(known);
  const holders = (isTakenAnew ? [] : (known?.holders ?? [])).filter(
    (holder) => holder.job !== job || holder.key !== key,
  );
  if (after) holders.push({ job, key, hosts, input: getInputHash(identity), busyUntil, done });
  const last = known && known.generation >= generation ? known : { generation, job };
  entries.set(ownKeyEntry(contract), { ...last, holders });
}
