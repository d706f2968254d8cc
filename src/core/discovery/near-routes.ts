// The catalog's routes that could do a read step, best first, each with the step's inputs mapped.
import { findReadOnlyHint } from '../../language/read-only-hint.js';
import type { Route } from '../../language/route.js';
import { serves } from '../../language/route-fields.js';
import type { Contract } from '../ledger/contract.js';
import type { Mapping } from '../ledger/match.js';
import type { JobState } from '../ledger/state.js';
import { listRoutes, mayUse } from '../routing/accounts.js';
import { mapInput } from '../routing/route-input.js';
import type { World } from '../world.js';
import { findActionWord } from './actions.js';
import { pairInputs } from './address.js';
import { listFilters } from './filters.js';
import { matchInputs } from './inputs.js';
import { applyMapping, readMapping } from './mapping.js';
import { countWordGaps, listObjectTerms } from './words.js';

const SEARCHED = 50;
/** With two attempts each and the step's own read, that is nine calls. */
const MOST_TRIED = 4;

export interface NearRoute {
  route: Route;
  mapping: Mapping;
}

export interface NearRoutes {
  usable: NearRoute[];
  /** Those that say the same as the step, and cannot take its input or may change something. */
  unfit: { route: string; reason: string }[];
}

/** A sandbox, a model and a person give whatever they are asked for, so their results show nothing about them. */
export const isPlainCall = ({ http, cli, mcp, run }: Route): boolean => (http ?? cli ?? mcp ?? run) !== undefined;

/** Nobody has said that an imported GET only reads. */
const isReadByGuess = ({ written }: World['catalog'], { id, http, reviewed }: Route): boolean =>
  http !== undefined && reviewed === undefined && !written?.some((route) => route.id === id);

function mayTry(state: JobState, route: Route, contract: Contract): boolean {
  // A stand-in or no account would pass the account gate, but could hold other records.
  const isOnAccount = (route.account ?? null) === contract.account && mayUse(state, route.account);
  return isOnAccount && isPlainCall(route) && (serves(route, 'read') || findReadOnlyHint(route) === true);
}

/** `excluded` are the ids of routes that need no trial, such as those that are known to be down. */
export async function findNearRoutes(
  state: JobState,
  { catalog }: Pick<World, 'catalog'>,
  contract: Contract,
  excluded: string[],
): Promise<NearRoutes> {
  const declared = await listRoutes(state, contract, catalog);
  const mostMissing = Math.floor(listObjectTerms(contract.do).length / 2);
  const rated: (NearRoute & { distance: number })[] = [];
  const unfit: NearRoutes['unfit'] = [];
  for (const { id } of await catalog.search(contract.do, SEARCHED)) {
    const route = excluded.includes(id) ? undefined : await catalog.route(id);
    if (!route || !mayTry(state, route, contract)) continue;
    const others = declared.filter((other) => other.id !== id);
    const pairs = others.map((other) => pairInputs(other, route)).find((found) => found !== undefined);
    const mapping = matchInputs(route, contract, others.flatMap(listFilters), pairs);
    const mapped = 'problem' in mapping ? mapping : await mapInput(applyMapping(route, mapping), contract.input);
    const pairing = { route, mapping: 'problem' in mapping ? readMapping(route) : mapping, contract };
    const { missing, extra } = pairs ? { missing: 0, extra: -1 } : countWordGaps(pairing);
    if (missing > mostMissing) continue;
    const action = isReadByGuess(catalog, route) ? findActionWord(pairing) : undefined;
    if (action !== undefined) {
      const reason = `it says "${action}" and may change something, so it is not tried without \`reviewed: read\``;
      if (missing === 0 && !('problem' in mapped)) unfit.push({ route: id, reason });
      continue;
    }
    // A route with the address of the step's own comes first.
    // A route that lacks a word of the step is never proven, so a wordy one comes before it.
    // A tool that a person must first approve as a read comes after all that need nobody.
    const distance = 10 * missing + extra + (serves(route, 'read') ? 0 : 1000);
    if (!('problem' in mapped || 'problem' in mapping)) rated.push({ route, mapping, distance });
    else if ('problem' in mapped && missing === 0) unfit.push({ route: id, reason: mapped.problem });
  }
  const usable = rated.sort((a, b) => a.distance - b.distance).slice(0, MOST_TRIED);
  return { usable, unfit: unfit.slice(0, MOST_TRIED) };
}

/** The end of a message about a step that has no other route. */
export function describeNearRoutes({ usable }: NearRoutes): string {
  if (usable.length === 0) return '';
  const advice =
    '`byway routes discover JOB --save` proves one while the step still works, and `recover: search` on the step tries them when it fails';
  return `; near matches: ${usable.map(({ route }) => route.id).join(', ')}. ${advice}`;
}
