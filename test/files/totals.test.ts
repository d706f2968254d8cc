import { expect, test } from 'vitest';
import { refund, tableOf } from './tables.js';

/** Rows are parted by ` / `. */
const read = (rows: string) =>
  tableOf(`order;amount;note\n${rows.replaceAll(' / ', '\n')}`, { records: { ...refund, 'note?': 'string' } });

test.each([
  ['A-1;12,5 / A-2;7 / Total;19,50', [4]],
  ['A-1;12.5 / A-2;7 /  / GRAND TOTAL:;$19.50;March', [5]],
  ['A-1;5 / Total;5', [3]],
  ['Jo;5 / Al;7 / Total (2 rows);12;EUR', [4]],
  ['A-1;5 / A-2;7 / Summe März;12', [4]],
  ['A-1;5 / A-2;7 / ;12', [4]],
  ['A-1;5 / A-2;7 / ;12;Total', [4]],
  ['A-1;1,200.50 / A-2;1,000 / Total;2,200.50', [4]],
  ['A-1;5 / A-2;7 / Subtotal;12 / A-3;1 / Subtotal;1 / Total;13', [4, 6, 7]],
  ['A-1;5 / A-2;7 / Total;12 / A-3;1', [4]],
])('of %j, the totals in rows %j are left out', async (rows, totals) => {
  const { leftOut, records } = await read(rows);
  expect(leftOut.map(({ row, reason }) => [row, reason])).toEqual(totals.map((row) => [row, 'a totals row']));
  expect(records).toHaveLength(rows.split(' / ').filter(Boolean).length - totals.length);
});

test.each([
  'A-1;10 / A-2;10 / A-3;10 / A-4;30',
  '1041;5 / 1042;7 / 1043;12',
  'A-1;5 / A-2;7 / TOTAL-3;12',
  'A-1;5;partial / A-2;7;total',
  'A-1;5 / A-2;7 / A-3;12;total loss',
  'Acme;5 / Total Care Ltd;5 / Zeta;1',
  'Acme;5;INV-1 / Total;7;INV-2 / Zeta;1;INV-3',
  'Acme;5;INV-1 / Total Energies;7;INV-2',
  'Ann;5 / Ben;7 / Cal;12',
  'A;1 / B;2 / C;3 / D;6',
])('%j has only records', async (rows) => {
  expect((await read(rows)).records).toHaveLength(rows.split(' / ').length);
});

test.each([
  ['A-1;5 / A-2;7 / Total;20', 4],
  ['A-1;5 / A-2;7 / Total March 2030;20;checked', 4],
  ['Jo;5;late / Al;7;lost / Total;20;checked', 4],
  ['Jo;5;late / Al;7;lost / Total;12;checked', 4],
  ['Jo;5 / Total Care Ltd;5', 3],
  ['Total refunds;12 / A-1;5 / A-2;7', 2],
  ['A-1;5 / Subtotal;9 / A-2;7', 3],
  ['A-1;5 / A-2;7 / Jumlah;12', 4],
  ['A-1;5 / A-2;7 / Q1 2030;12;all', 4],
  ['Jo;5 / Al;7 / Bo;1 / Everyone;13', 5],
  ['Jo;5 / Al;7 / North;12;Total / Bo;1', 4],
  ['A-1;5 / A-2;7 / Total;12 / Fees;2', 5],
  ['A-1;5 / A-2;7 / Average;6', 4],
  ['A-1;5 / ;5', 3],
])('of %j, row %d is in doubt and is named', async (rows, row) => {
  await expect(read(rows)).rejects.toThrow(new RegExp(`^has 1 bad row:\\n  row ${row}: .* a totals row`));
});

test('a total is found also where no field would show its label', async () => {
  const records = { amount: 'number' };
  expect((await tableOf('order,amount\nA-1,5\nA-2,7\nTotal,12', { records })).rowNumbers).toEqual([2, 3]);
  expect((await tableOf('order,amount\nA-1,5\nA-2,7\n,12', { records })).rowNumbers).toEqual([2, 3]);
  await expect(tableOf('amount\n5\n7\n1\n13', { records })).rejects.toThrow('row 5: "13" may be a totals row');
});
