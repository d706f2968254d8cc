// What is wrong with a route that its schema cannot tell.
import { eachText, type Path } from '../base/place.js';
import { isExpression } from '../language/expression/evaluate.js';
import { placeholdersIn } from '../language/placeholders.js';
import {
  definitions,
  findTemplates,
  inputNames,
  listKinds,
  type Route,
  type RouteKind,
  routeKinds,
  traitsOf,
} from '../language/route.js';
import { REPLY } from '../language/route-kind.js';
import { fieldNames } from '../language/shape/shape.js';
import type { Findings } from './findings.js';
import { nearest } from './schema-problems.js';
import { findUnfilled } from './unfilled.js';

const INPUT = { variables: ['input'] };

/** The keys that mean the same on a route, on a source and in an override. */
export async function checkRouteKeys(route: Partial<Route>, accounts: object, found: Findings): Promise<boolean> {
  found.accounts(['account'], route.account, accounts);
  if (!/^\s*unknown\s*$/i.test(String(route.priceUsd))) found.expressions(['priceUsd'], route.priceUsd, INPUT);
  found.expressions(['map'], route.map, INPUT);
  found.expressions(['fields'], route.fields, { ...INPUT, hasRecord: true });
  found.expressions(['result'], route.result, REPLY);
  route.failures?.forEach(({ when }, index) => void found.expressions(['failures', index, 'when'], when, REPLY));
  return found.shape(['input'], route.input);
}

/** Whether no placeholder stands in the scheme or host. */
function checkUrl(path: Path, url: string, route: Route, found: Findings): boolean {
  const origin = /^[^/?#]*(\/\/[^/?#]*)?/.exec(url)?.[0].replace(/\/\/.*@/s, '//');
  const [misplaced] = placeholdersIn(origin);
  if (misplaced) {
    const cause = url.includes(`\${${misplaced}}`)
      ? `\${${misplaced}} is not filled in: an environment variable's name is upper-case`
      : `{${misplaced}} cannot stand in a URL's scheme or host`;
    found.add(path, cause);
    return false;
  }
  const takesAnyName = route.input !== undefined && !fieldNames(route.input);
  if (takesAnyName) return true;
  const inputs = inputNames(route);
  for (const name of placeholdersIn(url)) {
    if (inputs.has(name) || name === '$key' || name === '$secret') continue;
    found.add(path, `the placeholder {${name}} is no input of this route${nearest(name, inputs)}`);
  }
  return true;
}

/** Anywhere else, `{$secret}` would be sent as it is written, or show in the list of processes. */
function checkSecretPlaces(route: Route, kind: RouteKind, found: Findings): void {
  eachText(route[kind], [kind], (text, path) => {
    if (!text.includes('{$secret}')) return;
    if (definitions[kind].secretFields.includes(String(path[1]))) {
      if (isExpression(text)) found.add(path, 'an expression cannot read the secret; write {$secret} in plain text');
      return;
    }
    const hint = traitsOf(route).program ? '; a command gets it by `secretEnv`' : '';
    found.add(path, `{$secret} may stand only in a URL, a header, a body, a form or a \`fill\`${hint}`);
  });
}

/** These texts take placeholders, so an expression in one would be sent as it is written. */
function checkPlaceholderTexts(route: Route, found: Findings): void {
  eachText(findTemplates(route), [], (text, path) => {
    const source = findUnfilled(text);
    if (source === undefined) return;
    const name = source === '$key' ? source : /^\$input\.(\w+)$/.exec(source)?.[1];
    const advice = name ? `write {${name}}` : "work the value out in the route's `map`, and write its {name}";
    found.add(path, `an expression is not filled in here; ${advice}`);
  });
}

export async function checkRoute(route: Route, accounts: object, found: Findings): Promise<void> {
  if (await checkRouteKeys(route, accounts, found)) checkTransport(route, found);
}

/** What only a whole route can tell, so an imported one is held to it once its override is in place. */
export function checkTransport(route: Route, found: Findings): void {
  const before = found.problems.length;
  const kinds = listKinds(route);
  if (kinds.length !== 1) found.add(kinds.slice(1, 2), `needs exactly one of ${routeKinds.join(', ')}`);
  const url = (path: Path, template: string) => checkUrl(path, template, route, found);
  for (const kind of kinds) {
    definitions[kind].check(route[kind], route, Object.assign(found.within(), { url }));
    checkSecretPlaces(route, kind, found);
  }
  checkPlaceholderTexts(route, found);
  if (!route.idempotency || found.problems.length > before || found.isFull) return;
  const advice = traitsOf(route).adviseOnKey();
  if (advice) found.add(['idempotency'], `this route never sends the key, so a resend could write twice: ${advice}`);
}
