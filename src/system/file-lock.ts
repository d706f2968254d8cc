// A lock for the processes of one machine. It is SQLite's, so the system gives it up when its holder dies.
import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'libsql';

const LOOK_EVERY_MS = 25;

/** Waits for the lock, and gives the function that releases it. The file stays, and is empty. */
export async function lockFile(path: string, signal: AbortSignal): Promise<() => void> {
  const db = new Database(path);
  try {
    while (!tryToLock(db)) await sleep(LOOK_EVERY_MS, undefined, { signal });
  } catch (error) {
    db.close();
    throw error;
  }
  return () => {
    db.exec('ROLLBACK');
    db.close();
  };
}

function tryToLock(db: Database.Database): boolean {
  try {
    // A file that can only be read gives no lock and no error, until something is written to it.
    db.exec('PRAGMA busy_timeout = 0; PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE; PRAGMA user_version = 1');
    return true;
  } catch (error) {
    if ((error as { code?: string }).code === 'SQLITE_BUSY') return false;
    throw error;
  }
}
