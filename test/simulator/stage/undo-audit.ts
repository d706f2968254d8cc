// Holds the receipt of a job with `undo` against the provider's record.

import type { JobEvent } from '../../../src/core/ledger/events.js';
import { splitId } from '../../../src/core/ledger/state.js';
import type { Receipt } from '../../../src/core/receipt/schema.js';
import { hasCallback } from './carrier.js';
import type { Effect } from './post-office.js';
import type { Stage } from './stage.js';

/** The subject of a message that takes back the record whose id is its text. */
export const UNDO = 'undo';

const isUndo = (step: string) => step.includes('.undo');

function countUndos({ office }: Stage, effect: Effect | undefined) {
  return office.effects.filter(({ subject, text }) => subject === UNDO && text === String(effect?.id)).length;
}

const findEffect = ({ office }: Stage, job: string, key: string) =>
  office.effects.find((effect) => effect.job === job && effect.key === key);

function* auditEffects(stage: Stage, { id, writes }: Receipt) {
  const made = stage.office.effects.filter(({ subject }) => subject !== UNDO);
  for (const effect of made.filter(({ job }) => job === id)) {
    const { subject, to, text, key } = effect;
    if (!writes.some((write) => write.key === key)) yield `a write that is not on the receipt: ${subject}`;
    if (countUndos(stage, effect) > 1) yield `undone twice: ${subject}`;
    const equal = made.filter(
      (one) => one.subject === subject && one.to === to && (one.text === text || hasCallback(one)),
    );
    // A retry sends a mail again, under a new `$key`.
    const twins = equal.filter((one) => (subject === 'mail' ? one.key === key : countUndos(stage, one) === 0));
    if (twins.length > 1) yield `effect twice: ${subject}`;
  }
}

function* auditWrites(stage: Stage, { id, status, writes }: Receipt, events: JobEvent[]) {
  const isUndoUnknown = writes.some(({ step, state }) => isUndo(step) && state === 'unknown');
  const wasStopped = events.some((event) => event.type === 'job.ended' && event.by === 'boss');
  const wasEverUnknown = events.some((event) => event.type === 'attempt.ended' && 'crashed' in event.verdict);
  for (const { step, key, state, stands, earlier } of writes) {
    stage.note(`writes that ${stands ? 'stand' : `are ${state}`}`);
    if (state === 'unknown') continue;
    const effect = findEffect(stage, id, key);
    const isUndone = countUndos(stage, effect) > 0;
    if (!effect || (isUndone && state === 'applied' && (status === 'succeeded' || !isUndoUnknown)))
      yield `false "done": ${step}`;
    if (state === 'undone' && !isUndone) yield `false "undone": ${step}`;
    if (state === 'applied' && (status !== 'succeeded' || earlier) && !stands) yield `${step} stands for no reason`;
    const isExcused = stands?.includes('when the job ended') ? wasEverUnknown : wasStopped;
    if (/with no undo|when the job ended/.test(stands ?? '') && !isExcused) yield `${step} was not undone`;
  }
}

/** The items of one step go out side by side, so either may be the later one. */
const areSiblings = (one: string, other: string): boolean => splitId(one).name === splitId(other).name;

/** Of the steps since the last retry, none is undone while a later one stands, and none that was taken is undone. */
function* auditOrder(stage: Stage, { id, steps, writes }: Receipt) {
  const current = writes.filter(({ step, earlier }) => !earlier && !isUndo(step));
  const unknown = current.find(({ state }) => state === 'unknown');
  if (unknown && current.some(({ state }) => state === 'undone')) yield `undone while ${unknown.step} is unknown`;
  let undone: string | undefined;
  for (const { id: step, alreadyDone } of steps.filter((one) => !isUndo(one.id))) {
    const key = alreadyDone?.key ?? current.find((write) => write.step === step)?.key;
    const effect = findEffect(stage, alreadyDone?.job ?? id, key ?? '');
    if (alreadyDone) stage.note('writes that were already done');
    if (alreadyDone && (!effect || countUndos(stage, effect) > 0)) yield `false "already done": ${step}`;
    if (countUndos(stage, effect) > 0) undone = step;
    else if (effect && undone && step !== 'mail' && step !== 'notice' && !areSiblings(step, undone))
      yield `${undone} was undone although ${step} stands`;
  }
}

/** The job asked about another job's write under the key of `hold`, and so knew that it may stand. */
function* auditOtherWrite({ steps, writes }: Receipt) {
  const isHeld = steps.some(({ id, failure }) => id === 'hold' && failure?.message.includes('Nothing was sent here'));
  if (isHeld && writes.some(({ state, earlier }) => state === 'undone' && !earlier))
    yield 'undone although another job may have made the next write';
}

function* auditMoney({ steps, earlierSteps }: Receipt) {
  const undos = steps.filter(({ id }) => isUndo(id));
  // Money is set aside for one try of each undo.
  if (earlierSteps || undos.some(({ attempts }) => attempts.some(({ outcome }) => outcome !== 'ok'))) return;
  const broke = undos.find(({ failure }) => failure?.class === 'budget');
  if (broke) yield `no money for ${broke.id}`;
}

/** `receipt` is one that said `succeeded`, whatever became of its job since. */
export function auditSuccess(stage: Stage, { id, writes }: Receipt) {
  for (const { step, key, state } of writes)
    if (state === 'applied' && countUndos(stage, findEffect(stage, id, key)) > 0)
      stage.violations.add(`${step} was undone after its job had succeeded (job ${id})`);
}

export function auditUndo(stage: Stage, receipt: Receipt, events: JobEvent[]) {
  if (receipt.status === 'succeeded' && receipt.earlierSteps) stage.note('jobs that were done anew');
  for (const violation of [
    ...auditEffects(stage, receipt),
    ...auditWrites(stage, receipt, events),
    ...auditOrder(stage, receipt),
    ...auditOtherWrite(receipt),
    ...auditMoney(receipt),
  ])
    stage.violations.add(`${violation} (job ${receipt.id})`);
}
