// Finds the callbacks in a step's input. Only a stand-in that `$callback` gave is sent as an address, never one in data.

import { formatStandIn } from '../../base/callbacks.js';
import { canonical, type JsonObject } from '../../base/json.js';
import { memoize } from '../../base/memoize.js';
import { findStandIns, listCallbacks, listJobCallbacks, type Swap, swapAddresses } from '../../language/callbacks.js';
import { ExpressionError, readsOf, type Vars } from '../../language/expression/evaluate.js';
import type { Step } from '../../language/job.js';
import { expressionsIn } from '../../language/template.js';
import { getOutput } from '../ledger/results.js';
import type { JobState, StepState } from '../ledger/state.js';
import { findStored } from '../ledger/stored-outputs.js';
import { findUndoneWrite } from '../ledger/undone.js';
import type { Scope } from '../world.js';

const OTHER_HOST = 'other';

const listOnce = memoize(listJobCallbacks);

interface Evaluated {
  id: string;
  step: Step;
  input: JsonObject;
  scope: Scope;
  /** Evaluates the step's input once more. */
  evaluate(scope: Scope): Promise<JsonObject>;
}

/** The variables from which a step may get a callback, with other stand-ins. An undo gets those of its write. */
async function replaceStandIns(
  state: JobState,
  names: string[],
  write: StepState | undefined,
  scope: Scope,
): Promise<Vars> {
  if (!write) return { callback: OTHER_HOST };
  const swaps = names.map((name): Swap => [formatStandIn(name), formatStandIn(name, OTHER_HOST)]);
  const output = findStored(state, getOutput(write)) ? (await scope.vars(['$output'])).output : getOutput(write);
  return swapAddresses({ input: write.contract?.input ?? null, output: output ?? null }, swaps);
}

function refuseIfChanged({ step, input }: Evaluated, other: JsonObject, names: string[]): void {
  const swaps = names.map((name): Swap => [formatStandIn(name, OTHER_HOST), formatStandIn(name)]);
  const swapped = swapAddresses(other, swaps);
  for (const [key, template] of Object.entries(step.input)) {
    const field = key.replace(/\?$/, '');
    // Two evaluations of `$now()` differ anyway.
    const isVolatile = expressionsIn(template).some((source) => readsOf(source).volatile);
    const isKept = isVolatile
      ? findStandIns(input[field] ?? null, names).length >= listCallbacks(template).length
      : canonical([swapped[field]]) === canonical([input[field]]);
    if (!isKept)
      throw new ExpressionError(`${field}: a callback's address can be sent only whole, or by $encodeUrlComponent`);
  }
}

/** The input is evaluated again with other stand-ins. What differs is a callback, and what stays is data. */
export async function findCallbacks(state: JobState, evaluated: Evaluated): Promise<string[] | undefined> {
  const { id, step, input, scope, evaluate } = evaluated;
  const write = findUndoneWrite(state, id);
  const own = write ? (write.contract?.callbacks ?? []) : listCallbacks(step.input);
  const others = own.length === 0 ? undefined : await replaceStandIns(state, own, write, scope);
  const other = others
    ? await evaluate({ vars: (sources, more) => scope.vars(sources, { ...more, ...others }) })
    : input;
  const [copied] = step.save ? [] : findStandIns(other, listOnce(state.created.job));
  if (copied !== undefined) {
    const cause = `its input holds ${formatStandIn(copied)}, which came from data and only stands for an address`;
    const remedy = write ? "take it from its write's $input" : `write $callback('${copied}')`;
    throw new ExpressionError(`nothing was sent: ${cause}. To send the address, ${remedy}`);
  }
  if (!others) return undefined;
  refuseIfChanged(evaluated, other, own);
  const sent = findStandIns(input, own);
  return sent.length > 0 ? sent : undefined;
}
