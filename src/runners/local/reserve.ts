// To delete from SQLite takes room. A store keeps some in a file, which `prune` gives up when it begins.
import { existsSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const RESERVE_BYTES = 4 * 1024 * 1024;
/** On a disk with less, the room is worth more to the jobs. */
const LEAST_FREE_BYTES = 3 * RESERVE_BYTES;

const reservePath = (home: string): string => join(home, 'reserve');

export function keepReserve(home: string): void {
  if (existsSync(reservePath(home))) return;
  try {
    const { bavail, bsize } = statfsSync(home);
    if (bavail * bsize >= LEAST_FREE_BYTES) writeFileSync(reservePath(home), Buffer.alloc(RESERVE_BYTES));
  } catch {
    // The job that is being stored does not need it.
  }
}

export function releaseReserve(home: string): void {
  try {
    rmSync(reservePath(home), { force: true });
  } catch {
    // Opening the store says better why it cannot be changed.
  }
}
