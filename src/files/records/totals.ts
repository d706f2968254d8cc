// Tells a totals row from a record. To send a total pays everything twice, and to drop a record pays someone nothing,
// so a row is only left out if its numbers add up, and one that could be either is named.
import { isCurrency } from './currencies.js';
import type { Column } from './headings.js';
import { DECIMAL_MARKS, type DecimalMark, parseNumber } from './numbers.js';
import { cellText, isFilled, listFilled, type Row } from './row.js';

const WORDS = [
  '(?:grand|sub|sous)?[ -]?tota(?:ls?|le|al|ux)|sum|sum(?:me|ma|a)|som(?:me|a)?|average',
  '(?:gesamt|zwischen|end)(?:summe|betrag)|(?:ins)?gesamt|ergebnis|gesamtergebnis|razem|celkem|toplam|итого|всего',
  '[合小総总][計计]|합계|σ|∑',
].join('|');
const ONLY_WORD = new RegExp(`^\\P{L}*(?:${WORDS})[^\\p{L}\\d]*(?:\\(.*\\):?)?$`, 'iu');
const HOLDS_WORD = new RegExp(`(?:^|[\\s(*])(?:${WORDS})(?:$|[\\s:)*])`, 'iu');
const LONGEST_LABEL = 80;
/** So many records show what a column usually holds. */
const SAMPLE = 20;
const HALF_CENT = 0.0051;

type Sums = Record<DecimalMark, number>;
export type Verdict = 'record' | 'total' | 'unsure' | 'wrongSum';

/** Judges a table's rows from the top down. */
export class Totals {
  private readonly records: Row[] = [];
  /** How many records stand above the latest total. */
  private groupStart = 0;
  /** For each column that was asked about, the sums of its first 0, 1, 2… records. */
  private readonly sums = new Map<number, Sums[]>();
  private readonly byIndex: Map<number, Column>;

  constructor(private readonly columns: Column[]) {
    this.byIndex = new Map(columns.map((column) => [column.index, column]));
  }

  judge(row: Row, isLast: boolean): Verdict {
    const verdict = this.weigh(row, isLast);
    if (verdict === 'record') this.records.push(row);
    else this.groupStart = this.records.length;
    return verdict;
  }

  private weigh(row: Row, isLast: boolean): Verdict {
    const label = row.cells.findIndex((cell, index) => isFilled(cell) && !this.isAmount(row, index));
    const text = cellText(row.cells[label]);
    const isLabelled = text.length <= LONGEST_LABEL && (HOLDS_WORD.test(text) || ONLY_WORD.test(text));
    const followsTotal = this.groupStart > 0 && this.groupStart === this.records.length;
    if (label >= 0 && !isLabelled && !isLast && !followsTotal) return 'record';

    const filled = listFilled(row);
    const amounts = filled.filter((index) => this.isAmount(row, index));
    if (label < 0) return this.weighBareNumbers(row, amounts, isLast);
    const isText = (index: number) =>
      /[\p{L}\d]/u.test(cellText(row.cells[index])) && !isCurrency(cellText(row.cells[index]));
    const hasDetails = filled.some((index) => index !== label && !amounts.includes(index) && isText(index));
    const isOdd = !/[\d@]/.test(text) && this.isUsual(label, (usual) => /[\d@]/.test(usual));
    const addsUp = (least: number) => amounts.some((index) => this.addsUp(row, index, least));
    if (!isLabelled) {
      // It may be a total in a language that is not listed, or a line such as "VAT" below one.
      if (hasDetails || /[\d@]/.test(text) || amounts.length === 0) return 'record';
      return (followsTotal && isOdd) || (isLast && addsUp(isOdd ? 2 : 3)) ? 'unsure' : 'record';
    }
    const isPlain = ONLY_WORD.test(text);
    if (addsUp(isPlain || isOdd ? 1 : 2)) return hasDetails && !isOdd ? 'unsure' : 'total';
    // "Total" and "Total Care Ltd" are also names.
    if (hasDetails ? !isOdd : !isPlain && !isOdd && !isLast && !this.isUsual(label, (usual) => !usual.includes(' ')))
      return 'record';
    if (isPlain && !hasDetails && isLast && this.countsRecords(row, amounts)) return 'total';
    return amounts.length > 0 ? 'wrongSum' : 'unsure';
  }

  /** A sum under a column often has no label at all. */
  private weighBareNumbers(row: Row, amounts: number[], isLast: boolean): Verdict {
    const lacksCell = this.records[0]?.cells.some(
      (_, index) => !isFilled(row.cells[index]) && this.isUsual(index, Boolean),
    );
    const addsUp = (least: number) => amounts.every((index) => this.addsUp(row, index, least));
    if (lacksCell && addsUp(2)) return isLast ? 'total' : 'unsure';
    const isRecord = !isLast || (lacksCell ? !amounts.some((index) => this.addsUp(row, index, 1)) : !addsUp(3));
    return isRecord ? 'record' : 'unsure';
  }

  /** Digits in a column of text are an id. */
  private isAmount({ cells }: Row, index: number): boolean {
    const type = this.byIndex.get(index)?.type;
    if (type === 'date' || (type === 'string' && !cells.slice(0, index).some(isFilled))) return false;
    return parseNumber(cells[index]) !== undefined;
  }

  private isUsual(index: number, holds: (text: string) => boolean): boolean {
    const sample = this.records.slice(-SAMPLE);
    return sample.length > 0 && sample.every(({ cells }) => holds(cellText(cells[index])));
  }

  /** "Total | 12" under twelve records, where the 12 is in no column that is sent as a number. */
  private countsRecords(row: Row, amounts: number[]): boolean {
    const isSent = ({ type, index }: Column) => (type === 'number' || type === 'integer') && amounts.includes(index);
    return (
      !this.columns.some(isSent) && amounts.some((index) => cellText(row.cells[index]) === String(this.records.length))
    );
  }

  /** Whether a cell is the sum of at least `least` records: of all above it, or of those since the latest total. */
  private addsUp(row: Row, index: number, least: number): boolean {
    const sums = this.sums.get(index) ?? [{ '.': 0, ',': 0 }];
    this.sums.set(index, sums);
    const read = ({ cells }: Row, mark: DecimalMark) => {
      const readings = parseNumber(cells[index])?.readings;
      return readings?.[mark] ?? readings?.['.'] ?? readings?.[','] ?? 0;
    };
    const sumOf = (count: number, mark: DecimalMark) => sums[count]?.[mark] ?? 0;
    for (const record of this.records.slice(sums.length - 1)) {
      const add = (mark: DecimalMark) => sumOf(sums.length - 1, mark) + read(record, mark);
      sums.push({ '.': add('.'), ',': add(',') });
    }
    const end = this.records.length;
    const matches = (start: number, mark: DecimalMark) =>
      (least === 1 || read(row, mark) !== 0) &&
      Math.abs(sumOf(end, mark) - sumOf(start, mark) - read(row, mark)) < HALF_CENT;
    return [0, this.groupStart].some(
      (start) => end - start >= least && DECIMAL_MARKS.some((mark) => matches(start, mark)),
    );
  }
}
