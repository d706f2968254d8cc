// Which row holds a table's headings, and which column each field is in.
import { distance } from 'fastest-levenshtein';
import { type Field, normalizeHeading } from '../../language/table.js';
import { isCurrency } from '../currencies.js';
import { columnName, FileProblem } from '../formats.js';
import type { SheetCell } from '../grid.js';
import { listNames } from '../workbook.js';
import { parseDate } from './dates.js';
import { parseNumber } from './numbers.js';
import { cellText, isFilled, listFilled, quoteCell, type Row } from './row.js';

/** The headings are among so many of the first rows that hold something. */
export const HEAD_ROWS = 100;
const LONGEST_HEADING = 500;

export interface Column extends Field {
  index: number;
  /** The currency in its heading. */
  currency?: string | undefined;
}

export const isNumeric = (column: Column | undefined): boolean =>
  column?.type === 'number' || column?.type === 'integer';

/** Whether a row has all that a record needs, as far as that shows without reading its column. */
export function mayBeRecord({ cells }: Row, columns: Column[]): boolean {
  return columns.every((column) => {
    if (!isFilled(cells[column.index])) return column.isOptional;
    return !isNumeric(column) || parseNumber(cells[column.index]) !== undefined;
  });
}

export interface Header {
  row: Row;
  columns: Column[];
}

const BRACKETS = /[([]([^()[\]]*)[)\]]$/;

function findCurrency(heading: string): string | undefined {
  const inside = BRACKETS.exec(heading)?.[1]?.trim();
  return inside && isCurrency(inside) ? inside : undefined;
}

/** `Amount (EUR)` is `amount`, but `Amount (cents)` and `Amount (net)` may be something else. */
function listSpellings(cell: SheetCell | undefined): string[] {
  const text = cellText(cell);
  if (text === '' || text.length > LONGEST_HEADING) return [];
  const bare = findCurrency(text) ? text.replace(BRACKETS, '') : text;
  return [text, bare].map(normalizeHeading);
}

/** The fields that these cells name. A field is there twice if two cells name it. */
export function matchFields(cells: SheetCell[], fields: Field[]): Column[] {
  const byHeading = new Map(fields.map((field) => [normalizeHeading(field.name), field]));
  return cells.flatMap((cell, index) => {
    const field = listSpellings(cell)
      .map((spelling) => byHeading.get(spelling))
      .find(Boolean);
    return field ? [{ ...field, index, currency: findCurrency(cellText(cell)) }] : [];
  });
}

const listMissing = (fields: Field[], columns: Column[]): Field[] =>
  fields.filter(({ name }) => !columns.some((column) => column.name === name));

export const isComplete = ({ columns }: Header, fields: Field[]): boolean =>
  columns.length > 0 && listMissing(fields, columns).every(({ isOptional }) => isOptional);

/** The first row that names every required field, or else the one that comes nearest. */
export function findHeader(rows: Row[], fields: Field[]): Header | undefined {
  const headers = rows.slice(0, HEAD_ROWS).map((row) => ({ row, columns: matchFields(row.cells, fields) }));
  const nearest = headers.toSorted((a, b) => b.columns.length - a.columns.length)[0];
  const complete = headers.find((header) => isComplete(header, fields));
  // A title may be the very name of the one required field.
  const isTitle = complete && listFilled(complete.row).length === 1 && nearest && isComplete(nearest, fields);
  return isTitle ? nearest : (complete ?? nearest);
}

function isMisspelling(heading: string, name: string): boolean {
  const stem = (text: string) =>
    normalizeHeading(text.slice(0, LONGEST_HEADING).replace(BRACKETS, '')).replace(/s$/, '');
  const [a, b] = [stem(heading), stem(name)];
  return a === b || (b.length > 5 && !/\d/.test(a + b) && distance(a, b) === 1);
}

function refuseTwins({ row, columns }: Header): void {
  const seen = new Map<string, number>();
  for (const { name, index } of columns) {
    const twin = seen.get(name);
    seen.set(name, index);
    if (twin === undefined) continue;
    const places = `columns ${columnName(twin)} and ${columnName(index)} of row ${row.number}`;
    throw new FileProblem(`has the heading ${JSON.stringify(name)} twice, in ${places}; rename one`);
  }
}

/** Throws unless each field has one column, or is optional and surely has none. */
export function checkHeader(header: Header, fields: Field[]): void {
  const { row, columns } = header;
  const missing = listMissing(fields, columns);
  if (!isComplete(header, fields)) {
    const required = missing.filter(({ isOptional }) => !isOptional);
    const wanted = listNames((required.length > 0 ? required : missing).map(({ name }) => name));
    const found = listNames(row.cells.filter(isFilled).map(cellText));
    const hint = listFilled(row).length === 1 ? '; if that is several headings, state their `separator`' : '';
    throw new FileProblem(`has no column with the heading ${wanted}: row ${row.number} has ${found}${hint}`);
  }
  refuseTwins(header);
  // An optional column that went unread would send every row without its value.
  const others = listFilled(row).filter((index) => !columns.some((column) => column.index === index));
  for (const { name } of missing) {
    const index = others.find((other) => isMisspelling(cellText(row.cells[other]), name));
    if (index === undefined) continue;
    const near = `${quoteCell(row.cells[index])} in row ${row.number}, column ${columnName(index)}`;
    throw new FileProblem(`has no heading "${name}", but has ${near}; rename it, so that it is clear if it is meant`);
  }
}

const isNumber = (cell: SheetCell): boolean => !/^(19|20)\d\d$/.test(cellText(cell)) && parseNumber(cell) !== undefined;
const isValue = (cell: SheetCell): boolean => isNumber(cell) || Object.keys(parseDate(cellText(cell))).length > 0;

/** The first row that spans the table. A title or a remark is narrower. */
function findSpanningRow(head: Row[]): Row | undefined {
  const measure = (row: Row) => listFilled(row).length;
  const usual = head.map(measure).sort((a, b) => b - a)[Math.floor(head.length / 4)] ?? 1;
  const findAbove = (row: Row) => head.find(({ number }) => number === row.number - 1);
  const isWords = (row: Row) => measure(row) > 1 && !row.cells.some(isValue);
  // Programs leave the heading of a first column of row names empty.
  const wide = head.filter((row) => measure(row) >= usual || (measure(row) === usual - 1 && isWords(row)));
  const [first] = wide;
  if (!first) return undefined;
  const above = findAbove(first);
  if (above && isWords(above) && first.cells.some(isValue)) return above;
  // Details such as "Exported: | 2030-04-03" are as wide as a narrow table, and a blank row parts them from it.
  const isDetail = ({ cells }: Row) => cellText(cells[0]).endsWith(':') || cells.some(isValue);
  const parted = wide.find((row) => row !== first && !findAbove(row));
  return parted && !isDetail(parted) && (isDetail(first) || measure(parted) > measure(first)) ? parted : first;
}

/** With no shape to go by, every column that holds something is a field. */
export function guessHeader(rows: Row[]): Header | undefined {
  const row = findSpanningRow(rows.slice(0, HEAD_ROWS));
  if (!row) return undefined;
  if (row.cells.some(isNumber)) {
    const cause = `row ${row.number} holds the number ${quoteCell(row.cells.find(isNumber))}`;
    throw new FileProblem(`has no headings: ${cause}; add a row of headings, or read its \`rows\``);
  }
  const isUsed = (index: number) => rows.some(({ number, cells }) => number >= row.number && isFilled(cells[index]));
  const columns = [...row.cells.keys()].filter(isUsed).map((index): Column => {
    return { name: cellText(row.cells[index]) || columnName(index), type: 'any', isOptional: true, index };
  });
  refuseTwins({ row, columns });
  return { row, columns };
}
