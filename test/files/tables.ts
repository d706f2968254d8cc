import { strToU8, unzipSync, zipSync } from 'fflate';
import type { Cell } from '../../src/files/formats.js';
import { writeOds } from '../../src/files/ods.js';
import { readRecords } from '../../src/files/records/records.js';
import { writeXlsx } from '../../src/files/xlsx.js';
import type { TableOptions } from '../../src/language/table.js';

export const refund = { order: 'string', amount: 'number' };

export const tableOf = (content: Uint8Array | string, options: TableOptions = {}) =>
  readRecords(Buffer.from(content), { records: refund, ...options });

export const recordsOf = async (content: Uint8Array | string, options?: TableOptions) =>
  (await tableOf(content, options)).records;

/** A copy of an archive with some parts rewritten. */
export function rewrite(
  archive: Uint8Array,
  changes: Record<string, (xml: string) => string | Uint8Array>,
): Uint8Array {
  const parts = unzipSync(archive);
  for (const [path, change] of Object.entries(changes)) {
    const changed = change(Buffer.from(parts[path] ?? []).toString());
    parts[path] = typeof changed === 'string' ? strToU8(changed) : changed;
  }
  return zipSync(parts);
}

const readPart = (archive: Uint8Array, path: string) => Buffer.from(unzipSync(archive)[path] ?? []).toString();

export const SHEET = 'xl/worksheets/sheet1.xml';

/** A workbook of several sheets. */
export function workbook(kind: 'xlsx' | 'ods', sheets: Record<string, Cell[][]>): Uint8Array {
  const all = Object.entries(sheets);
  if (kind === 'ods') {
    const table = /<table:table .*<\/table:table>/s;
    const tables = all.map(([name, rows]) =>
      table.exec(readPart(writeOds(rows), 'content.xml'))?.[0].replace('Sheet1', name),
    );
    return rewrite(writeOds([]), { 'content.xml': (xml) => xml.replace(table, () => tables.join('')) });
  }
  const listEach = (make: (name: string) => string) => all.map(([name]) => make(name)).join('');
  return rewrite(writeXlsx([]), {
    'xl/workbook.xml': (xml) =>
      xml.replace(
        /<sheet [^>]*>/,
        listEach((name) => `<sheet name="${name}" r:id="${name}"/>`),
      ),
    'xl/_rels/workbook.xml.rels': (xml) =>
      xml.replace(/<Relationship [^>]*>/, (link) =>
        listEach((name) => link.replace('rId1', name).replace('sheet1', name)),
      ),
    ...Object.fromEntries(
      all.map(([name, rows]) => [`xl/worksheets/${name}.xml`, () => readPart(writeXlsx(rows), SHEET)]),
    ),
  });
}
