import fc from 'fast-check';
import { expect, test } from 'vitest';
import { writeCsv } from '../../src/files/csv.js';
import { writeOds } from '../../src/files/ods.js';
import { writeXlsx } from '../../src/files/xlsx.js';
import { refund, rewrite, SHEET, tableOf } from './tables.js';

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
  ['Jo;5 / Al;7 / Total refunds;12', [4]],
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
  'Ann;5 / Ben;5 / Cal;5 / Dee;15',
  'Jo;5 / Al;5 / Total Care Ltd;10',
  'A-1;5 / A-2;7 / Goodwill;3 / A-3;1',
  '7f3a;5 / c01d9;5 / beef;10',
])('%j has only records', async (rows) => {
  expect((await read(rows)).records).toHaveLength(rows.split(' / ').length);
});

test.each([
  ['A-1;5 / A-2;7 / Total;20', 4],
  ['A-1;5 / A-2;7 / Total March 2030;20;checked', 4],
  ['Jo;5;late / Al;7;lost / Total;20;checked', 4],
  ['Jo;5;late / Al;7;lost / Total;12;checked', 4],
  ['Ann;10 / Bob;21 / Total Care;31', 4],
  ['Acme Ltd;5 / Acme Ltd;7 / Total Acme Ltd;12 / Zeta;1', 4],
  ['A-1;5 / A-2;7 / All orders;12 / A-3;1', 4],
  ['A-1;1 / A-2;5 / A-3;7 / Store North;12 / A-4;1', 5],
  ['INV001;5 / INV002;7 / ONLINE;12 / INV003;1', 4],
  ['3M;5 / O2;5 / Total Care Ltd;10', 4],
  ['Order 1;5 / Order 2;7 / North;12 / Order 3;1', 4],
  ['All orders;66 / A-1;10 / A-2;25 / A-3;31', 2],
  ['A-1;10.33 / A-2;25.33 / A-3;31.33 / To pay;67.00', 5],
  ['A-1;10 / A-2;25 / To pay;35 / Exported by Jo', 4],
  ['Jo;5.10 / Al;7.25 / Bo;1.99 / Cy;20 / Jumlah;34.34', 6],
  ['Jo;5 / Al;7 /  / Jumlah;12', 5],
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

test.each([
  ['A-1;10 / A-2;25 / North;35 / A-3;31 / South;31', [4, 6]],
  ['North;35 / A-1;10 / A-2;25 / South;36 / A-3;31 / A-4;5', [2, 5]],
  ['A-1;10 / A-2;25 / To pay;35 / Budget left;965', [4, 5]],
])('of %j, each of the rows %j is named', async (rows, named) => {
  const message = String(await read(rows).catch((error: Error) => error.message));
  expect([...message.matchAll(/row (\d+): .* a totals row/g)].map(([, row]) => Number(row))).toEqual(named);
});

const sheet = [
  ['order', 'amount'],
  ['Jo', 5],
  ['Al', 7],
  ['Rest', 99],
  ['Bo', 1],
];
const withFormula = (formula: string) =>
  rewrite(writeXlsx(sheet), { [SHEET]: (xml) => xml.replace('<v>99', (value) => `<f>${formula}</f>${value}`) });

test('a row that sums its own column is no record, whatever it comes to', async () => {
  const ods = rewrite(writeOds(sheet), {
    'content.xml': (xml) => xml.replace('office:value="99"', 'table:formula="of:=SUM([.B2:.B3])" $&'),
  });
  const shared = rewrite(
    writeXlsx([
      ['n', 'order', 'amount'],
      [1, 'Jo', 5],
      [98, 'Rest', 99],
      [1, 'Bo', 1],
    ]),
    {
      [SHEET]: (xml) =>
        xml.replace('<v>98', '<f t="shared" si="0">SUM(A1:A2)</f>$&').replace('<v>99', '<f t="shared" si="0"/>$&'),
    },
  );
  const formulas = ['SUM(B2:B3)', 'SUBTOTAL(9,$B$2:B3)', 'ROUND(SUM(B2,B3),2)', 'SUBTOTAL(109,Refunds[amount])'];
  for (const file of [ods, shared, ...formulas.map(withFormula)])
    await expect(tableOf(file)).rejects.toThrow('Rest, 99" sums its own column');
});

test.each(['SUM(C4:E4)', 'SUM(Items!B2:B3)', '111-SUM(B2:B3)', 'SUM(90,9)'])(
  'an amount of =%s is a record',
  async (formula) => {
    expect((await tableOf(withFormula(formula))).records[2]).toEqual({ order: 'Rest', amount: 99 });
  },
);

test('a clean table is never refused and loses no row, though its amounts add up by chance', async () => {
  const people = ['Ann', 'Max', 'Bo', 'Ann Lee', 'Mary Jane Doe', 'Ludwig van Beek', "O'Neil, Pat", '李明'];
  const firms = ['Acme', 'Acme Ltd', '3M', 'Studio 54', 'Bank of Leeds', 'Total Care Ltd', 'Sum Up GmbH', 'Net'];
  const counted = (spell: (n: number) => string) =>
    fc.nat(1100).map((start) => Array.from({ length: 14 }, (_, at) => spell(start + at)));
  const some = (one: fc.Arbitrary<string>) => fc.uniqueArray(one, { minLength: 14, maxLength: 14 });
  const orders = fc.oneof(
    counted(String),
    counted((n) => `A-${n}`),
    counted((n) => `Order ${n}`),
    counted((n) => `${n % 3 ? 'jo.' : ''}lee${n}@example.com`),
    some(fc.uuid()),
    some(fc.stringMatching(/^re_[a-zA-Z0-9]{8}$/)),
    some(fc.constantFrom(...people, ...firms)),
    fc.array(fc.constantFrom(...people), { minLength: 14, maxLength: 14 }),
  );
  const rest = fc.record({
    amount: fc.constantFrom(5, 5, 5, 10, 10, 15, 20, 2.5),
    note: fc.constantFrom('', '', 'late', 'late, twice', 'box 2\nof 3'),
  });
  const lengths = fc.oneof(
    fc.array(rest, { minLength: 1, maxLength: 5 }),
    fc.array(rest, { minLength: 1, maxLength: 14, size: 'max' }),
  );
  const columns = fc.shuffledSubarray(['order', 'amount', 'note'] as const, { minLength: 3 });
  const write = fc.constantFrom(writeCsv, writeCsv, writeCsv, writeXlsx);
  await fc.assert(
    fc.asyncProperty(orders, lengths, columns, write, async (ids, others, headings, save) => {
      const all = others.map((other, at) => ({ order: ids[at] ?? '', ...other }));
      const file = save([headings, ...all.map((record) => headings.map((name) => record[name]))]);
      const { records } = await tableOf(file, { records: { ...refund, 'note?': 'string' } });
      expect(records).toEqual(all.map(({ note, ...record }) => (note ? { ...record, note } : record)));
    }),
    { seed: 22, numRuns: 400 },
  );
});
