// The items of a long list differ in little. One that has succeeded keeps its details only as the text by which they
// differ from another item's, which takes a quarter of the memory. It reads like any other step.
import { defineLazyFields } from '../../base/lazy-fields.js';
import { isUndoId } from '../../language/undo.js';
import { type JobState, recordKey, type StepState, splitId } from './state.js';

/** A shorter list is not worth the work. */
const FIRST_PACKED = 100;
const DETAILS = ['contract', 'hash', 'write', 'attempts', 'confirmations', 'rejected', 'grants'] as const;
/** A length is written as one character, counted from this code, which is past the comma's. */
const ZERO = 48;
const LONGEST_SHARED = 200;

/** `text` has, for each stretch of the JSON between commas, how much of it begins as in `model`, and then the rest. */
interface Packed {
  model: string[];
  text: string;
}

function encode(parts: string[], model: string[]): string {
  const shorten = (part: string, index: number): string => {
    const other = model[index] ?? '';
    let shared = 0;
    while (shared < Math.min(part.length, LONGEST_SHARED) && part[shared] === other[shared]) shared++;
    return String.fromCharCode(ZERO + shared) + part.slice(shared);
  };
  return parts.map(shorten).join();
}

function decode({ model, text }: Packed): Partial<StepState> {
  const restore = (part: string, index: number): string =>
    (model[index] ?? '').slice(0, part.charCodeAt(0) - ZERO) + part.slice(1);
  return JSON.parse(text.split(',').map(restore).join());
}

const details = defineLazyFields<StepState, Packed>(DETAILS, decode);
/** By a step's list of items. */
const models = new WeakMap<object, string[]>();

export const isPacked = details.isLazy;

/** The fold must call this before it changes anything within a step's details. */
export const unpack = details.materialize;

export function packIfDone(state: JobState, step: StepState): void {
  const { name, index = 0 } = splitId(step.id);
  const [list, place] = [state.lists[recordKey(name)], state.stepIndex[recordKey(step.id)]];
  if (step.status !== 'succeeded' || isUndoId(step.id) || index < FIRST_PACKED || !list || place === undefined) return;
  const parts = JSON.stringify(Object.fromEntries(DETAILS.map((field) => [field, step[field]]))).split(',');
  const model = models.get(list) ?? parts;
  models.set(list, model);
  state.steps[place] = details.create(step, { model, text: encode(parts, model) });
}
