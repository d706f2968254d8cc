// A file that a job has run is not run again by a slip: an arrow key in a shell, a second click, an event that comes twice.

import { BywayError } from '../base/errors.js';
import { hashOf } from '../base/json.js';
import type { Created } from '../core/ledger/events.js';
import { identifyInputs } from '../core/ledger/input-files.js';
import { hasEnded } from '../core/ledger/state.js';
import { hasStandingWrite } from '../core/ledger/undone.js';
import type { Entries, EntryId } from '../core/once/entries.js';
import { couldRepeat, holdsUp, lastRunIds, readLastRuns, refusalToRunAgain } from './last-runs.js';
import type { Ports } from './ports.js';
import type { Submission } from './service.js';

export const isSaidToBeNew = ({ job, key, isDeliveryKey, run }: Submission): boolean =>
  run?.again === true || job.key !== undefined || (key !== undefined && !isDeliveryKey);

function listFileRunIds(created: Created, path: string | undefined): EntryId<string[]>[] {
  if (!created.inputs || !couldRepeat(created)) return [];
  const files = identifyInputs(created);
  return lastRunIds(created, path).map(({ group }) => ({ group: `file-run#${hashOf([group, files])}`, name: 'jobs' }));
}

export async function noteMendedFiles(entries: Entries, created: Created, path: string | undefined): Promise<void> {
  for (const id of listFileRunIds(created, path))
    entries.set(id, [...new Set([created.id, ...((await entries.get(id)) ?? [])])]);
}

async function findFileRun(ports: Ports, entries: Entries, ids: EntryId<string[]>[]): Promise<string | undefined> {
  const runs = await readLastRuns(ports, entries, ids);
  return runs.find((state) => hasStandingWrite(state) || !hasEnded(state))?.created.id;
}

function refusalOfFiles({ inputs = [] }: Created, earlier: string, isCommand: boolean): BywayError {
  const names = inputs.map(({ name, from = name }) => from).join(' and ');
  const lines = [
    `nothing ran, because job ${earlier} was given the same ${names}, and has written or is under way.`,
    `To see what it did: \`byway show ${earlier}\``,
    `Only if every row is meant to be sent a second time: ${isCommand ? 'add --again, or ' : ''}give this run a key of its own.`,
  ];
  return new BywayError('conflict', lines.join('\n'));
}

/** Throws if these files have been run, unless the caller has said that this is new work. Else it notes the run. */
export async function claimFiles(ports: Ports, entries: Entries, creation: Created, path: string | undefined) {
  const ids = listFileRunIds(creation, path);
  const earlier = await findFileRun(ports, entries, ids);
  if (earlier !== undefined && creation.checksRepeats)
    throw refusalOfFiles(creation, earlier, creation.run !== undefined);
  for (const id of ids) entries.set(id, [...new Set([creation.id, earlier ?? []].flat())]);
}

/** For `byway check`: why `byway run` would refuse these files. */
export async function foreseeRefusal(ports: Ports, entries: Entries, creation: Created, path: string | undefined) {
  if (!creation.checksRepeats) return undefined;
  const runs = await readLastRuns(ports, entries, lastRunIds(creation, path));
  const last = runs.find((state) => holdsUp(state, creation));
  if (last) return refusalToRunAgain(last, creation).message;
  const earlier = await findFileRun(ports, entries, listFileRunIds(creation, path));
  return earlier && refusalOfFiles(creation, earlier, true).message;
}
