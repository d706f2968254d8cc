// Indexes in the cache folder. The cache only saves time: one that is missing, damaged or read-only loses nothing.
import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { hashOf } from '../../base/json.js';
import { OperationIndex } from './operation-index.js';

/** Raise it with any change to what an import or an index holds. */
const FORMAT = 8;

export interface Cached<Note> {
  /** What the index was made from, and when. */
  note: Note;
  index: OperationIndex;
}

export function cacheFile(cacheDir: string | undefined, key: unknown): string | undefined {
  return cacheDir && join(cacheDir, 'sources', `${hashOf([FORMAT, key]).slice(0, 32)}.index`);
}

export function readCache<Note>(file: string | undefined): Cached<Note> | undefined {
  if (!file) return undefined;
  try {
    const content = readFileSync(file);
    const end = content.indexOf('\n');
    return { note: JSON.parse(content.toString('utf8', 0, end)), index: new OperationIndex(content.subarray(end + 1)) };
  } catch {
    return undefined;
  }
}

export function writeCache<Note>(file: string | undefined, note: Note, index: OperationIndex): Cached<Note> {
  if (file) {
    const draft = `${file}.${randomUUID()}`;
    try {
      mkdirSync(dirname(file), { recursive: true });
      try {
        writeFileSync(draft, Buffer.concat([Buffer.from(`${JSON.stringify(note)}\n`), index.bytes]));
        renameSync(draft, file);
      } finally {
        rmSync(draft, { force: true });
      }
    } catch {
      // A cache that cannot be written only costs time: the index is in memory.
    }
  }
  return { note, index };
}
