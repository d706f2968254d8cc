import type { Signal } from '../../src/core/signals/receive.js';
import { embedded, httpRoute } from '../support/engine.js';
import { serve } from '../support/server.js';

export const DAY = 86_400;
export const notify = { id: 'notify', do: 'send mail', effect: 'write' };
export const delivery = {
  id: 'delivery',
  wait: { signal: 'delivered', maxSeconds: 2 * DAY },
  output: { state: 'string' },
  checks: ["$output.state = 'delivered'"],
};

/** A mail service, and a catalog for it. */
export async function startMail() {
  const server = await serve(() => ({ id: 'm1' }));
  const route = httpRoute(server.url, 'mail', { does: 'send mail', effect: 'write', input: { 'text?': 'any' } });
  return { route, mails: () => server.requests.map(({ body }) => (body ? JSON.parse(body).text : undefined)) };
}

export async function openShop(settings: object = {}, ...routes: object[]) {
  const { route, mails } = await startMail();
  const shop = await embedded({ routes: [route, ...routes], ...settings });
  const signal = (id: string, data: unknown, more: Partial<Signal> = {}) =>
    shop.service.signal(id, { name: 'delivered', data: data as never, by: 'carrier', ...more });
  return {
    ...shop,
    mails,
    signal,
    tell: async (...args: Parameters<typeof signal>) => (await signal(...args)).outcome,
  };
}
