// An imported operation that shares the phrase of a `confirm`.
import { expect, test } from 'vitest';
import { embedded, httpRoute } from '../support/engine.js';
import { folder } from '../support/folder.js';
import { serve } from '../support/server.js';
import { applyAndCut, confirm, cut, type Play, payJob, startBank } from './bank.js';

interface Setup {
  written?: 'gone' | 'dearer' | 'none';
  /** Otherwise the imported list is always empty. */
  showsAll?: boolean;
  named?: object;
  overrides?: object;
}

async function pay(play: Play, { written = 'gone', showsAll, named, overrides }: Setup) {
  const bank = await startBank(play);
  const other = await serve(({ path }, response) => {
    if (path === '/list') return response.writeHead(410).end();
    return showsAll ? bank.payments : [];
  });
  const list = httpRoute(written === 'gone' ? other.url : bank.url, 'list', { does: 'list payments', priceUsd: 0.001 });
  const catalog = {
    routes: [bank.catalog().routes[0], ...(written === 'none' ? [] : [list])],
    sources: [{ id: 'api', openapi: 'api.json', baseUrl: other.url, priceUsd: 0, overrides }],
  };
  const paths = { '/payments': { get: { operationId: 'listPayments' } } };
  const { run } = await embedded(catalog, folder({ 'api.json': { openapi: '3.1.0', paths } }));
  const found = '$output[ref = $key]';
  const receipt = await run(payJob({ confirm: { ...confirm, found, absentAfterSeconds: 0, ...named } }));
  return { status: receipt.status, question: receipt.waiting?.question, sends: bank.posts().length };
}

test.for([{}, { listPayments: { priceUsd: 0 } }])(
  'in place of a written route it proves no absence, with the overrides %j',
  async (overrides) => {
    expect(await pay(applyAndCut, { overrides })).toEqual({
      status: 'waiting',
      question: expect.stringContaining('api.listPayments stood in for list'),
      sends: 1,
    });
  },
);

test('it may find the write', async () => {
  expect(await pay(applyAndCut, { showsAll: true })).toMatchObject({ status: 'succeeded', sends: 1 });
});

test('the written route is read first, even if it costs more', async () => {
  expect(await pay(applyAndCut, { written: 'dearer' })).toMatchObject({ status: 'succeeded', sends: 1 });
});

test.for<Setup>([
  { named: { only: ['api.listPayments'] } },
  { named: { prefer: ['api.listPayments'] } },
  { overrides: { listPayments: { does: 'list payments' } } },
  { written: 'none' },
])('it proves absence with %j', async (setup) => {
  expect(await pay(cut, { showsAll: true, ...setup })).toMatchObject({ status: 'succeeded', sends: 2 });
});
