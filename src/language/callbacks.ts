// Which callbacks a job hands out, and the swapping of one address for another in data.

import { formatStandIn } from '../base/callbacks.js';
import type { Json } from '../base/json.js';
import { rewrite } from '../base/redact.js';
import { readsOf } from './expression/evaluate.js';
import type { Job } from './job.js';
import { expressionsIn } from './template.js';

/** The names that a template gives to `$callback`. */
export function listCallbacks(template: Json): string[] {
  // Looking at the text first spares every other job the parsing.
  const sources = expressionsIn(template).filter((source) => source.includes('$callback'));
  return [...new Set(sources.flatMap((source) => [...(readsOf(source).variables.get('callback')?.members ?? [])]))];
}

export const listJobCallbacks = ({ steps }: Job): string[] => listCallbacks(steps.map(({ input }) => input));

export type Swap = [from: string, to: string];

/** Replaces each address in the texts of `value`, as it is or as a part of another URL. Unchanged data is not copied. */
export function swapAddresses<Value extends Json>(value: Value, swaps: Swap[]): Value {
  const spellings = swaps.flatMap((swap) => [swap, swap.map(encodeURIComponent) as Swap]);
  const swapIn = (text: string): string =>
    spellings.reduce((done, [from, to]) => done.replaceAll(from, () => to), text);
  return rewrite(value, (leaf) => (typeof leaf === 'string' ? swapIn(leaf) : leaf), swapIn) as Value;
}

/** Those of `names` whose stand-in is in `value`. */
export const findStandIns = (value: Json, names: readonly string[]): string[] =>
  names.filter((name) => swapAddresses(value, [[formatStandIn(name), '']]) !== value);
