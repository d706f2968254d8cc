import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { readContent } from '../../src/files/content.js';
import { UnclearContent } from '../../src/files/formats.js';
import { writeOds } from '../../src/files/ods.js';
import { readRecords } from '../../src/files/records/records.js';
import { writeXlsx } from '../../src/files/xlsx.js';
import { findRecordShapeProblem, tableFields } from '../../src/language/table.js';
import { recordsOf, refund, rewrite, SHEET, tableOf, workbook } from './tables.js';

const rows = [
  ['order', 'amount'],
  ['A-1041', 12.5],
  ['A-1042', 7],
];
const clean = [
  { order: 'A-1041', amount: 12.5 },
  { order: 'A-1042', amount: 7 },
];
const withNote = { records: { ...refund, 'note?': 'string' } };

describe('a table as people save it', () => {
  test.each<[string, string | Uint8Array]>([
    ['blank rows', '\norder,amount\nA-1041,12.5\n\n , \nA-1042,7\n,\n'],
    ['a title, semicolons and decimal commas', 'Refunds in March\nAmount;Order\n12,50;A-1041\n7,00;A-1042\n'],
    ['details above it', 'Exported:,2030-04-03\nAccount,4711\n\n ORDER ,Amount (EUR)\nA-1041,12.5\nA-1042,7'],
    ['a separator that only its headings settle', 'order;amount;x, y\nA-1041;12,5;\nA-1042;7,0;\n'],
    ['tabs', 'order\tamount\r\nA-1041\t12,5\r\nA-1042\t7\r\n'],
    ['a sep= line', 'sep=:\norder:amount\nA-1041:12.5\nA-1042:7'],
    ['spaces and quotes', '"order", "amount"\n"A-1041", "12.5"\n A-1042\u200b , 7,'],
    ['its headings twice', 'order,amount\nA-1041,12.5\nOrder,Amount\nA-1042,7'],
    ['remarks below it', 'order,amount\nA-1041,12.5\nA-1042,7\nTotal,19.5\n\nExported by Jo\nPage: 1'],
    ['a remark right below its total', 'order,amount\nA-1041,12.5\nA-1042,7\nTotal,19.5\nExported by Jo'],
    ['a detail right above it', 'Account,4711\norder,amount\nA-1041,12.5\nA-1042,7'],
    ['numbers beside its amounts', 'order,amount,store\nA-1041,12.5,3\nA-1042,7,250'],
    ['an address of several lines', 'order,amount,to\nA-1041,12.5,"Jo\nMain St, 12, Leeds"\nA-1042,7,'],
    ['UTF-16', Buffer.from('\ufefforder\tamount\nA-1041\t12.5\nA-1042\t7', 'utf16le')],
    ['the format .xlsx', writeXlsx([['March'], [], ...rows.map((cells) => [null, ...cells])])],
    ['the format .ods', writeOds(rows)],
    ['parts in UTF-16', rewrite(writeXlsx(rows), { [SHEET]: (xml) => Buffer.from(`\ufeff${xml}`, 'utf16le') })],
    [
      'parts in another letter case',
      rewrite(writeXlsx(rows), { '_rels/.rels': (xml) => xml.replace('xl/work', 'XL/Work') }),
    ],
  ])('with %s gives the records of a clean one', async (_, content) => {
    expect(await recordsOf(content)).toEqual(clean);
  });

  test('tells the row of each record, its cells, and what was left out', async () => {
    expect(await tableOf('March\nAmount;Order;Why\n12,50;A-1041;"two\nlines"\n\n7;A-1042;\n19,50;Total;')).toEqual({
      records: clean,
      rowNumbers: [3, 5],
      header: ['Amount', 'Order', 'Why'],
      headerRow: 2,
      cells: [
        ['12,50', 'A-1041', 'two\nlines'],
        ['7', 'A-1042', ''],
      ],
      leftOut: [{ row: 6, reason: 'a totals row', text: '19,50, Total' }],
      separator: ';',
    });
  });

  test('has its fields under the names of the shape, and no empty optional one', async () => {
    const records = { orderId: 'string', 'due_date?': 'date', 'note?': 'string' };
    expect(await recordsOf('Due-Date*,Order ID:\n,007', { records })).toStrictEqual([{ orderId: '007' }]);
  });

  test.each([
    ['order,sum\nA,1', 'has no column with the heading "amount": row 1 has "order", "sum"'],
    ['order,amount (cents)\nA,1', 'has no column with the heading "amount"'],
    ['order:amount\nA:1', 'state their `separator`'],
    ['order,amount,Amount\nA,1,2', 'has the heading "amount" twice, in columns B and C of row 1'],
    ['order,amount,notes\nA,1,x', 'has no heading "note", but has "notes" in row 1, column C'],
    ['order,amount\nA-1,12,50', 'row 2: has 3 cells under 2 headings; put quotes around a value that holds ","'],
    ['order,amount,note\nA-1,1,250.00,', 'row 2: has 4 cells under 3 headings'],
    ['order,amount,note\nA-1,5,"late\nA-2,7,"ok"\n', 'the quote that opens cell C2 is not closed in it'],
    ['A-1,5\norder,amount\nA-2,7', 'row 1: "A-1, 5" looks like a record, but stands above the headings in row 2'],
    ['Alice,5\nBob,7\norder,amount\nDave,9', /row 1: "Alice, 5" looks like a record.*\n.*row 2: "Bob, 7" looks like/],
    ['order,amount,note\nA-1,12,50\nA-2,7,25', 'row 2: "12,50" may be one number that its comma has cut in two'],
    ['order,amount,clerk\nA-1,$1,250.00\nA-2,7,Jo', 'row 2: "$1,250.00" may be one number'],
    ['order,amount,clerk\nA-1,1,250.00\nA-2,25', 'row 2: "1,250.00" may be one number'],
    ['order,amount,note\nA-1,10,"\nA-2,25,"\nA-3,31,x', 'row 2: the quotes in column C take in the line "A-2,25,"'],
    ['order;amount;note\nJo;1;"5 inch\nAl;2;x\nBo;3;7 inch"', 'take in the line "Al;2;x"'],
    ['order,amount\nA-1,5\nOrder A-4 refund 12.50', 'row 3: "Order A-4 refund 12.50" is no whole record'],
    ['order,amount\nOrder 1,5\nOrder 2,5\nOrder 3; 7; late', 'row 4: "Order 3; 7; late" is no whole record'],
    ['order,amount\nJo,5\nExported by Jo', 'row 3: "Exported by Jo" is no whole record'],
    ['order,amount (USD)\nA-1,€5', '"€5" is not in USD, as its heading says'],
    ['order,amount\n1,5\n\namount,order\n7,2', 'row 4: "amount, order" begins a second table'],
    ['order,amount\nA-1,5\nA-2; 7; sent late', 'row 3: "A-2; 7; sent late" is no whole record'],
    ['order,amount\nJo,5\n\nMary Jane Doe', 'row 4, column B (amount): is empty'],
    ['', 'is empty'],
    ['<!doctype html><html><body>Sign in</body></html>', 'is a web page'],
    ['[{"order":"A","amount":1}]', 'is JSON'],
  ])('%j is refused with its cause', async (text, cause) => {
    await expect(recordsOf(text, withNote)).rejects.toThrow(cause);
  });

  test('has all its bad cells listed at once', async () => {
    await expect(
      recordsOf(writeXlsx([['March'], ['amount', 'order'], ['soon', null], [], [5, '#N/A'], [1, 'A']])),
    ).rejects.toThrow(
      [
        'has 2 bad rows on the sheet "Sheet1":',
        'row 3, column A (amount): "soon" is not a number',
        'row 3, column B (order): is empty',
        `row 5, column B (order): "#N/A" is a spreadsheet's error`,
      ].join('\n  '),
    );
    const many = `order,amount\n${'A,x\n'.repeat(150)}A,1\nA,x`;
    await expect(recordsOf(many)).rejects.toThrow(/^has 151 bad rows:.*and more in rows 102-151, 153$/s);
  });

  test('is held to a JSON Schema', async () => {
    const properties = { amount: { type: 'number', maximum: 100 }, due: { type: 'string', format: 'date' } };
    const records = { type: 'object', properties, required: ['amount'] };
    expect(await recordsOf('amount;due\n1,5;25.03.2030', { records })).toEqual([{ amount: 1.5, due: '2030-03-25' }]);
    await expect(recordsOf('amount;due\n101;\nx;', { records })).rejects.toThrow(
      /^has 2 bad rows:\n {2}row 2, column A \(amount\): must be <= 100\n {2}row 3, [^\n]*not a number$/,
    );
  });

  test('that is not UTF-8 needs its encoding', async () => {
    const bytes = Buffer.from('order,amount\r\nRenée-1,5\r\n', 'latin1');
    await expect(recordsOf(bytes)).rejects.toThrow(/see line 2.*`encoding`/);
    expect(await recordsOf(bytes, { encoding: 'windows-1252' })).toEqual([{ order: 'Renée-1', amount: 5 }]);
  });
});

describe.each(['xlsx', 'ods'] as const)('a workbook in .%s', (kind) => {
  test('is read from the sheet that has the headings', async () => {
    const table = await tableOf(
      workbook(kind, { Help: [['Fill in the order']], Blank: [['order', 'amount']], March: rows }),
    );
    expect(table).toMatchObject({ records: clean, sheet: 'March' });
  });

  test('needs `sheet` if several have them', async () => {
    const bytes = workbook(kind, { February: rows.slice(0, 2), March: rows });
    await expect(recordsOf(bytes)).rejects.toThrow('on the sheets "February", "March"; state one as `sheet`');
    expect(await recordsOf(bytes, { sheet: 'march' })).toEqual(clean);
    expect(await readContent('given.csv', bytes, { sheet: 'March' })).toEqual({ rows });
    await expect(recordsOf(bytes, { sheet: 'May' })).rejects.toThrow('its sheets are "February", "March"');
  });
});

test('a file with a password is said to have one, and an .xls to be that', async () => {
  const container = (stream: string) =>
    Buffer.concat([Buffer.from('d0cf11e0a1b11ae1', 'hex'), Buffer.from(stream, 'utf16le')]);
  const locked = rewrite(writeOds(rows), {
    'META-INF/manifest.xml': (xml) => xml.replace('</', '<manifest:encryption-data/></'),
  });
  for (const bytes of [container('EncryptedPackage'), locked]) {
    await expect(recordsOf(bytes)).rejects.toEqual(new UnclearContent('has a password; save a copy without one'));
  }
  await expect(recordsOf(container('Workbook'))).rejects.toThrow('older .xls format');
});

test('a .tsv has rows beside its text, and an .xlsm has rows', async () => {
  const text = 'size\tname\n"5\ta, b\n';
  expect(await readContent('a.tsv', Buffer.from(text))).toEqual({
    text,
    rows: [
      ['size', 'name'],
      ['"5', 'a, b'],
    ],
  });
  expect(await readContent('a.xlsm', writeXlsx(rows))).toEqual({ rows });
});

describe('with no shape', () => {
  const read = async (content: string | Uint8Array) => (await readRecords(Buffer.from(content))).records;

  test.each([
    [
      'March\n\n Order ,n\n007,1\n\nB,\nTotal,1',
      [
        { Order: '007', n: '1' },
        { Order: 'B', n: null },
      ],
    ],
    ['Exported:,2030-04-03\n\norder,n\nA,1', [{ order: 'A', n: '1' }]],
    [',2029,2030\nA,1,2', [{ A: 'A', 2029: '1', 2030: '2' }]],
    ['order,n,,\nA,1,x,y', [{ order: 'A', n: '1', C: 'x', D: 'y' }]],
    [
      'id,kind\n1,partial\n2,total',
      [
        { id: '1', kind: 'partial' },
        { id: '2', kind: 'total' },
      ],
    ],
    [
      'task,done\nmilk,y\nbuy the eggs,',
      [
        { task: 'milk', done: 'y' },
        { task: 'buy the eggs', done: null },
      ],
    ],
  ])('%j is read by its own headings', async (text, records) => {
    expect(await read(text)).toEqual(records);
  });

  test('a sheet keeps its types, and an empty one or a cover is passed over', async () => {
    expect(await read(workbook('xlsx', { Empty: [], About: [['Exported by Jo']], March: rows }))).toEqual(clean);
  });

  test('a first row of data is not taken for headings', async () => {
    await expect(read('A-1,12.5\nA-2,7')).rejects.toThrow('has no headings: row 1 holds the number "12.5"');
  });
});

test('the keys of a table are checked', async () => {
  const schema = z.object(tableFields);
  expect(schema.parse({ separator: 'tab', sheet: 2030, dateOrder: 'DMY' })).toEqual({
    separator: '\t',
    sheet: '2030',
    dateOrder: 'dmy',
  });
  for (const keys of [{ separator: ';;' }, { encoding: 'ansi' }, { decimal: ';' }])
    expect(schema.safeParse(keys).success).toBe(false);
  expect(await findRecordShapeProblem({ ...refund, 'due?': 'date' })).toBeUndefined();
  expect(await findRecordShapeProblem({ 'tags?': ['string'] })).toMatchObject({ path: ['tags?'] });
  expect((await findRecordShapeProblem([refund]))?.cause).toContain('the columns of one row');
  expect((await findRecordShapeProblem({ order_id: 'string', orderId: 'string' }))?.cause).toContain(
    'the same heading',
  );
});
