// What is wrong with a step's `undo`, beyond what would be wrong with any write step.
import { listAccounts } from '../core/routing/accounts.js';
import type { Catalog } from '../language/catalog.js';
import { readsOf } from '../language/expression/evaluate.js';
import type { Step } from '../language/job.js';
import type { Route } from '../language/route.js';
import { serves } from '../language/route-fields.js';
import { fieldNames, isList } from '../language/shape/shape.js';
import { expressionsIn } from '../language/template.js';
import type { Findings } from './findings.js';

async function listRoutes({ do: phrase, only }: Pick<Step, 'do' | 'only'>, catalog: Catalog): Promise<Route[]> {
  const routes = phrase === undefined ? [] : await catalog.candidates(phrase, only);
  return routes.filter(({ id }) => only?.includes(id) ?? true);
}

/** The account that the undo is on if it names none: that of its write, if it has a route there. */
export async function inheritAccount(write: Step, undo: Step, catalog: Catalog): Promise<string | undefined> {
  const account = write.account ?? listAccounts(await listRoutes(write, catalog))[0];
  return undo.account ?? listAccounts(await listRoutes(undo, catalog)).find((name) => name === account);
}

/** These faults would show only once the job has failed, and would then leave the write standing. */
export async function checkUndo(write: Step, undo: Step, catalog: Catalog, found: Findings): Promise<void> {
  const routes = await listRoutes(undo, catalog);
  if (routes.length > 0 && !routes.some((route) => serves(route, 'write')))
    found.add(['do'], `an undo is a write, and every route that does "${undo.do}" is a read`);
  const lacksPrice = (some: Route[]): boolean =>
    some.length > 0 && some.every(({ priceUsd }) => typeof priceUsd !== 'number');
  if (undo.maxUsd === undefined && (lacksPrice(routes) || lacksPrice(await listRoutes(undo.confirm ?? {}, catalog))))
    found.add([], 'its price is not fixed, so give it a `maxUsd`, which is set aside for it');

  // What follows needs expressions that parse.
  if (found.problems.length > 0) return;
  const kept = isList(write.output) ? undefined : fieldNames(write.output);
  const read = expressionsIn(undo.input).flatMap((source) => [
    ...(readsOf(source).variables.get('output')?.members ?? []),
  ]);
  const dropped = kept && read.find((name) => !kept.includes(name));
  if (dropped !== undefined)
    found.add(['input'], `$output is the output of step ${write.id}, whose \`output\` names no field "${dropped}"`);
}
