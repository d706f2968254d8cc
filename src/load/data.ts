// A value that a program has marked as data, and how it is written at each place of a job so that it stays data.
import { isObject, type Json } from '../base/json.js';
import type { Path } from '../base/place.js';
import { quote } from '../language/template.js';

/** What {@link data} gives. Only a job's loader looks inside. */
export class Data<Value = unknown> {
  /** A copy made with `...` holds this and not the value, so it is refused and not sent empty. */
  readonly 'data() cannot be spread' = Symbol();
  readonly #value: Value;

  constructor(value: Value) {
    this.#value = value;
  }

  static unwrap(marked: Data): unknown {
    return marked.#value;
  }

  toString(): never {
    throw new TypeError('data() cannot be a part of a longer text. Join the text first, and mark the whole of it');
  }
}

/**
 * Marks a value in a job as data: nothing in it is evaluated, and its keys stay as they are. Use it for whatever a
 * person, a model or another system wrote.
 *
 * @example
 * ```ts
 * import { data, run } from 'byway';
 *
 * const title = process.argv[2] ?? '';
 * await run({ steps: [{ id: 'open', do: 'create issue', effect: 'write', input: { title: data(title) } }] });
 * ```
 */
export function data<const Value>(value: Value): Data<Value> {
  return new Data(value);
}

const TEMPLATE = /^(steps\.\d+\.)?(key$|files\.\d+\.name$)|^steps\.\d+\.((confirm\.)?input(\.|$)|(save|each)\.)/;
const NEVER_EVALUATED = /^(params(\.|$)|goal$|name$)/;

/** The value as the job must hold it at that place. Throws where it would be read as something other than data. */
export function placeData(value: Json, path: Path): Json {
  const place = path.join('.');
  if (TEMPLATE.test(place)) return quote(value);
  if (NEVER_EVALUATED.test(place)) return value;
  const field = /^steps\.\d+\.(\w+)$/.exec(place)?.[1];
  if (field === 'save' && isObject(value)) return quote(value);
  if (field === 'each') {
    if (Array.isArray(value)) return quote(value);
    throw new Error('data() must hold a list here');
  }
  if (field === 'if' || field === 'approve') {
    if (typeof value === 'boolean') return value;
    throw new Error('data() must hold true or false here');
  }
  throw new Error('data() cannot stand here; put the value in `input` or `params`, and read it from there');
}
