// Which of a table's rows are records. Each other row below the headings is reported, as left out or as a problem.
import { setImmediate } from 'node:timers/promises';
import type { LeftOutRow } from '../../language/table.js';
import { type Column, type Header, isNumeric, matchFields } from './headings.js';
import { parseNumber } from './numbers.js';
import type { Problems } from './problems.js';
import { cellText, isFilled, isIdLike, listFilled, type Row, summarizeRow, toPattern } from './row.js';
import type { Source } from './source.js';
import { Totals } from './totals.js';

const ROWS_AT_ONCE = 5000;

const RULE = /^([-=_*]{3,}|```)$/;
const SENTENCE = new RegExp(`: |\\s\\S+\\s|${RULE.source}`);

const DOUBTS = {
  unsure: 'may be a totals row; delete it, or if it is a record, put it among the others',
  wrongSum:
    'looks like a totals row, but is not the sum of the rows above it; delete it, or if it is a record, put it among the others',
};

/** Whether a row has all that a record needs, as far as that shows without reading its column. */
function mayBeRecord({ cells }: Row, columns: Column[]): boolean {
  return columns.every((column) => {
    if (!isFilled(cells[column.index])) return column.isOptional;
    return !isNumeric(column) || parseNumber(cells[column.index]) !== undefined;
  });
}

/** Where the remarks below a table begin: rows of one cell with a sentence, such as "Exported by Jo on 3 April". */
function findRemarks(body: Row[], hasRequired: boolean): number {
  const isSentence = (row: Row) => {
    const [index = 0, other] = listFilled(row);
    return other === undefined && SENTENCE.test(cellText(row.cells[index]).slice(0, 500));
  };
  const start = body.findLastIndex((row) => !isSentence(row)) + 1;
  const [last, first] = [body[start - 1], body[start]];
  if (!last || !first) return body.length;
  const index = first.cells.findIndex(isFilled);
  const text = cellText(first.cells[index]);
  const above = body.slice(0, start).map(({ cells }) => cellText(cells[index]));
  const isAmongIds = above.every(isIdLike);
  // A record with the wrong separator, or a name of three words with no amount, is no remark.
  const opening = toPattern(text.split(/[\s,;|]/, 1).join(''));
  const isRecord = isAmongIds ? above.some((id) => toPattern(id) === opening) : !/(^|\s)\p{Ll}{2}|:/u.test(text);
  const isApart = first.number > last.number + 1 || (hasRequired && isAmongIds);
  return RULE.test(text) || (isApart && !isRecord) ? start : body.length;
}

/** A separator within a value that has no quotes, as in `A-1,12,50`, moves the cells after it. */
function findSplitCell(row: Row, header: Header, { widths, separator }: Source, isAsUsual: boolean) {
  const [width = 0, expected = 0] = [widths?.[row.number - 1], widths?.[header.row.number - 1]];
  if (width <= expected) return undefined;
  const isCutNumber = (column: Column) =>
    separator === ',' &&
    isNumeric(column) &&
    /^[^.]*\d,\d{1,3}(\.\d+)?$/.test(
      row.cells
        .slice(column.index, column.index + 2)
        .map(cellText)
        .join(','),
    );
  const endsRequired = header.columns.some(({ index, isOptional }) => index === expected - 1 && !isOptional);
  const isHarmless =
    !row.cells.slice(expected).some(isFilled) && (endsRequired || (isAsUsual && !header.columns.some(isCutNumber)));
  if (isHarmless) return undefined;
  return `has ${width} cells under ${expected} headings; put quotes around a value that holds ${JSON.stringify(separator)}`;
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
  const { rows, widths } = source;
  const { columns } = header;
  const records: Row[] = [];
  const leftOut: LeftOutRow[] = [];
  const leaveOut = (row: Row, reason: string) => leftOut.push({ row: row.number, reason, text: summarizeRow(row) });
  const doubt = (row: Row, cause: string) => problems.add(row.number, `"${summarizeRow(row)}" ${cause}`);
  const hasRequired = columns.some(({ isOptional }) => !isOptional);

  // Sorting a sheet can move its headings down among the records.
  const start = rows.indexOf(header.row) + 1;
  for (const row of rows.slice(0, start - 1)) {
    if (!mayBeRecord(row, columns) || listFilled(row).length < Math.min(2, listFilled(header.row).length)) continue;
    const opening = cellText(row.cells.find(isFilled));
    if (!isIdLike(opening) || /\s/.test(opening)) leaveOut(row, 'a row above the headings');
    else doubt(row, `looks like a record, but stands above the headings in row ${header.row.number}`);
  }

  const body = rows.slice(start);
  const remarks = findRemarks(body, hasRequired);
  const totals = new Totals(columns);
  const headings = new Set(header.row.cells.filter(isFilled).map((cell) => cellText(cell).toLowerCase()));
  const isEven = new Set(body.slice(0, remarks).map(({ number }) => widths?.[number - 1])).size === 1;
  for (const [at, row] of body.entries()) {
    // Timers run in between, so a job keeps its lease while a large table is read.
    if (at % ROWS_AT_ONCE === 0) await setImmediate();
    const likeness = compareToHeader(row, header, headings);
    const split = findSplitCell(row, header, source, isEven);
    if (at >= remarks) {
      if (hasRequired && mayBeRecord(row, columns)) doubt(row, 'may be a remark; delete it, or else move it up');
      else leaveOut(row, 'a remark below the table');
    } else if (likeness === 'same') leaveOut(row, 'the headings again');
    else if (likeness === 'moved') doubt(row, 'begins a second table; give each table a sheet or a file of its own');
    else if (split) problems.add(row.number, split);
    else {
      const verdict = totals.judge(row, at === remarks - 1);
      if (verdict === 'record') records.push(row);
      else if (verdict === 'total') leaveOut(row, 'a totals row');
      else doubt(row, DOUBTS[verdict]);
    }
  }
  return { records, leftOut };
}
