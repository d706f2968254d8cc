// A lock for all functions and tasks of a deployment: an entry of the store that says until when it is taken.
import { setTimeout as sleep } from 'node:timers/promises';
import { STORED_FORMAT } from '../../engine/commits.js';
import type { Store } from '../../engine/ports.js';
import type { Lock } from '../../system/secrets-manager.js';

const GROUP = 'secret-locks';
/** Longer than a holder may take to renew a token and store it. Others wait this long only for a holder that died. */
const LEASE_MS = 90_000;
const LOOK_EVERY_MS = 250;

export function createLock(store: Pick<Store, 'entry' | 'putEntries'>): Lock {
  const put = (name: string, version: number, until: number) =>
    store.putEntries([{ group: GROUP, name, version, text: JSON.stringify({ format: STORED_FORMAT, value: until }) }]);
  return async (name, signal) => {
    for (;;) {
      const entry = await store.entry(GROUP, name);
      const version = (entry?.version ?? 0) + 1;
      const isFree = entry === undefined || JSON.parse(entry.text).value <= Date.now();
      // A release that fails costs only the wait for the lease to end.
      if (isFree && (await put(name, version, Date.now() + LEASE_MS)))
        return () => put(name, version + 1, 0).catch(() => false);
      await sleep(LOOK_EVERY_MS, undefined, { signal });
    }
  };
}
