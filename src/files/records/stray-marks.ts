// A separator or a quote that was meant as text can leave a CSV valid, and change what it says.
import { columnName } from '../formats.js';
import type { SheetCell } from '../grid.js';
import { type Column, type Header, isNumeric, mayBeRecord } from './headings.js';
import type { IdColumns } from './ids.js';
import { parseNumber } from './numbers.js';
import { cellText, isFilled, isIdLike, quoteCell, type Row } from './row.js';
import type { Source } from './source.js';

const FREE_TEXT = /note|comment|memo|remark|description/i;

/** The amount at `index` with the next cell, if a comma between them would make one number. */
function joinNumber(cells: SheetCell[], index: number): string | undefined {
  const joined = `${cellText(cells[index])},${cellText(cells[index + 1])}`;
  return /\d,\d{1,3}(?!\d)/.test(joined) && parseNumber(joined) ? joined : undefined;
}

/** Gives the cause for a row of `body` that has such a mark. */
export function createStrayMarkCheck({ widths, separator }: Source, header: Header, body: Row[], ids: IdColumns) {
  if (!widths || separator === undefined) return () => undefined;
  const { columns } = header;
  const measure = ({ number }: Row) => widths[number - 1] ?? 0;
  const expected = measure(header.row);
  const isEven = new Set(body.map(measure)).size === 1;
  const endsRequired = columns.some(({ index, isOptional }) => index === expected - 1 && !isOptional);
  const amounts = separator === ',' ? columns.filter(isNumeric) : [];

  /** A number beside an amount is only out of place in a column of words, or in one that other rows do not reach. */
  function isBeforeText({ index }: Column): boolean {
    const next = columns.find((column) => column.index === index + 1);
    if (index + 1 >= expected || isNumeric(next) || next?.isOptional === false) return false;
    const texts = body.map(({ cells }) => cellText(cells[index + 1])).filter(Boolean);
    return (
      FREE_TEXT.test(cellText(header.row.cells[index + 1])) ||
      texts.filter(isIdLike).length <= texts.length / 2 ||
      body.filter((row) => measure(row) === index + 1).length >= body.length / 2
    );
  }
  const beforeText = amounts.filter(isBeforeText);

  function findExtraCell(row: Row): string | undefined {
    if (measure(row) <= expected) return undefined;
    const isCut = amounts.some(({ index }) => joinNumber(row.cells, index));
    if (!row.cells.slice(expected).some(isFilled) && (endsRequired || (isEven && !isCut))) return undefined;
    return `has ${measure(row)} cells under ${expected} headings; put quotes around a value that holds ${JSON.stringify(separator)}`;
  }

  function findCutNumber({ cells }: Row): string | undefined {
    const cut = beforeText.find(({ index }) => joinNumber(cells, index));
    if (!cut) return undefined;
    const remedy = `put quotes around it, or if these are two cells, add ".00" to ${quoteCell(cells[cut.index])}`;
    return `"${joinNumber(cells, cut.index)}" may be one number that its comma has cut in two; ${remedy}`;
  }

  /** The second quote stands in the column of the first, so a line that they took in reaches that far. */
  function isRecordLine(line: string, index: number): boolean {
    const row = { number: 0, cells: line.split(separator ?? '') };
    if (row.cells.length <= Math.max(index, 1) || !mayBeRecord(row, columns)) return false;
    const isTelling = (one: Column) =>
      isNumeric(one) || ((!one.isOptional || one.type === 'any') && ids.holdsIds(one.index));
    const telling = columns.filter((one) => isFilled(row.cells[one.index]) && isTelling(one));
    return telling.length > 0 && !telling.some((one) => !isNumeric(one) && ids.isLabel(row, one.index));
  }

  function findSwallowedRow({ cells }: Row): string | undefined {
    for (const [index, cell] of cells.entries()) {
      if (typeof cell !== 'string' || !/[\r\n]/.test(cell)) continue;
      const lines = cell.split(/[\r\n]+/).slice(1);
      const line = lines.find((one) => isRecordLine(one, index));
      if (line === undefined) continue;
      return `the quotes in column ${columnName(index)} take in the line ${quoteCell(line)}, which looks like a record; remove them, or reword the line`;
    }
    return undefined;
  }

  return (row: Row) => findExtraCell(row) ?? findCutNumber(row) ?? findSwallowedRow(row);
}
