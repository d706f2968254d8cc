// Which steps a mended input file bears on, beyond those whose expressions read it. A route gets every file of the job.

import { canonical, type Json } from '../../base/json.js';
import { eachText } from '../../base/place.js';
import { findPartsRead, listFileExpressions } from '../../language/inputs.js';
import type { Step } from '../../language/job.js';
import { kindOf, type Route } from '../../language/route.js';
import type { Created } from '../ledger/events.js';
import { listInputs } from '../ledger/input-files.js';
import type { JobState, StepState } from '../ledger/state.js';
import { listRoutes } from '../routing/accounts.js';
import type { Reader } from '../world.js';

/** These run a program, which can open a file that nothing names. */
const PROGRAM_KINDS = ['cli', 'run', 'mcp', 'desktop'];

/** The inputs that are other files now, or are read in another way. */
export function listMendedInputs(before: Created, after: Created): string[] {
  const known = new Set(listInputs(before).map((file) => canonical(file)));
  return listInputs(after).flatMap((file) => (known.has(canonical(file)) ? [] : file.name));
}

function findRoutes(state: JobState, { catalog }: Reader, step: Step): Promise<Route[]> | Route[] {
  return step.do === undefined ? [] : listRoutes(state, { do: step.do, only: step.only }, catalog);
}

/** Whether the step's input or one of its routes names such a file, as an upload does. */
async function namesFile(state: JobState, reader: Reader, step: Step, runs: StepState[], names: string[]) {
  if (names.length === 0) return false;
  let isNamed = false;
  const inputs: Json = runs.map(({ contract }) => contract?.input ?? null);
  eachText(inputs, [], (text) => {
    isNamed ||= names.includes(text);
  });
  eachText(await findRoutes(state, reader, step), [], (text) => {
    isNamed ||= text.split(/[/\s"']/).some((word) => names.includes(word)) || names.includes(text);
  });
  return isNamed;
}

async function runsProgram(state: JobState, reader: Reader, step: Step): Promise<boolean> {
  const routes = step.each === undefined ? await findRoutes(state, reader, step) : [];
  return routes.some((route) => PROGRAM_KINDS.includes(kindOf(route)));
}

/** Whether a write has worked on such a file itself. A file that no expression reads can only be for a program. */
export async function hasTakenFile(state: JobState, reader: Reader, step: Step, writes: StepState[], names: string[]) {
  const sources = listFileExpressions(state.created.job);
  const isForProgram = names.some((name) => findPartsRead(sources, name).size === 0);
  return (isForProgram && (await runsProgram(state, reader, step))) || namesFile(state, reader, step, writes, names);
}

/** Whether a read must run again for what its route may have found in such a file. An item's is about its own row. */
export async function mayOpenFiles(state: JobState, reader: Reader, step: Step, runs: StepState[], names: string[]) {
  if (step.effect === 'write') return false;
  return (await runsProgram(state, reader, step)) || namesFile(state, reader, step, runs, names);
}
