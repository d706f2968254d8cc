import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readRecords } from '../../src/files/records/records.js';
import { byway } from '../support/command.js';
import { embedded, httpRoute } from '../support/engine.js';
import { folder } from '../support/folder.js';
import { serve } from '../support/server.js';

export const RECORDS = '$files."refunds.csv".records';
export const KEYED = { key: '{% $item.order %}' };

/** A table of rows that are written as `A,5`. */
export const csv = (...rows: string[]): string => ['order,amount', ...rows, ''].join('\n');
export const given = (text: string) => ({ inputs: { 'refunds.csv': { bytes: Buffer.from(text) } } });

export function refundJob(step: object = {}, ...later: object[]) {
  const input = { order: '{% $item.order %}', amount: '{% $item.amount %}' };
  const refund = { id: 'refund', do: 'refund order', effect: 'write', each: RECORDS, onFailure: 'continue', input };
  const inputs = [{ name: 'refunds.csv', records: { order: 'string', amount: 'number' } }];
  return { inputs, steps: [{ ...refund, ...step }, ...later] };
}

/** It refuses an amount over 100, and loses its reply for the order `lost`. `paid` holds rows such as `A,5`. */
export async function startShop() {
  const paid: string[] = [];
  const server = await serve(({ method, url, body }, response) => {
    if (method === 'GET') return { order: new URL(url, 'http://shop').searchParams.get('order'), amount: 1 };
    const { order, amount } = JSON.parse(body);
    if (amount > 100) return response.writeHead(422).end();
    paid.push(`${order},${amount}`);
    return order === 'lost' ? response.writeHead(500).end() : { order };
  });
  const routes = [
    httpRoute(server.url, 'refund', {
      does: 'refund order',
      effect: 'write',
      input: { order: 'string', amount: 'number' },
    }),
    httpRoute(server.url, 'order', { does: 'get order', input: { order: 'string' } }),
  ];
  return { paid, catalog: { routes } };
}

export async function refundEngine() {
  const { paid, catalog } = await startShop();
  const engine = await embedded(catalog);
  const { service, follow } = engine;
  const mend = async (id: string, text: string) => follow((await service.retry(id, 'tester', given(text))).id);
  const report = async (id: string) => (await readRecords(await service.report(id, 'csv'))).records;
  const outcomes = async (id: string) => (await report(id)).map(({ order, outcome }) => `${order} ${outcome}`);
  return { ...engine, paid, mend, report, outcomes };
}

/** A folder with the named job `refunds`, and `march.csv`. */
export async function refundProject(march: string | Uint8Array, job: object = refundJob()) {
  const { paid, catalog } = await startShop();
  const cwd = folder({ 'byway.yaml': catalog, 'jobs/refunds.yaml': job, 'march.csv': march });
  const command = (...args: string[]) => byway(args, { cwd, env: { HOME: cwd } });
  return {
    paid,
    cwd,
    command,
    run: (...args: string[]) => command('run', 'refunds', '--input', 'refunds.csv=~/march.csv', ...args),
    put: (name: string, text: string) => writeFileSync(join(cwd, name), text),
    read: (name: string) => readFileSync(join(cwd, name)),
  };
}
