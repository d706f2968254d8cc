// A callback must lead to a step that waits for it, and an item's callback to that same item.
import { canonical } from '../base/json.js';
import { type Reads, readsOf, unmarked } from '../language/expression/evaluate.js';
import type { Job, Step } from '../language/job.js';
import { expressionsIn } from '../language/template.js';
import { isUndoId } from '../language/undo.js';
import { nearest } from './schema-problems.js';

const spellList = ({ each }: Step): string => (typeof each === 'string' ? unmarked(each) : canonical(each ?? null));

/** The same words may give another list when a later step evaluates them. */
function mayChange({ each = [] }: Step): boolean {
  return (typeof each === 'string' ? [each] : expressionsIn(each)).some((source) => {
    try {
      const { volatile, variables } = readsOf(source);
      return volatile || variables.has('key') || ['steps', 'status'].some((name) => variables.get(name)?.whole);
    } catch {
      // The check of `each` itself reports an expression that does not parse.
      return false;
    }
  });
}

/** An item's callback goes to the item at the same place of the waiting step's list. */
function findListProblem(sender: Step, waiter: Step): string | undefined {
  if (waiter.each === undefined) return undefined;
  if (sender.each === undefined)
    return `step ${waiter.id} waits once for each item, and this address would belong to none of them; give this step the same \`each\``;
  if (spellList(waiter) === `$steps.${sender.id}`) return undefined;
  if (mayChange(sender))
    return `this step's \`each\` may give another list each time, so an item could get another's signal; give step ${waiter.id} \`each: $steps.${sender.id}\``;
  if (spellList(waiter) === spellList(sender)) return undefined;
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
