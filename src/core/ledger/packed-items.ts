// The items of a long list differ in little. One that has succeeded keeps its details only compressed against another
// item's, which takes a fraction of the memory. It reads like any other step.
import { deflate, inflate } from '../../base/deflate.js';
import { defineLazyFields } from '../../base/lazy-fields.js';
import { isUndoId } from '../../language/undo.js';
import { type JobState, recordKey, type StepState, splitId } from './state.js';

/** A shorter list is not worth the work. */
const FIRST_PACKED = 100;
const DETAILS = ['contract', 'hash', 'write', 'attempts', 'confirmations', 'rejected', 'grants'] as const;
/** These are parts of events, which the fold never changes. Receipts and expressions get them as they are. */
const FROM_EVENTS = new Set(['contract', 'verdict', 'finding']);

interface Packed {
  model: Buffer;
  text: string;
}

/** A change without `unpack` would be lost, so it throws. */
function freeze(value: unknown): void {
  if (typeof value !== 'object' || value === null) return;
  for (const [name, part] of Object.entries(Object.freeze(value))) if (!FROM_EVENTS.has(name)) freeze(part);
}

const details = defineLazyFields<StepState, Packed>(
  DETAILS,
  ({ model, text }) => JSON.parse(inflate(text, model)),
  freeze,
);
/** By a step's list of items. */
const models = new WeakMap<object, Buffer>();

export const isPacked = details.isLazy;

/** The fold must call this before it changes anything within a step's details. */
export const unpack = details.materialize;

export function packIfDone(state: JobState, step: StepState): void {
  const { name, index = 0 } = splitId(step.id);
  const [list, place] = [state.lists[recordKey(name)], state.stepIndex[recordKey(step.id)]];
  if (step.status !== 'succeeded' || isUndoId(step.id) || index < FIRST_PACKED || !list || place === undefined) return;
  const json = JSON.stringify(Object.fromEntries(DETAILS.map((field) => [field, step[field]])));
  const model = models.get(list) ?? Buffer.from(json);
  models.set(list, model);
  state.steps[place] = details.create(step, { model, text: deflate(json, model) });
}
