// Why no item of a step may be sent.

import type { Json } from '../../base/json.js';
import { formatUsd, toUsd } from '../../base/money.js';
import type { Step } from '../../language/job.js';
import type { JobState } from '../ledger/state.js';
import { overCeiling, stepMoneyLeft } from '../routing/budget.js';
import { traceList } from '../steps/item-rows.js';
import type { World } from '../world.js';
import { describeBadItems } from './bad-items.js';
import type { ItemsCheck } from './check-items.js';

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
  const { name } = traceList(state, step)?.file ?? { name: 'NAME' };
  return [
    'nothing was sent, because another batch had some of these items:',
    ...(await describeBadItems(state, world, step, items, repeats)).map((line) => `  ${line}`),
    ...(step.key === undefined
      ? [
          `To send only what is new, take those rows out. Or, unless that job is pruned, give the file to it: \`byway retry ${first.job} --input ${name}=PATH\``,
          'Only if every row is meant to be sent, those a second time: run the file as a new job with a key, or with --again on the command line.',
        ]
      : [
          'Those keys differ from the ones here only in leading zeros, letter case or spaces, which a spreadsheet may have changed. Write them as they were.',
          'Only if they are other keys, and those rows are meant to be sent too: run the file as a new job with a key, or with --again on the command line.',
        ]),
  ].join('\n');
}
