// A report that is given back as the input must give the same records, or a mend would pay other orders or amounts.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { writeCsv } from '../../src/files/csv.js';
import type { Cell } from '../../src/files/formats.js';
import { readRecords } from '../../src/files/records/records.js';
import { encodeReport, spellOutCells } from '../../src/files/records/report.js';
import { writeXlsx } from '../../src/files/xlsx.js';
import { addReportColumns } from '../../src/language/report-columns.js';
import type { TableOptions } from '../../src/language/table.js';
import { formulas } from './support.js';
import { rewrite, SHEET } from './tables.js';

const records = { order: 'string', amount: 'number', paid: 'date', urgent: 'boolean', 'outcome?': 'string' };
const HEADER = ['Order', 'Amount', 'Paid', 'Urgent', 'Outcome'];
const TEXTS = [
  ...formulas,
  '007',
  '="007"',
  'Müller',
  '東京',
  'a;b',
  'a,b',
  'a:b',
  '"x"',
  'two\nlines',
  '_x000D_',
  '+49 171',
];

const optionally = <T>(...values: T[]) => fc.constantFrom<T | undefined>(undefined, ...values);
const options = fc.record({
  sheet: optionally('March', 'R&D'),
  separator: optionally(';', '\t', '|', ':', ','),
  encoding: optionally('windows-1252', 'utf-16le'),
  decimal: optionally<'.' | ','>('.', ','),
  dateOrder: optionally<'dmy' | 'mdy'>('dmy', 'mdy'),
});
const row = fc.tuple<Cell[]>(
  fc.oneof(fc.constantFrom<Cell>(...TEXTS, 0.1 + 0.2, 12.125, true), fc.nat(99_999)),
  fc.oneof(
    fc.integer({ min: -99_999, max: 99_999 }).map((thousandths) => thousandths / 1000),
    fc.constantFrom<Cell>(1e-7, 1234567.5, 0.1 + 0.2, '1,234', '1.234', '12,50', '7.5', '1 234,50 €', '-€5', '(5)'),
  ),
  fc.constantFrom('2030-03-25', '03/04/2030', '25/04/2030', '04/25/2030', '25 Mar 2030', '2030-03-25T13:05:00Z'),
  fc.constantFrom<Cell>(true, false, 'ja', 0),
  fc.constantFrom<Cell>(null, ...TEXTS),
);

/** Its whole numbers in the first column have the format `00000`. */
const writeWorkbook = (rows: Cell[][], sheet?: string) =>
  rewrite(writeXlsx(rows, sheet), {
    'xl/styles.xml': (xml) =>
      xml
        .replace('</numFmts>', '<numFmt numFmtId="165" formatCode="00000"/>$&')
        .replace('</cellXfs>', '<xf numFmtId="165"/>$&'),
    [SHEET]: (xml) => xml.replace(/(<c r="A\d+")(><v>\d+<)/g, '$1 s="2"$2'),
  });

test("a report reads back to its input's records under the job's own keys", async () => {
  const cases = fc.tuple(options, fc.array(row, { minLength: 1, maxLength: 3 }), fc.boolean());
  const orders: unknown[] = [];
  for (const [keys, rows, isWorkbook] of fc.sample(cases, { seed: 22, numRuns: 160 })) {
    const stated: TableOptions = { records, ...keys };
    const input = isWorkbook
      ? writeWorkbook([HEADER, ...rows], keys.sheet)
      : Buffer.from(`\ufeff${writeCsv([HEADER, ...rows], keys.separator)}`);
    // A cell that is ambiguous, or does not fit the keys, gets the file refused, and then there is no report.
    const table = await readRecords(input, stated).catch(() => undefined);
    if (!table) continue;
    const { header, cells } = spellOutCells(table, stated);
    const report = [addReportColumns(header), ...cells.map((one) => [...one, 'failed', 'HTTP 422: "no", said it'])];
    for (const format of ['csv', 'xlsx'] as const) {
      const back = await readRecords(encodeReport(format, report, stated), stated).catch(String);
      expect(back, JSON.stringify([format, keys, rows])).toHaveProperty('records', table.records);
    }
    orders.push(...table.records.map(({ order }) => order));
  }
  expect(orders.length).toBeGreaterThan(80);
  expect(orders).toContainEqual(expect.stringMatching(/^0\d{4}$/));
});

test('an id in a column that the job does not read keeps its zeros', async () => {
  const stated = { records: { amount: 'number' } };
  const table = await readRecords(
    writeWorkbook([
      ['customer', 'amount'],
      [7, 5],
    ]),
    stated,
  );
  expect(spellOutCells(table, stated).cells).toEqual([['00007', 5]]);
});
