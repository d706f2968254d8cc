// A file that a job has run is not run again by a slip: an arrow key in a shell, a second click, an event that comes twice.

import { BywayError } from '../base/errors.js';
import { hashOf } from '../base/json.js';
import type { Created } from '../core/ledger/events.js';
import { identifyInputs } from '../core/ledger/input-files.js';
import { hasEnded } from '../core/ledger/state.js';
import { hasStandingWrite } from '../core/ledger/undone.js';
import type { Entries, EntryId } from '../core/once/entries.js';
import { lastRunIds, readLastRuns } from './last-runs.js';
import type { Ports } from './ports.js';

/** A write with a `key` is made once anyway, so a second run of a job that has only those just says "already done". */
const couldRepeat = ({ job }: Created): boolean =>
  job.steps.some(({ effect, key }) => effect === 'write' && key === undefined);

function listFileRunIds(created: Created, path: string | undefined): EntryId<string[]>[] {
  if (!created.inputs || !couldRepeat(created)) return [];
  const files = identifyInputs(created);
  return lastRunIds(created, path).map(({ group }) => ({ group: `file-run#${hashOf([group, files])}`, name: 'jobs' }));
}

export async function noteMendedFiles(entries: Entries, created: Created, path: string | undefined): Promise<void> {
  for (const id of listFileRunIds(created, path))
    entries.set(id, [...new Set([created.id, ...((await entries.get(id)) ?? [])])]);
}

/** Throws if these files have been run, unless the caller has said that this is new work. Else it notes the run. */
export async function claimFiles(ports: Ports, entries: Entries, creation: Created, path: string | undefined) {
  const ids = listFileRunIds(creation, path);
  const runs = await readLastRuns(ports, entries, ids);
  const earlier = runs.find((state) => hasStandingWrite(state) || !hasEnded(state))?.created.id;
  if (earlier !== undefined && creation.checksRepeats) {
    const names = creation.inputs?.map(({ name, from = name }) => from).join(' and ');
    const lines = [
      `nothing ran, because job ${earlier} was given the same ${names}, and has written or is under way.`,
      `To see what it did: \`byway show ${earlier}\``,
      'To send all of it a second time, add --again, or give this run a key of its own.',
    ];
    throw new BywayError('conflict', lines.join('\n'));
  }
  for (const id of ids) entries.set(id, [...new Set([creation.id, earlier ?? []].flat())]);
}
