// Which jobs a key belongs to. Under one key, a job is the same job if its file's name or its definition is the same.

import { BywayError } from '../base/errors.js';
import { canonical, type JsonObject, own, sha256 } from '../base/json.js';
import { explicitParams } from '../core/admission.js';
import type { Created } from '../core/ledger/events.js';
import { findChangedInputs } from '../core/ledger/input-files.js';
import { mayHaveWritten } from '../core/ledger/results.js';
import { hasEnded, type JobState } from '../core/ledger/state.js';
import { hashDefinition } from '../core/ledger/stored-job.js';
import type { Entries, EntryId } from '../core/once/entries.js';
import { findMovedVariables } from '../core/routing/destinations.js';
import type { Catalog } from '../language/catalog.js';

export interface KeyedJob {
  id: string;
  isNamed: boolean;
  /** Every name that its file has had, and every definition that it has had. */
  names: string[];
  definitions: string[];
}

/** A job as it is submitted, or as a mend leaves it. */
interface Version {
  created: Created;
  /** Its name in `jobs/`, or else its file's name. */
  name: string | undefined;
}

export const jobKeyEntry = (key: string): EntryId<KeyedJob[]> => ({ group: `job-key#${sha256(key)}`, name: 'jobs' });

export function toKeyedJob({ created, name }: Version): KeyedJob {
  const { id, named } = created;
  return {
    id,
    isNamed: named !== undefined,
    names: name === undefined ? [] : [name],
    definitions: [hashDefinition(created)],
  };
}

/** The job that `submitted` is, or is an edit of. Nothing if it is a named job beside other named jobs. */
export function findKeyedJob(jobs: KeyedJob[], submitted: KeyedJob): KeyedJob | undefined {
  const hasName = ({ names }: KeyedJob): boolean => submitted.names.some((name) => names.includes(name));
  return (
    jobs.find(({ id }) => id === submitted.id) ??
    jobs.find(hasName) ??
    // Rule: a job that is renamed keeps its key.
    jobs.find(({ definitions }) => submitted.definitions.some((definition) => definitions.includes(definition))) ??
    jobs.find(({ isNamed }) => !isNamed || !submitted.isNamed)
  );
}

/** Adds a job to its key, or a name and a definition to a job that is there. */
export function noteKeyedJob(entries: Entries, key: string, jobs: KeyedJob[], seen: KeyedJob): void {
  const known = jobs.find(({ id }) => id === seen.id) ?? seen;
  const names = [...new Set([...known.names, ...seen.names])];
  const definitions = [...new Set([...known.definitions, ...seen.definitions])];
  const noted = { ...known, names, definitions };
  if (known !== seen && canonical(noted) === canonical(known)) return;
  entries.set(jobKeyEntry(key), [...jobs.filter((job) => job !== known), noted]);
}

/** Only the params that a caller gave, then or now, are compared, so editing a default makes no difference. */
function hasOtherParams({ created: known }: JobState, params: JsonObject, given: JsonObject): boolean {
  return Object.keys({ ...explicitParams(known), ...given }).some((name) => {
    const [then, now] = [own(known.params, name), own(params, name)];
    return then !== undefined && now !== undefined && canonical(then) !== canonical(now);
  });
}

/** Throws unless the submission may be answered with the job that has its key. Says whether it differs from that job. */
export function compareWithKnown(state: JobState, known: KeyedJob, version: Version, given: JsonObject): boolean {
  const { key, named, params } = version.created;
  const definition = hashDefinition(version.created);
  const isSame = known.definitions.includes(definition);
  const isEditOfNamed = named !== undefined && known.names.includes(named);
  let difference: string | undefined;
  const changed = findChangedInputs(state.created, version.created);
  if (changed.length > 0) difference = `another file as ${changed.join(' and ')}`;
  if (hasOtherParams(state, params, given)) difference = 'other params';
  if (!isSame && !isEditOfNamed) difference = 'another definition';
  if (difference === undefined) return definition !== hashDefinition(state.created);
  const cause = `the key "${key}" belongs to job ${known.id}, which has ${difference}; nothing ran`;
  const flags = [
    ...(difference === 'other params' ? ['--job FILE --param NAME=VALUE'] : []),
    ...(difference === 'another definition' ? ['--job FILE'] : []),
    ...changed.map((name) => `--input ${name}=PATH`),
  ].join(' ');
  const remedy = `To correct that job and go on, with none of its writes sent again: \`byway retry ${known.id} ${flags}\``;
  throw new BywayError('conflict', `${cause}. ${remedy}`);
}

/** A job that ended on staging must not count as done in production. A job that has not ended asks before it moves. */
export async function refuseIfElsewhere(state: JobState, catalog: Catalog): Promise<void> {
  const { key, id, variables } = state.created;
  if (!variables || !hasEnded(state)) return;
  const used = new Set(
    state.steps.filter(mayHaveWritten).flatMap(({ attempts }) => attempts.map(({ route }) => route)),
  );
  for (const name of used) {
    const route = await catalog.route(name);
    const [moved] = Object.entries((route && findMovedVariables(state, catalog, route)) ?? {});
    if (!moved) continue;
    const [variable, { shown }] = moved;
    const cause = `the key "${key}" belongs to job ${id}, which wrote when \${${variable}} gave ${variables[variable]?.shown}`;
    throw new BywayError(
      'conflict',
      `${cause}. Here it gives ${shown}; nothing ran. Give each place a --home of its own`,
    );
  }
}
