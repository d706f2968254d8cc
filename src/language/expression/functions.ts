// JSONata's functions, each held to the evaluation's limits.
import jsonata from 'jsonata';
import { inexactDigits, parseJson } from '../../base/exact-json.js';
import { canonical } from '../../base/json.js';
import { BYTES_PER_VALUE, currentBudget, isFunction, measureSize, Refusal, tooLarge, VALUE_BYTES } from './limits.js';
import { refusePastExact } from './numbers.js';
import { admit, refuseInexact } from './values.js';

type Call = (...args: unknown[]) => unknown;
/** Replaces one of JSONata's functions, and may call the `original`. */
type Guard = (original: Call, ...args: unknown[]) => unknown;

const measureLength = (text: unknown): number => (typeof text === 'string' ? text.length : 0);

function countOccurrences(text: unknown, part: unknown): number {
  if (typeof text !== 'string' || typeof part !== 'string') return 0;
  if (part === '') return text.length;
  let count = 0;
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + part.length)) count++;
  return count;
}

/** Refuses a call that would take too many bytes, before it takes them. */
function guardCost(bytes: (...args: unknown[]) => number): Guard {
  return (original, ...args) => {
    if (bytes(...args) > VALUE_BYTES) throw tooLarge();
    return original(...args);
  };
}

/** A format string (JSONata's "picture") is turned into a regular expression or a loop that JSONata runs by itself. */
const withPicture: Guard = (original, ...args) => {
  if (args.some((argument) => measureLength(argument) > 10_000)) throw tooLarge();
  const isShort = args.every((argument) => measureLength(argument) <= 40) && countOccurrences(args[1], '][') < 6;
  return isShort ? original(...args) : currentBudget().interruptible(() => original(...args));
};

/** Refuses to take or give a number whose last digits are not sure. */
function guardExactness(guard: Guard = (original, ...args) => original(...args)): Guard {
  return (original, ...args) => {
    refusePastExact(args[0]);
    const result = guard(original, ...args);
    refusePastExact(result);
    return result;
  };
}

/** A running total can lose digits even when the final sum is small. */
const adding: Guard = (original, list) => {
  let total = 0;
  for (const item of Array.isArray(list) ? list : []) {
    total += item;
    refusePastExact(item);
    refusePastExact(total);
  }
  return original(list);
};

const byCharacter = guardCost((text) => measureLength(text) * BYTES_PER_VALUE);
const percentEncoded = guardCost((text) => measureLength(text) * 9);

const GUARDS: Record<string, Guard> = {
  pad: guardCost(
    (text, width, fill) =>
      (measureLength(text) + Math.abs(Number(width)) * (measureLength(fill) || 1)) * BYTES_PER_VALUE,
  ),
  join: guardCost((texts, separator) =>
    Array.isArray(texts) ? measureSize(texts) + texts.length * measureLength(separator) : 0,
  ),
  split: guardCost((text, separator) => countOccurrences(text, separator) * BYTES_PER_VALUE),
  replace: guardCost(
    (text, pattern, replacement) => countOccurrences(text, pattern) * (64 + measureLength(replacement)),
  ),
  encodeUrl: percentEncoded,
  encodeUrlComponent: percentEncoded,
  toMillis: withPicture,
  fromMillis: withPicture,
  formatNumber: guardExactness(withPicture),
  formatInteger: guardExactness(withPicture),
  parseInteger: guardExactness(withPicture),
  formatBase: guardExactness(),
  number: guardExactness(),
  power: guardExactness(),
  round: guardExactness(),
  sum: adding,
  average: adding,
  clone: (original, value) => admit(original(value)),
  // The originals of these two make a list of every character.
  length: (original, text) => {
    if (typeof text !== 'string') return original(text);
    let count = 0;
    for (let at = 0; at < text.length; at += (text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1) count++;
    return count;
  },
  substring: (original, text, start, length) => {
    const isHead = typeof text === 'string' && Number(start) >= 0 && Number(length) >= 0;
    return byCharacter(
      original,
      isHead ? text.slice(0, 2 * (Number(start) + Number(length)) + 2) : text,
      start,
      length,
    );
  },
  string: (original, value, pretty) => {
    const digits = inexactDigits(value);
    if (digits !== undefined) return digits;
    refuseInexact(value);
    if (pretty && measureSize(value) > VALUE_BYTES / 16) throw tooLarge();
    return measureSize(value) > 1e6
      ? currentBudget().interruptible(() => original(value, pretty))
      : original(value, pretty);
  },
  // The original compares every item with every other.
  distinct: (original, list) => {
    if (!Array.isArray(list) || list.length < 100) return original(list);
    const firsts = new Map<unknown, unknown>();
    for (const item of list) {
      currentBudget().check();
      const key = isFunction(item) ? item : canonical(item);
      if (!firsts.has(key)) firsts.set(key, item);
    }
    return Object.assign([...firsts.values()], 'sequence' in list ? { sequence: true } : {});
  },
  // The original's own comparison never passes a point where it could be stopped.
  sort: (original, list, after) => {
    const isAll = (type: string) => Array.isArray(list) && list.every((item) => typeof item === type);
    if (after !== undefined || !(isAll('number') || isAll('string'))) return original(list, after);
    const items = list as (string | number)[];
    const sort = () => items.toSorted((a, b) => (a < b ? -1 : a > b ? 1 : 0));
    return measureSize(items) > 1e6 ? currentBudget().interruptible(sort) : sort();
  },
};

/** These two give back a part of their argument, which may be a value of any size that the caller supplied. */
const BUILD_NOTHING = ['lookup', 'single'];

function readJson(text: string | undefined): unknown {
  try {
    return text === undefined ? undefined : admit(parseJson(text));
  } catch (error) {
    // The parser's own message quotes a few characters, which could be a part of a secret.
    throw error instanceof SyntaxError ? new Refusal('$parseJson was given a text that is not whole JSON') : error;
  }
}

async function createBounded(name: string): Promise<unknown> {
  const lookup = jsonata(`$${name}`);
  lookup.registerFunction('parseJson', readJson, '<s-:x>');
  const definition: { implementation: Call } = await lookup.evaluate(undefined);
  const guard = GUARDS[name];
  const builds = !BUILD_NOTHING.includes(name);
  // A proxy, because JSONata reads a function's arity and the names of its parameters from the function itself.
  const implementation = new Proxy(definition.implementation, {
    get: (target, key) => (key === 'toString' ? () => target.toString() : Reflect.get(target, key)),
    apply: (target, focus, args) => {
      const result = guard ? guard(target.bind(focus), ...args) : target.apply(focus, args);
      // Throwing here would leave a promise that nobody awaits, and its rejection would end the process.
      if (result instanceof Promise) return result;
      currentBudget().check(builds ? result : undefined);
      return result;
    },
  });
  return { ...definition, implementation };
}

const made = new Map<string, Promise<unknown>>();

export function boundedFunction(name: string): Promise<unknown> {
  if (!made.has(name)) made.set(name, createBounded(name));
  return made.get(name) as Promise<unknown>;
}
