// Opens a catalog from a file or an object: fills in its variables, checks it, and adds its sources.
import { dirname, resolve } from 'node:path';
import * as z from 'zod';
import { LIMITS } from '../base/limits.js';
import { type Catalog, type CatalogSettings, catalogSchema } from '../language/catalog.js';
import { phraseKey } from '../language/phrase.js';
import { type Route, routeSchema, traitsOf, withKindDefaults } from '../language/route.js';
import { catalogSlot } from '../load/as-written.js';
import { checkModelNames, checkModelUse } from '../load/check-models.js';
import { checkRoute } from '../load/check-route.js';
import { checkSettings } from '../load/check-settings.js';
import { findDestinations, type VariableUse } from '../load/destinations.js';
import { parseWith, readSource, refusal, refuse, type Source } from '../load/document.js';
import { createVariableFiller } from '../load/environment.js';
import { Findings } from '../load/findings.js';
import { namedJobs } from '../load/load-job.js';
import { toPlainJson } from '../load/plain.js';
import { type SourceOptions, withSources } from './sources/catalog.js';

/** Routes are parsed one at a time, so that a large catalog with a fault in each is refused as soon as a small one. */
const outlineSchema = catalogSchema.extend({ routes: z.array(z.unknown()).default([]) });

async function checkCatalog(source: Source, env: SourceOptions['env'] = process.env) {
  const found = new Findings();
  const urlTokens = new Map<string, string>();
  const fillVariables = createVariableFiller(env, found.problems, urlTokens);
  const uses: VariableUse[] = [];
  const value =
    toPlainJson(source, LIMITS.catalogBytes, catalogSlot, (text, path, slot) => {
      const filled = fillVariables(text, path, slot);
      if (filled !== text) uses.push({ path: [...path], text });
      return filled;
    }) ?? {};
  refuse(source, found.problems);
  const outline = parseWith(outlineSchema, value, found.problems);
  if (!outline) throw refusal(source, found.problems);
  const { routes: written, ...settings } = outline;
  await checkSettings(settings, found);
  const byId = new Map<string, Route>();
  for (const [index, keys] of written.entries()) {
    if (found.isFull) break;
    const route = parseWith(routeSchema, withKindDefaults(keys), found.problems, ['routes', index]);
    if (!route) continue;
    if (byId.has(route.id)) found.add(['routes', index, 'id'], `duplicate id "${route.id}"`);
    byId.set(route.id, route);
    await checkRoute(route, settings.accounts, found.within('routes', index));
    checkModelUse(route, settings.models, found.within('routes', index));
  }
  checkModelNames(settings.models, [...byId.values()], found);
  refuse(source, found.problems);
  const destinations = findDestinations(uses, env, { routes: [...byId.values()], sources: settings.sources });
  return { byId, destinations, urlTokens, settings: settings satisfies CatalogSettings };
}

async function build(source: Source, dir: string, file: string | undefined, options: SourceOptions): Promise<Catalog> {
  const { byId, settings, destinations, urlTokens } = await checkCatalog(source, options.env);
  const routes = [...byId.values()];
  const byPhrase = new Map<string, Route[]>();
  for (const route of routes) {
    for (const key of new Set(route.does.map(phraseKey))) {
      if (!byPhrase.get(key)?.push(route)) byPhrase.set(key, [route]);
    }
  }
  const candidates = async (phrase: string) => byPhrase.get(phraseKey(phrase)) ?? [];
  const route = async (id: string) => byId.get(id);
  const jobNames = () => namedJobs({ dir });
  const examineModule: Catalog['examineModule'] = async (one) => {
    const { module } = traitsOf(one);
    if (module === undefined || options.modulesElsewhere) return undefined;
    return (await import('../transports/function/modules.js')).examineModule(dir, module);
  };
  return withSources(
    { file, dir, settings, destinations, urlTokens, jobNames, examineModule, written: routes, candidates, route },
    options,
  );
}

export async function loadCatalog(file: string, options: SourceOptions = {}): Promise<Catalog> {
  return build(await readSource(file, LIMITS.catalogBytes), dirname(resolve(file)), resolve(file), options);
}

export async function catalogFrom(value: unknown, dir: string, options: SourceOptions = {}): Promise<Catalog> {
  return build({ value, label: 'catalog' }, resolve(dir), undefined, options);
}
