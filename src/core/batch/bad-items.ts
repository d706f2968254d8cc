// Names the items of a step that have a problem, as a person finds them in their file.

import type { Json } from '../../base/json.js';
import type { Step } from '../../language/job.js';
import type { FaultyRows } from '../ledger/input-files.js';
import type { JobState } from '../ledger/state.js';
import { locateItems } from '../steps/item-rows.js';
import type { World } from '../world.js';

export interface BadItem {
  index: number;
  problem: string;
  /** The earlier item with which it has the problem. */
  sameAs?: number;
  /** The other job whose write the problem is about. */
  job?: string;
}

/** Past this many different problems, the other items are listed by their numbers alone. */
const MOST_PROBLEMS = 200;

/** As in "3, 7-9". */
function listNumbers(numbers: number[]): string {
  const runs: [number, number][] = [];
  for (const number of numbers.toSorted((a, b) => a - b)) {
    const last = runs.at(-1);
    if (last && number <= last[1] + 1) last[1] = number;
    else runs.push([number, number]);
  }
  return runs.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join(', ');
}

/** One line for each problem. It names rows as a spreadsheet does, or else items by their index. */
export async function describeBadItems(state: JobState, world: World, step: Step, items: Json[], bad: BadItem[]) {
  if (bad.length === 0) return [];
  const rows = await locateItems(state, world, step, items);
  const hasRows = bad.every(({ index, sameAs = index }) => rows[index] && rows[sameAs]);
  const [noun, place] = hasRows ? ['row', ` of ${rows[bad[0]?.index ?? 0]?.file}`] : ['item', ''];
  const numberOf = (index: number): number => (hasRows ? rows[index]?.row : undefined) ?? index;

  const groups = new Map<string, number[]>();
  const pairs: string[] = [];
  for (const { index, problem, sameAs } of bad) {
    const hasRoom = groups.has(problem) || groups.size + pairs.length < MOST_PROBLEMS;
    const text = hasRoom ? problem : 'further problems';
    if (hasRoom && sameAs !== undefined)
      pairs.push(`${noun}s ${numberOf(sameAs)} and ${numberOf(index)}${place} ${problem}`);
    else if (!groups.get(text)?.push(numberOf(index))) groups.set(text, [numberOf(index)]);
  }
  const lines = [...groups].map(
    ([problem, numbers]) => `${noun}${numbers.length > 1 ? 's' : ''} ${listNumbers(numbers)}${place}: ${problem}`,
  );
  return [...lines, ...pairs];
}

/** For the report, which puts each problem beside its rows. */
export async function listFaultyRows(state: JobState, world: World, step: Step, items: Json[], bad: BadItem[]) {
  const places = await locateItems(state, world, step, items);
  const groups = new Map<string, number[]>();
  for (const { index, problem, sameAs } of bad) {
    const rows = [sameAs ?? [], index].flat().flatMap((one) => places[one]?.row ?? []);
    const whole = rows.length > 1 ? `rows ${rows.join(' and ')} ${problem}` : problem;
    const text =
      groups.has(whole) || groups.size < MOST_PROBLEMS
        ? whole
        : 'it is faulty too; `byway check` says why once the first are mended';
    if (rows.length > 0 && !groups.get(text)?.push(...rows)) groups.set(text, rows);
  }
  return [...groups].map(([problem, rows]): FaultyRows => ({ problem, rows }));
}
