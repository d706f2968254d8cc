// The routes of an undo: whether one could run at all, and which of them lead to where the write went.
import type { Catalog } from '../../language/catalog.js';
import type { Step } from '../../language/job.js';
import { type Route, tierOf } from '../../language/route.js';
import { tiers } from '../../language/route-fields.js';
import { listPossibleSends } from '../ledger/results.js';
import type { JobState, StepState } from '../ledger/state.js';
import { listRoutes } from '../routing/accounts.js';
import { listHosts } from '../routing/destinations.js';
import { findMissingSecret } from '../routing/gates.js';
import { findUntakenInput } from '../routing/route-input.js';
import type { World } from '../world.js';

/** Why the step's undo could not run, whatever its write gives. */
export async function findUndoProblem(state: JobState, world: World, { undo }: Step): Promise<string | undefined> {
  if (typeof undo !== 'object') return undefined;
  const required = Object.keys(undo.input).filter((name) => !name.endsWith('?'));
  const problems: string[] = [];
  for (const route of await listRoutes(state, undo, world.catalog)) {
    const untaken = findUntakenInput(route, required);
    const problem = untaken === undefined ? await findMissingSecret(route, world) : `it takes no input "${untaken}"`;
    if (problem === undefined) return undefined;
    problems.push(`${route.id}: ${problem}`);
  }
  return problems.join('; ') || `no route does "${undo.do}"`;
}

/** By their accounts, or else by their hosts. Undefined if one has neither, as a person or a function may. */
function isSameProvider(a: Route, b: Route): boolean | undefined {
  if (a.account !== undefined && b.account !== undefined) return a.account === b.account;
  const [[first], [second]] = [listHosts([a]), listHosts([b])];
  return first === undefined || second === undefined ? undefined : first === second;
}

/**
 * The undo's `only`, less the routes of other providers, to which the write's id may mean another record. An undo that
 * is meant for a third place, such as a ticket to the accounts team, keeps its routes.
 */
export async function narrowToProvider(
  state: JobState,
  catalog: Catalog,
  write: StepState,
  undo: Pick<Step, 'only'> & { do: string },
) {
  const writers = write.contract ? await listRoutes(state, write.contract, catalog) : [];
  const sentBy = listPossibleSends(write).at(-1)?.route;
  const used = writers.find(({ id }) => id === sentBy);
  if (!used) return undo.only;
  const routes = await listRoutes(state, undo, catalog);
  const hasOwn = routes.some((route) => isSameProvider(route, used));
  const isRival = (route: Route): boolean =>
    isSameProvider(route, used) === false && (hasOwn || writers.some((writer) => isSameProvider(route, writer)));
  if (!routes.some(isRival)) return undo.only;
  // The order of `only` is the order in which routes are tried.
  const rank = (route: Route): number => undo.only?.indexOf(route.id) ?? tiers.indexOf(tierOf(route));
  return routes
    .filter((route) => !isRival(route))
    .sort((a, b) => rank(a) - rank(b))
    .map(({ id }) => id);
}
