// Whether an operation says that it changes something. An import takes every GET for a read, yet some APIs cancel or
// delete by GET, and a search would send that with the step's own id.
import { singular, splitWords } from '../../language/phrase.js';
import type { Route } from '../../language/route.js';
import { hasReadingVerb, listExtraWords, type Pairing } from './words.js';

const ACTIONS = new Set(
  `accept ack acknowledge activate add approve archive assign block buy cancel capture charge claim clear close confirm
   consume create deactivate decline delete deploy dequeue destroy disable dismiss drop enable erase execute expire flush
   invite kill lock logout mark merge move pause pay pop publish purge reboot refund reject remove rename renew reopen
   resend reset restart restore resume retry revoke rotate run send set ship start stop submit subscribe suspend terminate
   toggle trigger unlock unsubscribe update void wipe`.split(/\s+/),
);

/** The verbs of a text about the operation, as in "Lists the messages and marks them. Deletes old ones." */
const VERB_IN_PROSE = /(?:^|[.;] |\b(?:and|also|then|this|it) )([a-z]+?)(?:e?s)\b/gi;

function listActions({ does, http, description = '' }: Route): string[] {
  const path = http?.url.replace(/^\w+:\/\/[^/]*|\{[^}]*\}|\?.*/g, ' ') ?? '';
  const verbs = [...description.toLowerCase().matchAll(VERB_IN_PROSE)].flatMap(([, verb = '']) => [verb, `${verb}e`]);
  return [...splitWords(`${does.join(' ')} ${path}`), ...verbs].filter((word) => ACTIONS.has(word));
}

export function findActionWord(pairing: Pairing): string | undefined {
  const { route, contract } = pairing;
  const actions = listActions(route);
  // No list has every verb, so a name with a strange word must also say that it reads.
  if (!route.does.some(hasReadingVerb)) return actions[0] ?? listExtraWords(pairing, route.does[0] ?? '')[0];
  // "Get a refund" reads a refund. Stems are not compared, or "closed" would excuse "close".
  const nouns = splitWords(contract.do).map(singular);
  return actions.find((word) => !nouns.includes(word));
}
