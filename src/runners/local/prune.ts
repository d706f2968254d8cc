// Removes old jobs. A row of each stays for good, so that its key is refused instead of running again.
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Sqlite } from './database.js';

const BATCH = 200;

export interface Pruned {
  removed: number;
  /** Old jobs that were kept: those that run or wait, and those with a write whose outcome is unknown. */
  unfinished: number;
  withUnknownWrite: number;
  /** Those whose undo failed. Only their ledger can finish it. */
  owingUndo: number;
}

const OLD = "summary ->> 'updatedAt' < ?";
const ENDED = "status IN ('succeeded', 'failed', 'cancelled')";
const UNKNOWN = "summary ->> 'unknownWrites' > 0";
const OWING = "summary ->> 'owesUndo' IS NOT NULL";
const REMOVABLE = `${OLD} AND ${ENDED} AND NOT (${UNKNOWN} OR ${OWING})`;

/** Each batch is chosen and removed in one transaction, so a job that is retried meanwhile stays whole. */
function removeBatch(db: Sqlite, cutoff: string, after: number): Promise<number | undefined> {
  return db.write(() => {
    const sql = `SELECT n, id, status, summary ->> 'updatedAt' FROM jobs WHERE n > ? AND ${REMOVABLE} ORDER BY n LIMIT ${BATCH}`;
    const rows = db.rows<[number, string, string, string]>(sql, after, cutoff);
    for (const [n, id, status, endedAt] of rows) {
      db.run('INSERT OR REPLACE INTO pruned VALUES (?, ?, ?)', id, status, endedAt);
      db.run('DELETE FROM commits WHERE job = ?', id);
      db.run('DELETE FROM leases WHERE job = ?', id);
      db.run("DELETE FROM memory WHERE kind = 'webhook' AND key = ?", id);
      db.run('DELETE FROM jobs WHERE n = ?', n);
    }
    return rows.at(-1)?.[0];
  });
}

export async function prune(db: Sqlite, blobs: string, before: Date, dryRun: boolean): Promise<Pruned> {
  const cutoff = before.toISOString();
  const count = (where: string): number =>
    db.rows<[number]>(`SELECT count(*) FROM jobs WHERE ${where}`, cutoff)[0]?.[0] ?? 0;
  const result = {
    removed: count(REMOVABLE),
    unfinished: count(`${OLD} AND NOT ${ENDED}`),
    withUnknownWrite: count(`${OLD} AND ${ENDED} AND ${UNKNOWN}`),
    owingUndo: count(`${OLD} AND ${OWING} AND NOT (${UNKNOWN})`),
  };
  if (dryRun) return result;
  // Otherwise what the jobs held would stay readable in the file's free pages.
  db.rows('PRAGMA secure_delete = ON');
  for (let after: number | undefined = 0; after !== undefined; ) after = await removeBatch(db, cutoff, after);
  await db.write(() => db.run('DELETE FROM entries WHERE expires < ?', Date.now()));
  // A hash of a short value, such as an amount, can be guessed, so the evidence of a read goes with its job.
  await db.write(() => db.run("DELETE FROM memory WHERE kind = 'evidence' AND value ->> 'at' < ?", cutoff));
  // Going by the folders, not by this run's jobs, finishes what an interrupted run left.
  for (const id of await readdir(blobs).catch(() => [])) {
    if (db.rows('SELECT 1 FROM pruned WHERE id = ?', id).length > 0)
      await rm(join(blobs, id), { recursive: true, force: true });
  }
  db.rows('PRAGMA wal_checkpoint(TRUNCATE)');
  return result;
}
