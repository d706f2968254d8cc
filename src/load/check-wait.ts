// What is wrong with a `wait` step that its schema cannot tell.
import { canonical } from '../base/json.js';
import { isExpression } from '../language/expression/evaluate.js';
import { type Step, stepSchema } from '../language/job.js';
import { findWaitTimeProblem, waitTimes } from '../language/wait.js';
import type { Findings, VisibleVariables } from './findings.js';

const OF_ANY_WAIT = ['id', 'wait', 'if', 'each', 'onFailure'];
const OF_A_SIGNAL = ['output', 'checks'];

/** A field that would do nothing is refused, since whoever wrote it relies on it. */
function checkOtherFields(step: Step, found: Findings): void {
  const defaults: Record<string, unknown> = stepSchema.parse({ id: 'any' });
  for (const [field, value] of Object.entries(step)) {
    if (OF_ANY_WAIT.includes(field) || canonical([value]) === canonical([defaults[field]])) continue;
    if (field === 'concurrency') found.add([field], 'the items of a `wait` all wait at once');
    else if (!OF_A_SIGNAL.includes(field)) found.add([field], `a \`wait\` step has no \`${field}\``);
    else if (step.wait?.signal === undefined) found.add([field], `a timer gives nothing, so it has no \`${field}\``);
  }
}

export function checkWait(step: Step, visible: VisibleVariables, found: Findings): void {
  const { wait } = step;
  if (!wait) return;
  const kinds = [wait.signal, wait.seconds, wait.until].filter((kind) => kind !== undefined);
  if (kinds.length !== 1) found.add(['wait'], 'needs exactly one of signal, seconds and until');
  else if (wait.maxSeconds !== undefined && wait.signal === undefined)
    found.add(['wait', 'maxSeconds'], 'only a wait for a `signal` has `maxSeconds`');
  for (const field of waitTimes) {
    const value = wait[field];
    if (value === undefined) continue;
    if (typeof value === 'string' && isExpression(value)) found.template(['wait', field], value, visible);
    else {
      const problem = findWaitTimeProblem(field, value);
      if (problem) found.add(['wait', field], `${problem}, or a {% %} expression that gives one`);
    }
  }
  checkOtherFields(step, found);
}
