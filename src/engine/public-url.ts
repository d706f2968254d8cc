// Where a third party can reach this Byway's callbacks.

import { BywayError } from '../base/errors.js';
import { listCallbacks } from '../language/callbacks.js';
import type { Catalog } from '../language/catalog.js';
import type { Job } from '../language/job.js';
import type { Ports } from './ports.js';

export const NO_PUBLIC_URL =
  'the catalog has no `publicUrl`, so there is no address to give. Run `byway serve --callback-port N`, and set `publicUrl` to the address at which others reach that port';

/** A deployment's own address wins: the same catalog may name a developer's tunnel for local runs. */
export function findPublicUrl(ports: Ports, catalog: Catalog): string | undefined {
  return (ports.publicUrl ?? catalog.settings.publicUrl)?.replace(/\/+$/, '');
}

/** Found out at the step that sends the callback, this would come after the job's earlier writes. */
export function refuseWithoutPublicUrl(ports: Ports, catalog: Catalog, { steps }: Job): void {
  if (findPublicUrl(ports, catalog) !== undefined) return;
  const sender = steps.find(({ input }) => listCallbacks(input).length > 0);
  if (sender) throw new BywayError('bad_input', `nothing ran: step ${sender.id} uses $callback, and ${NO_PUBLIC_URL}`);
}
