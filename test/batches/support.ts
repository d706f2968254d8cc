import type { ServerResponse } from 'node:http';
import { httpRoute } from '../support/engine.js';
import { serve } from '../support/server.js';

export interface Refund {
  order: string;
  amount?: number;
}

/** What the provider does with an order, other than pay it and say so. */
type Fault = 'lose the request' | 'lose the reply' | 'refuse';

/** A provider with no idempotency of its own. A test sets `faults` by order, and reads `paid` and `sent`. */
export async function startProvider(faults: Record<string, Fault> = {}, route: object = {}) {
  const paid: Refund[] = [];
  const sent: string[] = [];
  const list = { isDown: false };
  const fail = (response: ServerResponse, status: number) => response.writeHead(status).end();
  const server = await serve(({ method, body }, response) => {
    if (method === 'GET') return list.isDown ? fail(response, 404) : paid;
    const refund: Refund = JSON.parse(body);
    const fault = faults[refund.order];
    sent.push(refund.order);
    if (fault === undefined || fault === 'lose the reply') paid.push(refund);
    return fault ? fail(response, fault === 'refuse' ? 422 : 500) : refund;
  });
  const input = { order: 'string', 'amount?': 'number', 'currency?': 'string', 'note?': 'any' };
  const routes = [
    httpRoute(server.url, 'refund', { does: 'refund order', effect: 'write', input, ...route }),
    httpRoute(server.url, 'list', { does: 'list refunds' }),
  ];
  return { faults, paid, sent, list, catalog: { routes }, orders: () => paid.map(({ order }) => order) };
}

export const confirm = { do: 'list refunds', found: '$output[order = $input.order]' };

/** A step that refunds each of `orders`. */
export function refundEach(orders: unknown, more: object = {}) {
  const input = { order: '{% $item %}' };
  return { id: 'refund', do: 'refund order', effect: 'write', each: orders, onFailure: 'continue', input, ...more };
}

export const refundOne = (order: string, more: object = {}) => ({
  id: order,
  do: 'refund order',
  effect: 'write',
  input: { order },
  ...more,
});
