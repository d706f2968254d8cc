// Routes as a person or a model compares them. No transport key is shown: one may hold a value from the environment.

import { BywayError } from '../base/errors.js';
import { type Json, own } from '../base/json.js';
import { requiredInputs } from '../core/discovery/inputs.js';
import type { Catalog } from '../language/catalog.js';
import type { Effect } from '../language/fields.js';
import { findPageLimit, inputNames, kindOf, type Route, type RouteKind, tierOf, traitsOf } from '../language/route.js';
import type { Tier } from '../language/route-fields.js';

export interface RouteFacts {
  id: string;
  kind: RouteKind;
  tier: Tier;
  account: string | null;
  scopes: string[];
  effect: Effect;
  reviewed?: 'read';
  risk: number;
  priceUsd: number | string;
  staleSeconds: number;
  /** The names of its inputs, the required ones first. An optional one ends in `?`. */
  inputs: string[];
  paging: string | null;
}

export interface RouteView extends RouteFacts {
  does: string[];
  description?: string;
  input?: Json;
  map: Record<string, string>;
  /** Phrases that it shares with other operations of its source. A step that uses one must name it in `only`. */
  needsOnly?: string[];
  /** The other candidates for its phrases. */
  alternatives: RouteFacts[];
}

const MAX_ALTERNATIVES = 10;

function describePaging(route: Route): string | null {
  const max = findPageLimit(route);
  if (max === undefined) return null;
  const { next, into } = traitsOf(route).pages ?? {};
  if (next === undefined) return `as the reply shows, up to ${max}`;
  return `${into === undefined ? 'link in the reply' : `cursor in ${into}`}, up to ${max}`;
}

function describeRoute(route: Route, { settings }: Catalog): RouteFacts {
  const { id, account, effect, reviewed, risk, priceUsd, staleSeconds } = route;
  const required = requiredInputs(route);
  const optional = [...inputNames(route)].filter((name) => !required.includes(name));
  return {
    id,
    kind: kindOf(route),
    tier: tierOf(route),
    account: account ?? null,
    scopes: own(settings.accounts, account ?? '')?.scopes ?? [],
    effect,
    reviewed,
    risk,
    priceUsd,
    staleSeconds,
    inputs: [...required, ...optional.map((name) => `${name}?`)],
    paging: describePaging(route),
  };
}

async function explainMissing(catalog: Catalog, id: string): Promise<string> {
  for (const source of (await catalog.sources?.()) ?? []) {
    const skipped = source.skipped.find(({ operation }) => `${source.id}.${operation}` === id);
    if (skipped) return ` It was not imported: ${skipped.reason}.`;
  }
  const near = await catalog.search(id, 3);
  return near.length > 0 ? ` The nearest: ${near.map((hit) => hit.id).join(', ')}.` : '';
}

export async function describeRouteById(catalog: Catalog, id: string): Promise<RouteView> {
  const route = await catalog.route(id);
  if (!route) {
    throw new BywayError('not_found', `There is no route ${JSON.stringify(id)}.${await explainMissing(catalog, id)}`);
  }
  const { does, description, input, map } = route;
  const others = new Map<string, Route>();
  const needsOnly: string[] = [];
  for (const phrase of does) {
    const candidates = await catalog.candidates(phrase);
    if (!candidates.some((other) => other.id === id)) needsOnly.push(phrase);
    for (const other of candidates) if (other.id !== id) others.set(other.id, other);
  }
  return {
    ...{ id, does, description },
    ...describeRoute(route, catalog),
    input,
    map,
    ...(needsOnly.length > 0 && { needsOnly }),
    alternatives: [...others.values()].slice(0, MAX_ALTERNATIVES).map((other) => describeRoute(other, catalog)),
  };
}
