// What is wrong between a catalog's `models` and the routes that use them.
import { distance } from 'fastest-levenshtein';
import { own } from '../base/json.js';
import type { CatalogSettings } from '../language/catalog.js';
import { findModelProblem, isModelRole, modelRoles } from '../language/model.js';
import { type Route, traitsOf } from '../language/route.js';
import type { Findings } from './findings.js';

type Models = CatalogSettings['models'];

export function checkModelUse(route: Route, models: Models, found: Findings): void {
  const name = traitsOf(route).model;
  if (name === undefined) return;
  const settings = own(models, name);
  const problem = settings && findModelProblem(name, settings, `models.${name}`);
  if (problem) found.add(['model'], problem);
  if (settings) return;
  if (name === 'planner')
    found.add(['model'], 'needs `models.planner`, or a `use` that names another entry of `models`');
  else found.unknown(['model', 'use'], 'model', name, Object.keys(models));
}

/** `models` takes any name, so a misspelt role would leave its work to another model without a word. */
export function checkModelNames(models: Models, routes: Route[], found: Findings): void {
  for (const name of Object.keys(models)) {
    const role = modelRoles.find((one) => distance(name.toLowerCase(), one) <= 2);
    if (!role || isModelRole(name) || routes.some((route) => traitsOf(route).model === name)) continue;
    found.add(['models', name], `unknown key, which no route names in \`use\`; the nearest is "${role}"`);
  }
}
