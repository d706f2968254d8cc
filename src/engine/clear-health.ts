// Forgets what Byway has learned of how a route fares, for a person who knows that its trouble is over.
import { BywayError } from '../base/errors.js';
import { changeEntries } from './entries.js';
import { HEALTH, healthKey } from './health.js';
import { type RouteHealthReport, routeHealth } from './health-report.js';
import { identifyPace } from './pacer.js';
import type { Ports } from './ports.js';

/** Gives the route's health as it was, once for each account that it has run on. */
export async function clearRouteHealth(
  ports: Pick<Ports, 'memory' | 'clock' | 'store' | 'blobs' | 'health'>,
  route: string,
): Promise<RouteHealthReport[]> {
  await ports.health?.flush(true);
  const cleared = (await routeHealth(ports.memory, ports.clock.now())).filter((report) => report.route === route);
  if (cleared.length === 0)
    throw new BywayError(
      'not_found',
      `no health is kept for a route ${route}; \`byway routes health\` lists those that have`,
    );
  for (const { account } of cleared) {
    await ports.memory.delete(HEALTH, healthKey(route, account));
    await changeEntries(ports, async (entries) => {
      const id = identifyPace(route, account);
      const pace = await entries.get(id);
      if (pace?.learned?.routes.some((one) => one.id === route)) entries.set(id, { ...pace, learned: undefined });
    });
  }
  return cleared;
}
