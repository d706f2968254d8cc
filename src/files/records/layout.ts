// Which of a table's rows are records. Each other row below the headings is reported, as left out or as a problem.
import { setImmediate } from 'node:timers/promises';
import type { LeftOutRow } from '../../language/table.js';
import { type Header, isNumeric, matchFields, mayBeRecord } from './headings.js';
import { IdColumns } from './ids.js';
import type { Problems } from './problems.js';
import { cellText, isFilled, isIdLike, listFilled, type Row, summarizeRow, toPattern } from './row.js';
import type { Source } from './source.js';
import { createStrayMarkCheck } from './stray-marks.js';
import { isTotalWord, Totals } from './totals.js';

const ROWS_AT_ONCE = 5000;

const RULE = /^([-=_*]{3,}|```)$/;
const SENTENCE = new RegExp(`: |\\s\\S+\\s|${RULE.source}`);

/** A name has few words in small letters. */
const PROSE = /(^|\s)\p{Ll}{2}|:/u;

const MOVE = 'delete it, or if it is a record, move it to another place among the others';
const DOUBTS = {
  unsure: `may be a totals row; ${MOVE}`,
  wrongSum: `looks like a totals row, but is not the sum of the rows above it; ${MOVE}`,
  formula: 'sums its own column, as a totals row does; delete it, or if it is a record, type its amount',
};

function isSentence(row: Row): boolean {
  const [index = 0, other] = listFilled(row);
  return other === undefined && SENTENCE.test(cellText(row.cells[index]).slice(0, 500));
}

/** Where the remarks below a table begin: rows of one cell with a sentence, such as "Exported by Jo on 3 April". */
function findRemarks(body: Row[], hasRequired: boolean): number {
  const start = body.findLastIndex((row) => !isSentence(row)) + 1;
  const [last, first] = [body[start - 1], body[start]];
  if (!last || !first) return body.length;
  const index = first.cells.findIndex(isFilled);
  const text = cellText(first.cells[index]);
  const above = body.slice(0, start);
  const isAmongIds = new IdColumns(above).holdsIds(index);
  // A record with the wrong separator, or a name of three words with no amount, is no remark.
  const [opening = '', ...words] = text
    .slice(0, 500)
    .split(/[\s,;|]/)
    .map(toPattern);
  // Further on in a sentence, bare digits are a date or a count.
  const patterns = new Set([opening, ...words.filter((word) => word.includes('a'))]);
  const isNamed = (id: string) =>
    isIdLike(id) && (patterns.has(toPattern(id)) || (id.includes(' ') && text.startsWith(id.replace(/ .*/s, ' '))));
  const isRecord = isAmongIds ? above.some(({ cells }) => isNamed(cellText(cells[index]))) : !PROSE.test(text);
  const isApart =
    first.number > last.number + 1 || (hasRequired && (isAmongIds || isTotalWord(cellText(last.cells[index]))));
  return RULE.test(text) || (isApart && !isRecord) ? start : body.length;
}

/** Whether a row above the headings, which has the cells of a record, is plainly a title or a detail. */
function isDetail(row: Row, { columns }: Header, ids: IdColumns, isParted: boolean): boolean {
  const opening = cellText(row.cells.find(isFilled));
  if (isIdLike(opening) && !/\s/.test(opening)) return false;
  const texts = columns.filter((column) => !column.isOptional && !isNumeric(column));
  if (isParted || opening.endsWith(':') || isTotalWord(opening) || columns.every(({ isOptional }) => isOptional))
    return true;
  return (isSentence(row) && PROSE.test(opening)) || texts.some(({ index }) => ids.isLabel(row, index));
}

/** Headings come again where exports were joined. In other columns, they begin a table that would be misread. */
function compareToHeader(row: Row, header: Header, headings: Set<string>): 'same' | 'moved' | undefined {
  if (!row.cells.some((cell) => typeof cell === 'string' && headings.has(cellText(cell).toLowerCase())))
    return undefined;
  const isSame = (index: number) =>
    cellText(row.cells[index]).toLowerCase() === cellText(header.row.cells[index]).toLowerCase();
  if (listFilled(header.row).every(isSame)) return 'same';
  const found = matchFields(row.cells, header.columns);
  const required = header.columns.filter(({ isOptional }) => !isOptional);
  return new Set(found.map(({ name }) => name)).size >= Math.max(2, required.length || header.columns.length)
    ? 'moved'
    : undefined;
}

export async function sortRows(source: Source, header: Header, problems: Problems) {
  const { rows } = source;
  const { columns } = header;
  const records: Row[] = [];
  const leftOut: LeftOutRow[] = [];
  const leaveOut = (row: Row, reason: string) => leftOut.push({ row: row.number, reason, text: summarizeRow(row) });
  const doubt = (row: Row, cause: string) => problems.add(row.number, `"${summarizeRow(row)}" ${cause}`);
  const hasRequired = columns.some(({ isOptional }) => !isOptional);

  const start = rows.indexOf(header.row) + 1;
  const body = rows.slice(start);
  const remarks = findRemarks(body, hasRequired);
  const table = body.slice(0, remarks);
  const ids = new IdColumns(table);

  // Sorting a sheet can move its headings down among the records, with no blank row between them.
  for (const [at, row] of rows.slice(0, start - 1).entries()) {
    if (!mayBeRecord(row, columns) || listFilled(row).length < Math.min(2, listFilled(header.row).length)) continue;
    const isParted = header.row.number - row.number > start - 1 - at;
    const remedy = 'move it below them, or delete it';
    if (isDetail(row, header, ids, isParted)) leaveOut(row, 'a row above the headings');
    else doubt(row, `looks like a record, but stands above the headings in row ${header.row.number}; ${remedy}`);
  }

  const totals = new Totals(columns, table, ids);
  const findStrayMark = createStrayMarkCheck(source, header, table, ids);
  const headings = new Set(header.row.cells.filter(isFilled).map((cell) => cellText(cell).toLowerCase()));
  for (const [at, row] of body.entries()) {
    // Timers run in between, so a job keeps its lease while a large table is read.
    if (at % ROWS_AT_ONCE === 0) await setImmediate();
    const likeness = compareToHeader(row, header, headings);
    const strayMark = findStrayMark(row);
    if (at >= remarks) {
      if (hasRequired && mayBeRecord(row, columns)) doubt(row, 'may be a remark; delete it, or else move it up');
      else leaveOut(row, 'a remark below the table');
    } else if (likeness === 'same') leaveOut(row, 'the headings again');
    else if (likeness === 'moved') doubt(row, 'begins a second table; give each table a sheet or a file of its own');
    else if (strayMark) problems.add(row.number, strayMark);
    else if (at === body.length - 1 && isSentence(row) && PROSE.test(summarizeRow(row)) && !mayBeRecord(row, columns))
      doubt(row, 'is no whole record; fill in its other cells, or if it is a remark, delete it');
    else {
      const verdict = totals.judge(row, at);
      if (verdict === 'record') records.push(row);
      else if (verdict === 'total') leaveOut(row, 'a totals row');
      else doubt(row, DOUBTS[verdict]);
    }
  }
  return { records, leftOut };
}
