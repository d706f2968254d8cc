// Reads a table by its headings.
import { setImmediate } from 'node:timers/promises';
import { type JsonObject, mapOf } from '../../base/json.js';
import { isRecordSchema, listFields, type Table, type TableOptions } from '../../language/table.js';
import { type Cell, FileProblem } from '../formats.js';
import { asNumberCell, plainCell } from '../grid.js';
import { createCellReader, readAsItIs } from './cells.js';
import { type Column, checkHeader, findHeader, guessHeader } from './headings.js';
import { sortRows } from './layout.js';
import { Problems } from './problems.js';
import { isFilled, quoteCell, type Row } from './row.js';
import { readSource } from './source.js';

/** A column's value in each row. An empty or a bad cell has none. */
function readColumn(rows: Row[], column: Column, options: Parameters<typeof createCellReader>[2], problems: Problems) {
  const cells = rows.map((row) => row.cells[column.index] ?? null);
  const read = createCellReader(column.type, cells, options);
  return rows.map(({ number }, at): Cell | undefined => {
    const cell = cells[at] ?? null;
    if (!isFilled(cell)) {
      if (!column.isOptional) problems.add(number, 'is empty', column);
      return undefined;
    }
    const value = read(cell);
    if (typeof value !== 'object' || value === null) return value;
    problems.add(number, `${quoteCell(cell)} ${value.cause}`, column);
    return undefined;
  });
}

async function readTyped(rows: Row[], columns: Column[], options: TableOptions, problems: Problems) {
  const hasCurrencyColumn = columns.some(({ name }) => /currency|ccy|währung|devise|moneda/i.test(name));
  const values: (Cell | undefined)[][] = [];
  for (const column of columns) {
    values.push(readColumn(rows, column, { ...options, hasCurrencyColumn, currency: column.currency }, problems));
    await setImmediate();
  }
  const schema = mapOf(options.records);
  const validator = isRecordSchema(schema) ? await import('../../language/shape/validate.js') : undefined;
  return rows.map(({ number, cells }, at): JsonObject => {
    const entries = columns.map(({ name }, field) => [name, values[field]?.[at]] as const);
    const record = Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as JsonObject;
    const problem = validator?.validate(schema, record);
    if (!problem) return record;
    const column = columns.find(({ name }) => name === problem.path[0]);
    const isReported =
      column && !Object.hasOwn(record, column.name) && (!column.isOptional || isFilled(cells[column.index]));
    if (!isReported) problems.add(number, problem.cause, column);
    return record;
  });
}

/**
 * The records of a CSV, TSV, .xlsx, .xlsm or .ods file, typed by `options.records` if that is given. Throws a
 * `FileProblem` that lists every bad row.
 */
export async function readRecords(bytes: Uint8Array, options: TableOptions = {}): Promise<Table> {
  const fields = options.records === undefined ? [] : listFields(options.records);
  const source = await readSource(bytes, options, fields);
  const { sheet, separator } = source;
  const isTyped = fields.length > 0;
  const header = isTyped ? findHeader(source.rows, fields) : guessHeader(source.rows);
  if (!header) throw new FileProblem(sheet === undefined ? 'is empty' : `has nothing on the sheet "${sheet}"`);
  if (isTyped) checkHeader(header, fields);
  // A record has its fields in the shape's order, so that the order of the columns does not show in it.
  const columns = isTyped
    ? fields.flatMap(({ name }) => header.columns.filter((one) => one.name === name))
    : header.columns;

  const problems = new Problems();
  const { records: rows, leftOut } = await sortRows(source, header, problems);
  const records = isTyped
    ? await readTyped(rows, columns, options, problems)
    : rows.map(({ cells }) => Object.fromEntries(columns.map(({ name, index }) => [name, readAsItIs(cells[index])])));
  problems.throwIfAny(sheet);
  // An id such as 007 keeps its zeros in a report, except where the records have it as the number 7.
  const toPlain = ({ cells }: Row) => cells.map((cell) => (isTyped && asNumberCell(cell)?.shown) || plainCell(cell));
  return {
    records,
    rowNumbers: rows.map(({ number }) => number),
    header: toPlain(header.row),
    headerRow: header.row.number,
    cells: rows.map(toPlain),
    leftOut,
    ...(sheet !== undefined && { sheet }),
    ...(separator !== undefined && { separator }),
  };
}
