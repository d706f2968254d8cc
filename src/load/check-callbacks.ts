// A callback must lead to a step that waits for it, and an item's callback to that same item.
import { canonical } from '../base/json.js';
import { type Reads, unmarked } from '../language/expression/evaluate.js';
import type { Job, Step } from '../language/job.js';
import { isUndoId } from '../language/undo.js';
import { nearest } from './schema-problems.js';

const spellList = ({ each }: Step): string => (typeof each === 'string' ? unmarked(each) : canonical(each ?? null));

/** An item's callback goes to the item at the same place of the waiting step's list. */
function findListProblem(sender: Step, waiter: Step): string | undefined {
  if (waiter.each === undefined) return undefined;
  if (sender.each === undefined)
    return `step ${waiter.id} waits once for each item, and this address would belong to none of them; give this step the same \`each\``;
  if ([spellList(sender), `$steps.${sender.id}`].includes(spellList(waiter))) return undefined;
  return `step ${waiter.id} waits over another list, so an item could get another's signal; give it this step's \`each\`, or \`each: $steps.${sender.id}\`, and leave items out with \`if\``;
}

/** What is wrong with the calls of `$callback` in one expression of `sender`. */
export function findCallbackProblems(job: Job, sender: Step, { variables }: Reads): string[] {
  const calls = variables.get('callback');
  if (!calls) return [];
  if (isUndoId(sender.id)) return ['an undo has no $callback, since no step waits after it'];
  if (calls.whole) return ["$callback takes a signal's name in quotes, as in $callback('delivered')"];
  const later = job.steps.slice(job.steps.indexOf(sender) + 1);
  return [...calls.members].flatMap((name) => {
    const waiters = later.filter(({ wait }) => wait?.signal === name);
    if (waiters.length > 0) return waiters.flatMap((waiter) => findListProblem(sender, waiter) ?? []);
    const awaited = later.flatMap(({ wait }) => wait?.signal ?? []);
    return `no later step waits for the signal "${name}"${nearest(name, awaited)}`;
  });
}
