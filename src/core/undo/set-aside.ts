// The money that a write keeps back for its undo, so that a job which has spent its budget can still undo within it.
import { ceilingInMicros, type Micros, priceInMicros } from '../../base/money.js';
import type { Catalog } from '../../language/catalog.js';
import type { Step } from '../../language/job.js';
import type { JobState } from '../ledger/state.js';
import { listRoutes } from '../routing/accounts.js';

/** `confirm` may look before the undo is sent, and looks after it. */
const LOOKS = 2;

/** The undo's `maxUsd`, or else one try on its dearest route, with its `confirm`. */
export async function quoteUndo(state: JobState, catalog: Catalog, { undo }: Step): Promise<Micros | undefined> {
  if (typeof undo !== 'object') return undefined;
  if (undo.maxUsd !== undefined) return ceilingInMicros(undo.maxUsd) || undefined;
  const findHighestPrice = async (wanted: { do: string; only?: string[] }): Promise<Micros> => {
    const prices = (await listRoutes(state, wanted, catalog)).map(({ priceUsd }) => priceUsd);
    return Math.max(0, ...prices.filter((price) => typeof price === 'number').map(priceInMicros));
  };
  const looks = undo.confirm ? LOOKS * (await findHighestPrice(undo.confirm)) : 0;
  return (await findHighestPrice(undo)) + looks || undefined;
}
