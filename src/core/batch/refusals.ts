// Why no item of a step may be sent.

import type { Json } from '../../base/json.js';
import { formatUsd, toUsd } from '../../base/money.js';
import type { Step } from '../../language/job.js';
import type { JobState } from '../ledger/state.js';
import { overCeiling, stepMoneyLeft } from '../routing/budget.js';
import { locateItems, traceList } from '../steps/item-rows.js';
import type { World } from '../world.js';
import type { BadItem, ItemsCheck } from './check-items.js';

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

/** Why the items together cost too much, if they do. Only writes are held to the job's budget beforehand. */
export async function explainOverspend(state: JobState, world: World, step: Step, { price, setAside }: ItemsCheck) {
  const { maxUsd } = step;
  const left = maxUsd === undefined || state.created.maxUsdPerItem ? price : stepMoneyLeft(state, step.id, maxUsd);
  if (price > left) {
    const [cost, room] = [price, left].map((micros) => formatUsd(toUsd(micros)));
    return `no item ran: together they cost ${cost}, and ${room} is left of the step's maxUsd`;
  }
  const withUndos = { ...state, setAside: state.setAside + setAside };
  const over = step.effect === 'write' && (await overCeiling(withUndos, world, undefined, price));
  return over ? `no item ran: ${over.replace('it costs', 'together they cost')}` : undefined;
}

/** Which items another batch has sent, if any. A person who has mended a file and run it anew means only the rest. */
export async function explainRepeats(
  state: JobState,
  world: World,
  step: Step,
  items: Json[],
  { repeats }: ItemsCheck,
) {
  const [first] = repeats;
  if (!first) return undefined;
  const bad = repeats.map(({ index, job }) => ({ index, problem: `job ${job} has sent an equal write` }));
  const { name } = traceList(state, step)?.file ?? { name: 'NAME' };
  return [
    'nothing was sent, because another batch had some of these items:',
    ...(await describeBadItems(state, world, step, items, bad)).map((line) => `  ${line}`),
    `To send only what is new, take those out, or give the file to that job: \`byway retry ${first.job} --input ${name}=PATH\``,
    'To send them a second time, run the file with --again or with a key.',
  ].join('\n');
}
