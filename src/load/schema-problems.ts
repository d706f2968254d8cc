// Turns zod's issues into causes that a person can act on.
import { distance } from 'fastest-levenshtein';
import type * as z from 'zod';
import { at, kindOfValue, type Path } from '../base/place.js';

export interface Problem {
  path: Path;
  cause: string;
}

/** The end of a message that names the known word nearest to `word`, if there is any. */
export function nearest(word: string, known: Iterable<string>): string {
  const typed = word.slice(0, 64).toLowerCase();
  const ranked = [...known].map((name) => ({ name, away: distance(typed, name.slice(0, 64).toLowerCase()) }));
  const [best] = ranked.sort((a, b) => a.away - b.away);
  return best ? `; the nearest is "${best.name}"` : '';
}

const KINDS = new Map([
  ['string', 'text'],
  ['number', 'a number'],
  ['int', 'a whole number'],
  ['boolean', 'true or false'],
  ['array', 'a list'],
  ['tuple', 'a list'],
  ['object', 'a map'],
  ['record', 'a map'],
]);

/** A map with more keys than this is better looked up than listed. */
const MOST_KEYS_NAMED = 5;

const listKeys = ({ inst }: z.core.$ZodRawIssue): string[] =>
  Object.keys((inst as z.ZodObject | undefined)?.shape ?? {});

/** A key that is far from all that are known was no typo, and the nearest would mislead. */
function suggestKey(key: string, known: string[]): string {
  const typed = key.slice(0, 64).toLowerCase();
  const isNear = (name: string): boolean =>
    distance(typed, name.toLowerCase()) <= typed.length / 2 || name.toLowerCase().startsWith(typed);
  return known.length === 0 || known.some(isNear) ? nearest(key, known) : `; the keys here are ${known.join(', ')}`;
}

/** For zod's `error` option: only while parsing does an issue still know its schema and its input. */
export function wordIssue(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'unrecognized_keys') {
    const known = listKeys(issue);
    return issue.keys
      .slice(0, 20)
      .map((key) => `unknown key${suggestKey(key, known)}`)
      .join('\0');
  }
  if (issue.input === undefined) return 'is required';
  if (issue.code === 'invalid_value') return `expected ${issue.values.join(' or ')}`;
  if (issue.code === 'too_small' && issue.origin === 'number')
    return `expected ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}`;
  if (issue.code === 'too_big' && issue.origin === 'number')
    return `expected ${issue.inclusive ? 'at most' : 'less than'} ${issue.maximum}`;
  if (issue.code !== 'invalid_type') return undefined;
  const keys = listKeys(issue);
  const named = keys.length > 0 && keys.length <= MOST_KEYS_NAMED ? ` (its keys are ${keys.join(', ')})` : '';
  const hint = issue.expected === 'string' && ['number', 'boolean'].includes(typeof issue.input) ? ' (quote it)' : '';
  return `expected ${KINDS.get(issue.expected) ?? issue.expected}, got ${kindOfValue(issue.input)}${hint}${named}`;
}

export function listProblems(issues: readonly z.core.$ZodIssue[], above: Path = []): Problem[] {
  return issues.flatMap((issue): Problem[] => {
    const path = [...above, ...(issue.path as Path)];
    if (issue.code === 'unrecognized_keys') {
      const causes = issue.message.split('\0');
      return issue.keys.map((key, index) => ({ path: [...path, key], cause: causes[index] ?? 'unknown key' }));
    }
    if (issue.code !== 'invalid_union' || issue.errors.length === 0) return [{ path, cause: issue.message }];
    const branches = issue.errors.map((branch) => listProblems(branch));
    // A branch that found fault only within the value is the one that was meant, above all if its own keys fit.
    const countOwnKeys = (all: Problem[]) => all.filter((one) => one.path.length === 1).length;
    const [meant] = branches
      .filter((all) => all.every((one) => one.path.length > 0))
      .sort((a, b) => countOwnKeys(a) - countOwnKeys(b) || a.length - b.length);
    if (meant) return meant.map((one) => ({ ...one, path: [...path, ...one.path] }));
    return [{ path, cause: [...new Set(branches.flat().map((one) => at(one.path, one.cause)))].join('; or ') }];
  });
}
