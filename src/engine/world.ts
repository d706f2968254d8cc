// Answers the core's questions from the ports.

import type { EntryReader } from '../core/once/entries.js';
import type { FileReader, World } from '../core/world.js';
import type { Catalog } from '../language/catalog.js';
import { EntryTransaction } from './entries.js';
import { recall } from './learned-routes.js';
import type { Ports } from './ports.js';
import { readOutputs } from './stored-outputs.js';

const FILES_KEPT = 8;
const HEALTHY = { ailing: false };

/**
 * Reads a job's files for its expressions. The last few are kept, as the items of a step read the same file.
 * `unstored` holds, by their hashes, files that are not in the store.
 */
export function createFileReader(
  ports: Ports,
  job: string,
  unstored?: Map<string, Uint8Array | undefined>,
): FileReader {
  const kept = new Map<string, ReturnType<World['readFile']>>();
  return {
    readOutputs: (blobs) => readOutputs(ports.blobs, job, blobs),
    readFile(artifact) {
      const { sha256, name, withBase64 = false, asRecords = false, table } = artifact;
      const key = JSON.stringify([sha256, name, withBase64, asRecords, table]);
      const read = kept.get(key) ?? ports.files.read(job, artifact, unstored?.get(sha256));
      kept.delete(key);
      kept.set(key, read);
      if (kept.size > FILES_KEPT) kept.delete(kept.keys().next().value as string);
      return read;
    },
  };
}

/** The world of one job. The caller adds `now` for each decision. */
export function createWorld(
  ports: Ports,
  job: string,
  catalog: Catalog,
  entries: EntryReader = new EntryTransaction(ports),
): Omit<World, 'now'> {
  const present = new Set<string>();
  return {
    ...createFileReader(ports, job),
    catalog,
    entries,
    planner: ports.planner,
    hasDeadDriver: ports.store.hasDeadDriver,
    async hasSecret(reference) {
      if (!present.has(reference) && (await ports.secrets.resolve(reference, catalog.dir)) !== undefined)
        present.add(reference);
      return present.has(reference);
    },
    learned: (slot) => recall(ports.memory, slot),
    healthOf: async (route, effect) => (await ports.health?.healthOf(route, effect)) ?? HEALTHY,
  };
}
