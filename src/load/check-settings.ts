// What is wrong with a catalog's accounts, sources and policy that its schema cannot tell.

import * as z from 'zod';
import { own } from '../base/json.js';
import { lazily } from '../base/lazily.js';
import type { Path } from '../base/place.js';
import type { CatalogSettings, Source } from '../language/catalog.js';
import { type Route, routeSchema } from '../language/route.js';
import { checkWebAddress } from '../language/route-kind.js';
import { httpSchema } from '../transports/http/schema.js';
import { checkMcpServer, mcpServerSchema } from '../transports/mcp/definition.js';
import { checkAuth } from './check-auth.js';
import { checkRouteKeys } from './check-route.js';
import { checkSignIn } from './check-sign-in.js';
import { parseWith } from './document.js';
import type { Findings } from './findings.js';
import { applyOverride } from './overrides.js';

function checkAccounts({ accounts }: CatalogSettings, found: Findings): void {
  for (const [name, account] of Object.entries(accounts)) {
    const here = found.within('accounts', name);
    here.hosts(['hosts'], account.hosts);
    here.accounts(['standIns'], account.standIns, accounts);
    checkAuth(name, account, here);
    checkSignIn(account, here);
    for (const [index, other] of account.standIns.entries()) {
      const standIn = own(accounts, other);
      const further = standIn?.scopes.filter((scope) => !account.scopes.includes(scope)) ?? [];
      const cannot = (why: string) => here.add(['standIns', index], `"${other}" cannot stand in: it has ${why}`);
      if (standIn && standIn.owner !== account.owner) cannot('another owner');
      else if (further.length > 0) cannot(`the further scope ${further.join(', ')}`);
    }
  }
}

/** An override gives some of a route's keys, and some of those in `http` and `mcp`. Null removes one. */
const overrideSchema = lazily(() => {
  const pages = httpSchema.shape.pages.unwrap().partial();
  const http = httpSchema.extend({ pages }).partial();
  const mcp = mcpServerSchema.extend({ tool: z.string() }).partial();
  return z.strictObject({ ...routeSchema.shape, http, mcp }).partial();
});

async function checkSource(source: Source, path: Path, accounts: object, all: Findings): Promise<void> {
  const found = all.within(...path);
  if (!source.openapi === !source.mcp) found.add([], 'needs exactly one of openapi and mcp');
  if (source.mcp) checkMcpServer(source.mcp, found);
  if (source.mcp && source.baseUrl) found.add(['baseUrl'], 'goes with `openapi`; an MCP server has `mcp.url`');
  else checkWebAddress(['baseUrl'], source.baseUrl, found);
  await checkRouteKeys({ account: source.account, priceUsd: source.priceUsd }, accounts, found);

  for (const [name, keys] of Object.entries(source.overrides)) {
    if (found.isFull) return;

    const route = parseWith(overrideSchema(), applyOverride({}, keys), found.problems, [...path, 'overrides', name]);
    if (route) await checkRouteKeys(route as Partial<Route>, accounts, found.within('overrides', name));
  }
}

export async function checkSettings(settings: CatalogSettings, found: Findings): Promise<void> {
  const { accounts, sources, policy } = settings;
  checkAccounts(settings, found);
  const ids = new Set<string>();
  for (const [index, source] of sources.entries()) {
    if (ids.has(source.id)) found.add(['sources', index, 'id'], `duplicate id "${source.id}"`);
    ids.add(source.id);
    await checkSource(source, ['sources', index], accounts, found);
  }
  found.accounts(['policy', 'accounts'], policy.accounts, accounts);
  found.accounts(['policy', 'allow', 'accounts'], policy.allow.accounts, accounts);
  found.hosts(['policy', 'allow', 'hosts'], policy.allow.hosts);
}
