// Which of a catalog's `${NAME}`s say where a route's requests go, or as whom.

import { sha256 } from '../base/json.js';
import type { Path } from '../base/place.js';
import type { Catalog } from '../language/catalog.js';
import { definitions, type Route, routeKinds } from '../language/route.js';
import type { Variables } from '../language/variables.js';
import { findVariables } from './environment.js';
import { keysInRoute } from './overrides.js';

/** The words by which a header, an option or a command's variable names a place or an account. */
const PLACE_WORDS =
  /(^|[^a-z])(api|url|uri|host(name)?|endpoint|server|domain|account|acct|tenant|org|owner|workspace|profile|project|region|stage|env(ironment)?|context|cluster|namespace|repo|user(name)?|db|database|bucket)s?([^a-z]|$)/i;
/** The kinds of route that send something. What a person is asked names no destination. */
const SENDING_KIND = `(${routeKinds.filter((kind) => definitions[kind].tier !== 'human').join('|')})`;
const PLACE_FIELDS = new RegExp(`^(account|baseUrl|openapi|${SENDING_KIND}\\.(url|hosts\\.\\d+))$`);
const REQUEST_PARTS = new RegExp(`^${SENDING_KIND}\\.`);
const URL_HOST = /^[a-z][a-z\d+.-]*:\/\/(?:[^/?#]*@)?([\w.:[\]-]*)/is;
/** A connection string, or anything else with more in it than a name, may hold a password. */
const PLAIN_NAME = /^([\w./:-]{1,64}|[\w.+-]{1,40}@[\w.-]{1,64})$/;

export interface VariableUse {
  path: Path;
  text: string;
}

interface Owners {
  routes: readonly { id: string }[];
  sources: readonly { id: string }[];
}

/** The path of a URL can be a secret, as a webhook's is, and so can whatever is not known to name a place. */
function describeValue(value: string, isNamed: boolean): string {
  const host = URL_HOST.exec(value)?.[1];
  if (host !== undefined) return host;
  return isNamed && PLAIN_NAME.test(value) ? value : `a value with the hash ${sha256(value).slice(0, 6)}`;
}

/** `uses` are the catalog's texts that hold a variable. */
export function findDestinations(
  uses: VariableUse[],
  env: Record<string, string | undefined>,
  owners: Owners,
): Catalog['destinations'] {
  const variables: Variables = {};
  const byOwner = new Map<string, string[]>();
  for (const { path, text } of uses) {
    const [section, entry] = path;
    const field = keysInRoute(path).join('.');
    const isAccount = section === 'accounts';
    if (!isAccount && section !== 'routes' && section !== 'sources') continue;
    const owner = `${section} ${isAccount ? entry : owners[section][Number(entry)]?.id}`;
    for (const { name, value, before } of findVariables(text, env)) {
      const isInQuery = field.endsWith('url') && before.includes('?');
      const isInPath = /\/\/[^/]*\//.test(before);
      const isPlaceField = isAccount
        ? /^(secret|hosts|auth|signIn)/.test(field)
        : PLACE_FIELDS.test(field) && !isInQuery;
      const words = `${name} ${path.at(-1)} ${before.slice(-20)}`;
      const soundsLikePlace =
        REQUEST_PARTS.test(field) && (PLACE_WORDS.test(isInQuery ? name : words) || URL_HOST.test(value));
      if (!isPlaceField && !soundsLikePlace) continue;
      const shown = describeValue(value, (isPlaceField && !isInPath) || PLACE_WORDS.test(name));
      variables[name] ??= { shown, hash: sha256(value).slice(0, 16), isDefault: !env[name] || undefined };
      if (!byOwner.get(owner)?.push(name)) byOwner.set(owner, [name]);
    }
  }
  if (byOwner.size === 0) return undefined;
  const of = ({ id, account }: Route): string[] => {
    const sources = owners.sources.filter((source) => id.startsWith(`${source.id}.`));
    const names = [`routes ${id}`, `accounts ${account}`, ...sources.map((source) => `sources ${source.id}`)];
    return [...new Set(names.flatMap((name) => byOwner.get(name) ?? []))];
  };
  return { variables, of };
}
