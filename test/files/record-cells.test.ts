import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { writeOds } from '../../src/files/ods.js';
import { writeXlsx } from '../../src/files/xlsx.js';
import type { TableOptions } from '../../src/language/table.js';
import { recordsOf, rewrite, SHEET } from './tables.js';

async function readColumn(type: string, cells: string[], options?: TableOptions) {
  const text = ['id\tv', ...cells.map((cell, at) => `r${at}\t${cell}`)].join('\n');
  return (await recordsOf(text, { records: { v: type }, ...options })).map(({ v }) => v);
}

describe('a number', () => {
  test.each(
    Object.entries({
      '1,234.50': 1234.5,
      '1.234,5': 1234.5,
      '1\u202f234,50 €': 1234.5,
      "CHF 1'234.50": 1234.5,
      '₹1,23,456.00': 123456,
      '1,234,567': 1234567,
      '0,125': 0.125,
      '1234.567': 1234.567,
      '.5': 0.5,
      '$.50': 0.5,
      'Rs. 50': 50,
      '12,- €': 12,
      '１２.５': 12.5,
      '-$5': -5,
      '$-5': -5,
      '−5': -5,
      '5-': -5,
      '($5.00)': -5,
      '+5': 5,
      '1.25E+01': 12.5,
      '7.1%': 0.071,
      '5 usd': 5,
    }),
  )('written %s is %d', async (text, value) => {
    expect(await readColumn('number', [text])).toEqual([value]);
  });

  test.each([
    '5k',
    '5 kg',
    '50¢',
    '5²',
    '1 2',
    '12,34,5',
    '1.2.3',
    '--5',
    '(5',
    '5-7',
    '5 CR',
    '$5 €',
    '0x10',
    '-',
    'NaN',
  ])('%s is none', async (text) => {
    await expect(readColumn('number', [text])).rejects.toThrow('is not a number');
  });

  test('with two readings is settled by its column or by `decimal`, or else named', async () => {
    expect(await readColumn('number', ['1,234', '7.5'])).toEqual([1234, 7.5]);
    expect(await readColumn('number', ['1,234', '7,5'])).toEqual([1.234, 7.5]);
    expect(await readColumn('number', ['1.234'], { decimal: ',' })).toEqual([1234]);
    const named =
      'row 2, column B (v): "1,234" is ambiguous; in the job\'s `inputs`, state `decimal: "."` for 1234 or `decimal: ","` for 1.234';
    await expect(readColumn('number', ['1,234', '7'])).rejects.toThrow(named);
    await expect(readColumn('number', ['1,234', '7.5', '7,5'])).rejects.toThrow(named);
    await expect(readColumn('number', ['7,5'], { decimal: '.' })).rejects.toThrow('does not fit `decimal: "."`');
  });

  test.each([
    ['number', ['$5', 'USD 6', '7 €'], 'row 4, column B (v): "7 €" is not in $'],
    ['number', ['CA$7', 'A$9'], '"A$9" is not in CA$'],
    ['number', ['$5', 'C$25'], '"C$25" is not in $'],
    ['number', ['5 CAD', 'A$9'], '"A$9" is not in CAD'],
    ['number', ['12,50', '$1,300'], 'row 3, column B (v): "$1,300" is ambiguous'],
    ['number', ['12.50', '50%'], 'is a percentage among other numbers'],
    ['number', ['12345678901234567890'], 'is too long for a number'],
    ['integer', ['2.0', '2.5'], 'row 3, column B (v): "2.5" is not a whole number'],
  ])('in a column of %s, %j is refused', async (type, cells, cause) => {
    await expect(readColumn(type, cells)).rejects.toThrow(cause);
  });

  test('may have its currency spelled in several ways, and three decimals if that is stated', async () => {
    for (const cells of [
      ['$5', 'US$6', '7 usd'],
      ['C$5', '6 CAD', '7'],
      ['CHF 5', 'Fr. 6', '7'],
      ['5円', '¥6', 'JPY 7'],
    ])
      expect(await readColumn('number', cells)).toEqual([5, 6, 7]);
    expect(await readColumn('number', ['$1,300', '12.50'])).toEqual([1300, 12.5]);
    expect(await readColumn('number', ['KWD 1.300'], { decimal: '.' })).toEqual([1.3]);
  });

  test('as any country writes it is right or called ambiguous', async () => {
    const locale = fc.constantFrom('en-US', 'de-DE', 'fr-FR', 'de-CH', 'en-IN', 'pt-BR', 'sv-SE', 'nl-NL');
    const cents = fc.array(
      fc.oneof(
        fc.integer({ min: -1e9, max: 1e9 }),
        fc.nat(9999).map((n) => n * 100),
      ),
      { minLength: 1, maxLength: 3 },
    );
    for (const [name, all, isMoney] of fc.sample(fc.tuple(locale, cents, fc.boolean()), { seed: 3, numRuns: 300 })) {
      const { format } = new Intl.NumberFormat(name, isMoney ? { style: 'currency', currency: 'EUR' } : {});
      const values = all.map((one) => one / 100);
      const read = await readColumn('number', values.map(format)).catch((error: Error) => error.message);
      if (isMoney || !String(read).includes('is ambiguous')) expect(read, values.map(format).join(' ')).toEqual(values);
    }
  });

  test("loses the noise of a spreadsheet's arithmetic", async () => {
    expect(
      await recordsOf(
        writeXlsx([
          ['order', 'amount'],
          [1041, 0.1 + 0.2],
        ]),
      ),
    ).toEqual([{ order: '1041', amount: 0.3 }]);
  });
});

describe.each(['xlsx', 'ods'])('a number cell in .%s', (kind) => {
  type Formatted = [value: number, format: string, shown: string];

  async function readAmounts(...cells: Formatted[]) {
    const rows = [['order', 'amount'], ...cells.map(([value], at) => [`A-${at}`, value])];
    const formats = cells.map(([, code], at) => `<numFmt numFmtId="${170 + at}" formatCode='${code}'/>`).join('');
    const styles = cells.map((_, at) => `<xf numFmtId="${170 + at}"/>`).join('');
    const file =
      kind === 'ods'
        ? rewrite(writeOds(rows), {
            'content.xml': (xml) =>
              cells.reduce((all, [value, , shown]) => all.replace(`>${value}<`, () => `>${shown}<`), xml),
          })
        : rewrite(writeXlsx(rows), {
            'xl/styles.xml': () => `<styleSheet><numFmts>${formats}</numFmts><cellXfs>${styles}</cellXfs></styleSheet>`,
            [SHEET]: (xml) => xml.replace(/r="B([2-9])"/g, (place, row) => `${place} s="${row - 2}"`),
          });
    return (await recordsOf(file)).map(({ amount }) => amount);
  }

  test.each<Formatted>([
    [2.9985, '0.00', '3.00'],
    [2.9985, '#,##0.00\\ _€', '3,00'],
    [2.9985, '"$"0.0000', '$2.9985'],
    [12.5, '"$"#,##0', '$13'],
    [0.5, '0%', '50%'],
  ])('gives the %d that it stores under the format %s', async (...cell) => {
    expect(await readAmounts(cell)).toEqual([cell[0]]);
  });

  test('is not doubted for the noise of arithmetic', async () => {
    expect(await readAmounts([1.1 * 3, '"$"0.00', '$3.30'])).toEqual([3.3]);
  });

  test.each<[string, ...Formatted[]]>([
    ['"2.9985" has parts of a cent that its format hides', [2.9985, '#,##0.00\\ [$€-407]', '3,00 €']],
    ['"2500" is not in €', [10, '[$€-407]0.00', '€10.00'], [2500, '"¥"0', '¥2500']],
    ['"0.5" is a percentage among other numbers', [10, 'General', '10'], [0.5, '0%', '50%']],
  ])('is refused where %s', async (cause, ...cells) => {
    await expect(readAmounts(...cells)).rejects.toThrow(cause);
  });
});

describe('a date', () => {
  test.each([
    '2030-03-25',
    '2030/3/25',
    '25.03.2030',
    '3/25/2030',
    '3/25/30',
    '20300325',
    '25 Mar 2030',
    '25-Mar-30',
    'March 25th, 2030',
    'Monday, March 25, 2030',
    '25. März 2030',
    '25 de marzo de 2030',
    '2030年3月25日',
    '3/25/2030 12:00 AM',
  ])('written %s is read', async (text) => {
    expect(await readColumn('date', [text])).toEqual(['2030-03-25']);
  });

  test('keeps its time and its zone', async () => {
    const times = await readColumn('date', ['3/25/2030 1:05 PM', '2030-03-25T00:00:00+0100']);
    expect(times).toEqual(['2030-03-25T13:05:00', '2030-03-25T00:00:00+01:00']);
  });

  test.each(['2030-02-29', '31/31/2030', '25 Foo 2030', 'March 2030', '2030-03-25 25:00', '47566'])(
    '%s is none',
    async (text) => {
      await expect(readColumn('date', [text])).rejects.toThrow(/is not a date|is a number and no date/);
    },
  );

  test('with two readings is settled by its column or by `dateOrder`, or else named', async () => {
    expect(await readColumn('date', ['03/04/2030', '25/04/2030'])).toEqual(['2030-04-03', '2030-04-25']);
    expect(await readColumn('date', ['03/04/2030', '04/25/2030'])).toEqual(['2030-03-04', '2030-04-25']);
    expect(await readColumn('date', ['03/04/2030', '2030-01-02'], { dateOrder: 'mdy' })).toEqual([
      '2030-03-04',
      '2030-01-02',
    ]);
    await expect(readColumn('date', ['03/04/2030', '2030-01-25'])).rejects.toThrow(
      'state `dateOrder: dmy` for 2030-04-03 or `dateOrder: mdy` for 2030-03-04',
    );
  });
});

describe('an id', () => {
  const sheet = [
    ['order', 'amount'],
    [7, 7],
  ];

  test('stays as it is written', async () => {
    const ids = ['007', '12345678901234567890', '1E5', '03/04/2030', '1,234'];
    expect(await readColumn('string', [...ids, '="007"', 'Zoe\u0308'])).toEqual([...ids, '007', 'Zoë']);
  });

  test.each([
    ['000', '007'],
    ['&quot;A-&quot;00\\-00', 'A-00-07'],
  ])('with the format %s is as it is shown', async (code, order) => {
    const bytes = rewrite(writeXlsx(sheet), {
      'xl/styles.xml': (xml) => xml.replace(/formatCode="[^"]*"/, `formatCode="${code}"`),
      [SHEET]: (xml) => xml.replace(/r="[AB]2"/g, '$& s="1"'),
    });
    const ods = rewrite(writeOds(sheet), { 'content.xml': (xml) => xml.replaceAll('>7<', `>${order}<`) });
    for (const file of [bytes, ods]) expect(await recordsOf(file)).toEqual([{ order, amount: 7 }]);
  });

  test('that a spreadsheet has rounded is refused', async () => {
    const withId = (id: string) => rewrite(writeXlsx(sheet), { [SHEET]: (xml) => xml.replace('>7<', `>${id}<`) });
    for (const file of [withId('4111111111111110'), withId('1.23456789012345E+19'), 'order,amount\n1.23457E+19,7']) {
      await expect(recordsOf(file)).rejects.toThrow('too long for a spreadsheet to keep every digit');
    }
    expect(await recordsOf(withId('12345678901234567891'))).toEqual([{ order: '12345678901234567891', amount: 7 }]);
  });
});

test('a truth value is a word for one', async () => {
  expect(await readColumn('boolean', ['TRUE', 'no', 'Y', '0'])).toEqual([true, false, true, false]);
  await expect(readColumn('boolean', ['maybe'])).rejects.toThrow('is neither true nor false');
});
