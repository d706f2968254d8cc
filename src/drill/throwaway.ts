// Ports that keep nothing, so that a drill leaves no job, file, health or learned route behind.
import { readFile } from 'node:fs/promises';
import { sha256 } from '../base/json.js';
import type { Blobs, Commit, Head, Memory, Ports, Store, StoredEntry } from '../engine/ports.js';
import { createPorts } from '../runners/shared/ports.js';

function createStore(): Store {
  const commits: Commit[] = [];
  let head: Head | undefined;
  // Submitting a job with a key reads back what it has stored. With one job, nobody races for an entry.
  const groups = new Map<string, Map<string, StoredEntry>>();
  const putEntries: Store['putEntries'] = async (entries) => {
    for (const entry of entries) groups.set(entry.group, (groups.get(entry.group) ?? new Map()).set(entry.name, entry));
    return true;
  };
  return {
    async append(_id, commit, summary, entries) {
      if (commit.seq !== commits.length) return false;
      commits.push(commit);
      head = { summary, seq: commit.seq, hash: commit.hash };
      return putEntries(entries);
    },
    read: async (_id, from, limit = commits.length) => commits.slice(from, from + limit),
    entry: async (group, name) => groups.get(group)?.get(name),
    entries: async (group) => [...(groups.get(group)?.values() ?? [])],
    putEntries,
    head: async () => head,
    list: async () => ({ jobs: head ? [head.summary] : [] }),
    acquire: async () => true,
    release: async () => {},
  };
}

function createBlobs(): Blobs {
  const kept = new Map<string, Uint8Array>();
  const get: Blobs['get'] = async (_job, blob) => kept.get(blob.sha256) ?? new Uint8Array();
  return {
    async put(_job, name, source) {
      const bytes = 'path' in source ? await readFile(source.path) : source;
      const hash = sha256(bytes);
      kept.set(hash, bytes);
      return { name, sha256: hash, bytes: bytes.length };
    },
    get,
    stream: async (job, blob) => new Response(Buffer.from(await get(job, blob))).body as ReadableStream<Uint8Array>,
    locate: async (_job, { name }) => ({ path: name }),
  };
}

const readOnly = (memory: Memory): Memory => ({
  get: (kind, key) => memory.get(kind, key),
  list: (kind) => memory.list(kind),
  put: async () => {},
  delete: async () => {},
});

/** The ports hold one job. Route health is left out, so that recent failures do not change what a drill reports. */
export function createThrowawayPorts({ store, memory, catalog, secrets, publicUrl }: Ports): Ports {
  const ports = createPorts({ store: createStore(), blobs: createBlobs(), memory: readOnly(memory), catalog, secrets });
  // A site counts a drill's refused passwords and spent codes like any others.
  return { ...ports, health: undefined, pacer: undefined, signIns: store, publicUrl };
}
