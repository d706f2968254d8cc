// A report can be mended and given as the input, so it is written for the job's own keys to read the same records.
import { listFields, type Table, type TableOptions } from '../../language/table.js';
import { writeCsv } from '../csv.js';
import type { Cell } from '../formats.js';
import { writeXlsx } from '../xlsx.js';
import { createCellReader } from './cells.js';
import { matchFields } from './headings.js';

/** A cell keeps its text if that alone gives its value. One that needs its format or its neighbours becomes the value. */
export function spellOutCells(table: Table, options: TableOptions): Table {
  const fields = options.records === undefined ? [] : listFields(options.records);
  for (const { name, type, index } of matchFields(table.header, fields)) {
    const readAlone = createCellReader(type, [], options);
    for (const [at, cells] of table.cells.entries()) {
      const [cell, value] = [cells[index], table.records[at]?.[name] as Cell | undefined];
      if (value !== undefined && (typeof cell !== 'string' || readAlone(cell) !== value)) cells[index] = value;
    }
  }
  return table;
}

/** With no `decimal`, 12.125 may be twelve thousand, and 12.1250 cannot. */
function spellNumber(value: number, decimal: TableOptions['decimal']): string {
  return decimal ? String(value).replace('.', decimal) : String(value).replace(/^-?[1-9]\d{0,2}\.\d{3}$/, '$&0');
}

export function encodeReport(format: 'csv' | 'xlsx', rows: Cell[][], options: TableOptions = {}): Uint8Array {
  const { sheet, decimal, separator, encoding } = options;
  if (format === 'xlsx') return writeXlsx(rows, sheet);
  const spelled = rows.map((cells) =>
    cells.map((cell) => (typeof cell === 'number' ? spellNumber(cell, decimal) : cell)),
  );
  const text = writeCsv(spelled, separator);
  // Only a byte order mark makes Excel take a CSV for UTF-8, or Byway if the job states an `encoding`.
  return Buffer.from(encoding !== undefined || /\P{ASCII}/u.test(text) ? `\ufeff${text}` : text);
}
