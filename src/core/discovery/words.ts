// Whether a route says that it does what a step does. Values cannot tell while, say, every pull request is pinned.
import type { JsonObject } from '../../base/json.js';
import { lazily } from '../../base/lazily.js';
import { splitWords } from '../../language/phrase.js';
import type { Route } from '../../language/route.js';
import { extractTerms, findSimilarTerms } from '../../language/terms.js';
import type { Mapping } from '../ledger/match.js';
import { listFixedInputs, listTargets } from './mapping.js';
import { isLimit } from './names.js';

export interface Wanted {
  do: string;
  input: JsonObject;
}

const listVerbs = lazily(
  () => new Set(extractTerms('list get show fetch read view retrieve return search find lookup all every')),
);
/** Words with which descriptions say where records are or how they are named, and not which of them are left out. */
const listScopeWords = lazily(
  () => new Set(extractTerms('repository project workspace account user single information detail id name')),
);
const NUMBER = /^(\d+|two|thre|four|fiv|six|seven|eight|nin|ten)$/;

/** The words of a phrase that say what is read. */
export const listObjectTerms = (phrase: string): string[] =>
  extractTerms(phrase).filter((term) => !listVerbs().has(term));

function listUnknownWords(phrase: string, known: string[]): string[] {
  const isKnown = (term: string) => [term, ...findSimilarTerms(term)].some((one) => known.includes(one));
  return [...new Set(splitWords(phrase))].filter((word) => !listObjectTerms(word).every(isKnown));
}

export interface WordGaps {
  /** The words of the step's `do` that nothing in the route or its inputs accounts for. */
  missing: string[];
  /** The words of the route that nothing in the step accounts for. */
  extra: string[];
}

export function compareWords(route: Route, mapping: Mapping, wanted: Wanted): WordGaps {
  const given = [...Object.entries(wanted.input), ...listFixedInputs(route, mapping)];
  const names = given.flatMap(([name]) => [name, ...listTargets(mapping, name)]);
  const values = given.flatMap(([, value]) => (typeof value === 'string' ? value : []));
  const sent = [...names, ...values].flatMap(extractTerms);
  const hasLimit = names.some(isLimit);
  const missing = listUnknownWords(wanted.do, [...route.does.flatMap(extractTerms), ...sent]);
  // An imported route's last phrase is its summary, which says more than its operation's name.
  const extra = listUnknownWords(route.does.at(-1) ?? '', [...extractTerms(wanted.do), ...sent]);
  const isScope = (word: string) => listObjectTerms(word).every((term) => listScopeWords().has(term));
  return {
    missing: missing.filter((word) => !(hasLimit && extractTerms(word).every((term) => NUMBER.test(term)))),
    extra: extra.filter((word) => !isScope(word)),
  };
}

export function doubtWords({ missing, extra }: WordGaps): string[] {
  return [
    ...(missing.length > 0 ? [`its description does not say "${missing.join(' ')}", as the step does`] : []),
    ...(extra.length > 0 ? [`its description says "${extra.join(' ')}", and the step does not`] : []),
  ];
}
