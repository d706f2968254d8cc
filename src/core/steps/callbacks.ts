// Finds the callbacks in a step's input. Only a stand-in that `$callback` gave is sent as an address, never one in data.

import { formatStandIn } from '../../base/callbacks.js';
import { canonical, type JsonObject } from '../../base/json.js';
import { memoize } from '../../base/memoize.js';
import { findStandIns, listCallbacks, listJobCallbacks, type Swap, swapAddresses } from '../../language/callbacks.js';
import { ExpressionError, readsOf } from '../../language/expression/evaluate.js';
import type { Step } from '../../language/job.js';
import { expressionsIn } from '../../language/template.js';
import type { JobState } from '../ledger/state.js';
import type { Scope } from '../world.js';

const OTHER_HOST = 'other';

const listOnce = memoize(listJobCallbacks);

interface Evaluated {
  step: Step;
  input: JsonObject;
  scope: Scope;
  /** Evaluates the step's input once more. */
  evaluate(scope: Scope): Promise<JsonObject>;
}

/** The input is evaluated again with other stand-ins. What differs came from `$callback`, and what stays is data. */
export async function findCallbacks(state: JobState, evaluated: Evaluated): Promise<string[] | undefined> {
  const { step, input, scope, evaluate } = evaluated;
  const known = listOnce(state.created.job);
  if (known.length === 0) return undefined;
  const called = listCallbacks(step.input);
  const withOthers: Scope = { vars: (sources, more) => scope.vars(sources, { ...more, callback: OTHER_HOST }) };
  const other = called.length === 0 ? input : await evaluate(withOthers);
  const [copied] = findStandIns(other, known);
  if (copied !== undefined && !step.save) {
    const cause = `its input holds ${formatStandIn(copied)}, which came from data and only stands for an address`;
    throw new ExpressionError(`nothing was sent: ${cause}. To send the address, write $callback('${copied}')`);
  }
  if (called.length === 0) return undefined;

  const swaps = called.map((name): Swap => [formatStandIn(name, OTHER_HOST), formatStandIn(name)]);
  const swapped = swapAddresses(other, swaps);
  for (const [key, template] of Object.entries(step.input)) {
    const name = key.replace(/\?$/, '');
    const isVolatile = expressionsIn(template).some((source) => readsOf(source).volatile);
    const isKept = isVolatile
      ? findStandIns(input[name] ?? null, called).length >= listCallbacks(template).length
      : canonical([swapped[name]]) === canonical([input[name]]);
    if (!isKept)
      throw new ExpressionError(`${name}: a callback's address can be sent only whole, or by $encodeUrlComponent`);
  }
  const sent = findStandIns(input, called);
  return sent.length > 0 ? sent : undefined;
}
