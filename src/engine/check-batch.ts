// For `byway check`: what a write with `each` would send, if its items can be known before the job runs.

import type { Json } from '../base/json.js';
import { describeBadItems } from '../core/batch/bad-items.js';
import { checkItems } from '../core/batch/check-items.js';
import type { Figures } from '../core/batch/figures.js';
import { explainOverspend, explainRepeats } from '../core/batch/refusals.js';
import type { JobState } from '../core/ledger/state.js';
import { evaluateItems } from '../core/steps/freeze.js';
import { catchExpressionError, createScope, membersRead } from '../core/steps/scope.js';
import type { World } from '../core/world.js';
import type { Step } from '../language/job.js';
import { expressionsIn } from '../language/template.js';

export interface BatchCheck {
  /** Absent if its list cannot be evaluated. */
  figures?: Figures;
  /** Why a run would send none of its items. */
  problems: string[];
}

/** Whether the step reads nothing that only a run has: an earlier step, or a param or a file that was not given. */
function isKnownBeforehand({ created: { params, inputs = [] } }: JobState, step: Step): boolean {
  const templates: Json[] = [step.input, step.key ?? null, step.files.map(({ name }) => name)];
  const sources = [
    ...[step.each, step.if, step.approve].filter((one) => typeof one === 'string'),
    ...expressionsIn([...templates, Array.isArray(step.each) ? step.each : null]),
  ];
  const readsOnly = (variable: string, isKnown: (member: string) => boolean, all: boolean): boolean => {
    const members = membersRead(sources, variable) ?? [];
    return members === 'all' ? all : [...members].every(isKnown);
  };
  return (
    ['steps', 'status'].every((variable) => membersRead(sources, variable) === undefined) &&
    readsOnly('params', (name) => params[name] !== null, !Object.values(params).includes(null)) &&
    readsOnly('files', (name) => inputs.some((file) => file.name === name), false)
  );
}

export async function checkBatch(state: JobState, world: World, step: Step): Promise<BatchCheck | undefined> {
  if (step.each === undefined || step.effect !== 'write' || !isKnownBeforehand(state, step)) return undefined;
  const list = await catchExpressionError(() => evaluateItems(step, createScope(state, world, step.id)));
  if ('problem' in list) return { problems: [list.problem] };
  const check = await checkItems(state, world, step, list.value);
  const problems = await describeBadItems(state, world, step, list.value, check.bad);
  const overspend = await explainOverspend(state, world, step, check);
  const repeats = await explainRepeats(state, world, step, list.value, check);
  return { figures: check.figures, problems: [...problems, repeats ?? [], overspend ?? []].flat() };
}
