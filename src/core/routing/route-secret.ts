// What a route does with its account's secret: the `credential` gate.
import { hostAllowed, secretMayGo } from '../../base/hosts.js';
import type { JsonObject } from '../../base/json.js';
import { findOAuth2, findSigV4 } from '../../language/auth.js';
import type { Account } from '../../language/catalog.js';
import { findOrigin, placeholdersIn } from '../../language/placeholders.js';
import { definitions, listKinds, perRoute, type Route, traitsOf } from '../../language/route.js';

export const placesSecret = perRoute((route) =>
  listKinds(route).some((kind) =>
    definitions[kind].secretFields.some((field) =>
      placeholdersIn((route[kind] as JsonObject)[field]).includes('$secret'),
    ),
  ),
);

/** The route names the secret, so it cannot run without one. */
function asksForSecret(route: Route): boolean {
  return placesSecret(route) || traitsOf(route).secretEnv !== undefined;
}

/** Whether Byway signs in for the route. One that has `{$secret}` and `allowPost` does so by itself. */
export function usesSignIn(route: Route, account: Account | undefined): boolean {
  if (!route.browser || !account?.signIn) return false;
  return !placesSecret(route) || route.browser.allowPost.length === 0;
}

/** Whether an attempt on this route resolves the account's secret. */
export function needsSecret(route: Route, account: Account | undefined): boolean {
  if (account?.secret === undefined) return false;
  if (usesSignIn(route, account)) return true;
  const { getsSecret } = traitsOf(route);
  return asksForSecret(route) || getsSecret === 'always' || (getsSecret === 'byAccountAuth' && account.auth !== 'none');
}

function outsideHosts(url: string, { hosts }: Account): string | undefined {
  const origin = findOrigin(url);
  if (secretMayGo(origin, hosts)) return undefined;
  return hostAllowed(origin, hosts)
    ? `it would send the secret to ${origin} unencrypted; use https, or write that entry of \`hosts\` with http://`
    : `it would send the secret to ${origin}, which is not in the account's \`hosts\``;
}

function findSigningProblem(route: Route, account: Account): string | undefined {
  if (!findSigV4(account) || traitsOf(route).getsSecret !== 'byAccountAuth') return undefined;
  return route.http ? outsideHosts(route.http.url, account) : 'sigv4 signs only the requests of an `http` route';
}

/** Why the `credential` gate rejects the route. Whether the secret can be resolved is for the caller to ask. */
export function credentialProblem(route: Route, account: Account | undefined): string | undefined {
  const oauth2 = findOAuth2(account);
  if (account?.secret === undefined) {
    if (!asksForSecret(route)) return account && findSigningProblem(route, account);
    return account
      ? `it needs a secret, and the account ${route.account} has none`
      : 'it needs a secret, and has no account';
  }
  if (usesSignIn(route, account) && placesSecret(route))
    return "the account's `signIn` signs it in, and the secret cannot be typed after that; take {$secret} out of it";
  const { url, sandbox } = traitsOf(route);
  if (url === undefined || !needsSecret(route, account)) return undefined;
  if (!sandbox) return outsideHosts(url, account) ?? (oauth2 && outsideHosts(oauth2.tokenUrl, account));
  // A page may lead to another host's sign-in form, so the browser checks where a `fill` lands when it gets there.
  return url.includes('{$secret}') || account.hosts.length === 0 ? outsideHosts(url, account) : undefined;
}
