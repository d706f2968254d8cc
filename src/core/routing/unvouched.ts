// `absentAfterSeconds` is the user's word for the route that they wrote. An imported one may filter its list otherwise.
import { own } from '../../base/json.js';
import type { Catalog } from '../../language/catalog.js';
import { phraseKey } from '../../language/phrase.js';
import type { Route } from '../../language/route.js';
import type { Contract } from '../ledger/contract.js';

/** Why the route proves no absence for a `confirm`, if it was imported and only shares a written route's phrase. */
export function explainUnvouched(catalog: Catalog, contract: Contract, { id }: Route): string | undefined {
  const { written = [], settings } = catalog;
  const named = [...contract.prefer, ...(contract.only ?? [])];
  if (named.includes(id) || written.some((route) => route.id === id)) return undefined;
  const isGivenPhrase = settings.sources.some(
    (source) => id.startsWith(`${source.id}.`) && own(source.overrides, id.slice(source.id.length + 1))?.does,
  );
  const meant = written.find(({ does }) => does.map(phraseKey).includes(phraseKey(contract.do)));
  if (isGivenPhrase || !meant) return undefined;
  return `the imported ${id} stood in for ${meant.id}, and may list other records; if its list is complete too, name it in confirm.prefer`;
}
