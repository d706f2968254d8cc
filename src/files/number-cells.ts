// What a workbook's format and formula tell about a number, in the same way for .xlsx and .ods.
import { isCurrency } from './currencies.js';
import { columnName } from './formats.js';
import type { NumberCell } from './grid.js';

/** A spreadsheet shows 15 digits, and so hides that 0.1 + 0.2 is not quite 0.3. */
export const dropNoise = (value: number): number => (Number.isInteger(value) ? value : Number(value.toPrecision(15)));

/** The digits after the point. A difference such as 100.1 - 100 has noise within its 15 digits, so only 9 count. */
export const readFraction = (value: number): string =>
  dropNoise(value)
    .toFixed(9)
    .replace(/^.*\.|0+$/g, '');

/** The currency or `%` in a number as it is shown, or in a pattern such as `#,##0.00 €`. */
export function findUnit(shown: string): string | undefined {
  const words = shown.slice(0, 255).split(/[\d#?][\d#?.,]*|[\s()+−-]/);
  return words.find((word) => word === '%' || (word !== '' && isCurrency(word)));
}

const SUM = /^(?:of:)?[=+]*(?:ROUND\()?(?:SUM\(|SUBTOTAL\(\d+[,;])([^()]+)\)(?:[,;]\d\))?$/i;
/** What Excel puts in the totals row of a table. */
const TABLE_TOTAL = /^SUBTOTAL\(\d+,[^[\]]*\[[^[\]@]+\]\)$/i;

/** Whether a formula is a SUM or a SUBTOTAL of cells in `column` alone. */
export function sumsColumn(formula: string, column: number): boolean {
  const cells = SUM.exec(formula.replace(/[\s$]/g, ''))?.[1]?.replace(/[[\].\d]/g, '');
  return TABLE_TOTAL.test(formula) || (cells?.split(/[,;:]/).every((name) => name === columnName(column)) ?? false);
}

/** Most numbers are no more than their value, and take no object. */
export const simplify = (cell: NumberCell) => (cell.shown || cell.unit || cell.isSum ? cell : cell.value);
