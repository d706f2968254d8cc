// The least that durable work can cost: the bare requests, and one flushed SQLite commit a step.
import { join } from 'node:path';
import Database from 'libsql';
import { ask } from '../harness/http.mjs';
import { timed } from '../harness/measure.mjs';

let insert;

export function open(dir) {
  const db = new Database(join(dir, 'floor.db'));
  db.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; CREATE TABLE steps (text)');
  insert = db.prepare('INSERT INTO steps VALUES (?)');
}

export const steps = (url, count) =>
  timed(async () => {
    for (let n = 0; n < count; n++) insert.run([JSON.stringify(await ask(`${url}/items/${n}`))]);
  });

export async function failovers(url, count) {
  for (let n = 0; n < count; n++) {
    await ask(`${url}/dead/${n}`).catch((error) => insert.run([error.message]));
    insert.run([JSON.stringify(await ask(`${url}/items/${n}`))]);
  }
}

export const commits = (count) =>
  timed(() => {
    for (let n = 0; n < count; n++) insert.run([`{"n":${n}}`]);
  });
