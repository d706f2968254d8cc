// A lock for all processes that share a store: an entry that says until when it is taken.
import { setTimeout as sleep } from 'node:timers/promises';
import { STORED_FORMAT } from '../engine/commits.js';
import type { EntryStore } from '../engine/entry-store.js';
import type { Lock } from './secrets-manager.js';

const GROUP = 'secret-locks';
const LOOK_EVERY_MS = 250;

/** `leaseMs` must be longer than a holder may take. Others wait that long only for a holder that died. */
export function createLock(store: EntryStore, leaseMs: number): Lock {
  const put = (name: string, version: number, until: number) =>
    store.putEntries([{ group: GROUP, name, version, text: JSON.stringify({ format: STORED_FORMAT, value: until }) }]);
  return async (name, signal) => {
    for (;;) {
      const entry = await store.entry(GROUP, name);
      const version = (entry?.version ?? 0) + 1;
      const isFree = entry === undefined || JSON.parse(entry.text).value <= Date.now();
      // A release that fails costs only the wait for the lease to end.
      if (isFree && (await put(name, version, Date.now() + leaseMs)))
        return () => put(name, version + 1, 0).catch(() => false);
      await sleep(LOOK_EVERY_MS, undefined, { signal });
    }
  };
}
