// Keeps the planner within the job's `allow`: its accounts, its hosts and the desktop.

import { hostAllowed, parseWebUrl } from '../../base/hosts.js';
import { type Route, routeSchema } from '../../language/route.js';
import type { Proposal } from '../ledger/events.js';
import type { JobState } from '../ledger/state.js';
import { mayUse } from '../routing/accounts.js';
import type { World } from '../world.js';
import type { CallRefusal, RequestArguments } from './port.js';

const MAX_MATCHES = 8;
const MAX_PHRASE = 200;

export const refused = (reason: string): CallRefusal => ({ status: 'refused', reason });
export const invalid = (reason: string): CallRefusal => ({ status: 'invalid', reason });

export function refuseAccount(state: JobState, account: string | undefined): CallRefusal | undefined {
  return mayUse(state, account, true)
    ? undefined
    : refused(`the account ${account} is not in the job's allow.accounts.`);
}

/** A source counts as having some, since only asking it would tell. */
export function hasAllowedRoutes(state: JobState, { catalog }: World): boolean {
  const { written, settings } = catalog;
  return !written || settings.sources.length > 0 || written.some(({ account }) => mayUse(state, account, true));
}

export async function findAllowedRoute(state: JobState, { catalog }: World, id: string): Promise<Route | undefined> {
  const route = await catalog.route(id);
  return route && mayUse(state, route.account, true) ? route : undefined;
}

/** The route as the planner is shown it: with only the phrases by which `run_step` reaches it, or else with its id. */
export async function findShownRoute(state: JobState, world: World, id: string): Promise<Route | undefined> {
  const route = await findAllowedRoute(state, world, id);
  if (!route) return undefined;
  const does: string[] = [];
  for (const phrase of route.does) {
    const isReached = (await world.catalog.candidates(phrase)).some((other) => other.id === id);
    if (isReached && phrase.length <= MAX_PHRASE) does.push(phrase);
  }
  const leftOut = route.does.filter((phrase) => !does.includes(phrase));
  return { ...route, does: does.length > 0 ? does : [id], description: route.description ?? leftOut.at(-1) };
}

export async function searchAllowedRoutes(state: JobState, world: World, query: string): Promise<Route[]> {
  const routes: Route[] = [];
  for (const { id } of await world.catalog.search(query, 200)) {
    const route = await findShownRoute(state, world, id);
    if (route) routes.push(route);
    if (routes.length === MAX_MATCHES) break;
  }
  return routes;
}

/** A route for one instruction: a browser that starts at `url`, or without one a desktop. */
export function proposeSandbox(state: JobState, args: RequestArguments['browse' | 'desktop']): Proposal | CallRefusal {
  const { hosts, desktop } = state.created.job.allow;
  const { url: address, instruction, account, effect = 'read' } = args;
  const propose = (id: string, kind: object): Proposal => {
    const route = { id, does: id, account, effect, priceUsd: 0, input: { instruction: 'string' }, ...kind };
    return { sandbox: routeSchema.parse(route), instruction };
  };
  // The instruction goes in as an input, so that nothing in it is taken for a placeholder.
  const template = { instruction: '{instruction}' };

  if (address === undefined) {
    // Rule: the planner gets a desktop only if `allow.desktop` says so.
    if (!desktop) return refused("the job's allow.desktop is false.");
    return propose('desktop', { desktop: template });
  }
  const url = parseWebUrl(address);
  if (!url) return invalid('url must be a whole http or https address.');
  // Rule: the planner's browser starts only on a host in `allow.hosts`.
  if (!hostAllowed(url, hosts))
    return refused(`${url.host} is not in the job's allow.hosts (${hosts.join(', ') || 'empty'}).`);
  const literalUrl = url.href.replaceAll('{', '%7B').replaceAll('}', '%7D');
  const commits = effect === 'write' && args.commits !== 1 ? args.commits : undefined;
  // `allow.hosts` says where it may go and write, so it does not take the place of the default for a page's parts.
  return propose('browse', {
    browser: { url: literalUrl, hosts, fetchPublic: true, ...(commits && { commits }), ...template },
  });
}
