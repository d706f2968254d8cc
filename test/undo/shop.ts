import type { ServerResponse } from 'node:http';
import type { Receipt } from '../../src/core/receipt/schema.js';
import { serve } from '../support/server.js';

/** How the shop meets one request. `apply` makes the write, and gives its record. */
export type Play = (apply: () => object, response: ServerResponse) => unknown;

export const refuse: Play = (_, response) => response.writeHead(422).end('{"error":"no"}');
export const accept: Play = (apply) => apply();
export const loseReply: Play = (apply, response) => apply() && response.socket?.destroy();
export const loseRequest: Play = (_, response) => response.socket?.destroy();

const WRITES = ['charge', 'refund', 'reserve', 'release', 'ship', 'mail'];

/** A shop with one route for each of its writes. `plays` has, by route, how it meets its next requests. */
export async function startShop(plays: Record<string, Play[]> = {}, priceUsd = 0) {
  const records: { id: number; what: string; of: unknown; key: string }[] = [];
  const { url, host, requests } = await serve(({ path, body, headers }, response) => {
    const what = path.slice(1);
    if (what === 'records') return records;
    const apply = () => {
      records.push({ id: records.length + 1, what, of: JSON.parse(body).of, key: String(headers['x-key']) });
      return records[records.length - 1];
    };
    return (plays[what]?.shift() ?? accept)(apply, response);
  });
  const toRoute = (id: string) => ({
    id,
    does: `${id} order`,
    effect: 'write',
    priceUsd,
    input: { of: 'any' },
    http: { method: 'POST', url: `${url}/${id}`, headers: { 'x-key': '{$key}' } },
  });
  const list = { id: 'records', does: 'list records', effect: 'read', priceUsd: 0, http: { url: `${url}/records` } };
  const log = () => records.map(({ what, of }) => `${what} ${of}`);
  return { catalog: { routes: [...WRITES.map(toRoute), list] }, records, requests, log, url, host };
}

export const write = (id: string, more = {}) => ({
  id,
  do: `${id} order`,
  effect: 'write',
  input: { of: 'A' },
  output: { id: 'integer' },
  ...more,
});

export const refund = (more = {}) => ({ do: 'refund order', input: { of: '{% $output.id %}' }, ...more });
export const charge = (more = {}) => write('charge', { undo: refund(), ...more });
export const reserve = (each: string[], more = {}) =>
  write('reserve', {
    each,
    input: { of: '{% $item %}' },
    undo: { do: 'release order', input: { of: '{% $item %}' } },
    ...more,
  });
export const byKey = (more = {}) => ({ do: 'list records', found: '$output[key = $key]', ...more });

export const listStates = ({ writes }: Pick<Receipt, 'writes'>) =>
  writes.map(({ step, state, stands }) => `${step} ${state}${stands ? `: ${stands}` : ''}`);

/** A request that the shop has applied, and answers only after `release`. */
export function holdReply() {
  let release = () => {};
  let arrive = () => {};
  const arrived = new Promise<void>((resolve) => (arrive = resolve));
  const play: Play = (apply) => {
    const record = apply();
    arrive();
    return new Promise((resolve) => (release = () => resolve(record)));
  };
  return { play, arrived, release: () => release() };
}
