// Tells a totals row from a record. To send a total pays everything twice, and to drop a record pays someone nothing,
// so a row is only left out if its numbers add up, and one that could be either is named.
import { isCurrency } from './currencies.js';
import { type Column, isNumeric } from './headings.js';
import { DECIMAL_MARKS, type DecimalMark, parseNumber } from './numbers.js';
import { cellText, isFilled, isIdLike, listFilled, type Row, toPattern } from './row.js';

const WORDS = [
  '(?:grand|sub|sous)?[ -]?tota(?:ls?|le|al|ux)|sum|sum(?:me|ma|a)|som(?:me|a)',
  '(?:gesamt|zwischen|end)(?:summe|betrag)|(?:ins)?gesamt|ergebnis|gesamtergebnis|razem|celkem|toplam|итого|всего',
  '[合小総总][計计]|합계|σ|∑',
].join('|');
const ONLY_WORD = new RegExp(`^\\P{L}*(?:${WORDS})[^\\p{L}\\d]*(?:\\(.*\\):?)?$`, 'iu');
const HOLDS_WORD = new RegExp(`(?:^|[\\s(*])(?:${WORDS})(?:$|[\\s:)*])`, 'iu');
const STATISTIC = /^(average|avg|mean|median|count|min|max|balance|net|vat|tax)\W*$/i;
const LONGEST_LABEL = 80;
/** So many records show what a column usually holds. */
const SAMPLE = 20;
const HALF_CENT = 0.0051;

/** A row that begins with a word, as far as it matters here. */
interface Labelled {
  row: Row;
  /** The label, and its column. */
  text: string;
  index: number;
  amounts: number[];
  isLast: boolean;
  /** Whether the row has more text, as a record has a name or a date. */
  hasDetails: boolean;
  /** Whether the label stands in a column of ids, and is unlike them. */
  isOdd: boolean;
}

const isShort = (text: string): boolean => text.length <= LONGEST_LABEL;
const isTotalWord = (text: string): boolean => isShort(text) && ONLY_WORD.test(text);
const holdsTotalWord = (text: string): boolean => isShort(text) && (HOLDS_WORD.test(text) || ONLY_WORD.test(text));

/** A column's sums over the first `count` records: of them all, and of those that follow the first `groupStart`. */
interface Sums {
  count: number;
  groupStart: number;
  all: Record<DecimalMark, number>;
  group: Record<DecimalMark, number>;
}

const zeros = () => ({ '.': 0, ',': 0 });

function readAmount({ cells }: Row, index: number): Record<DecimalMark, number> {
  const readings = parseNumber(cells[index])?.readings ?? {};
  const any = readings['.'] ?? readings[','] ?? 0;
  return { '.': any, ',': readings[','] ?? any };
}

export type Verdict = 'record' | 'total' | 'unsure' | 'wrongSum';

/** Judges a table's rows from the top down. */
export class Totals {
  private readonly records: Row[] = [];
  /** How many records stand above the latest total. */
  private groupStart = 0;
  /** For each column that was asked about, its sums so far. */
  private readonly sums = new Map<number, Sums>();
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
    const followsTotal = this.groupStart > 0 && this.groupStart === this.records.length;
    const namesTotal = row.cells.some((cell) => typeof cell === 'string' && holdsTotalWord(cellText(cell)));
    const index = row.cells.findIndex((cell, at) => isFilled(cell) && !this.isAmount(row, at));
    if (index >= 0 && !namesTotal && !isLast && !followsTotal) return 'record';

    const filled = listFilled(row);
    const amounts = filled.filter((at) => this.isAmount(row, at));
    if (index < 0) return this.weighBareNumbers(row, amounts, isLast);
    const text = cellText(row.cells[index]);
    const others = filled.filter((at) => at !== index && !this.isAmount(row, at)).map((at) => cellText(row.cells[at]));
    const hasDetails = others.some((other) => /[\p{L}\d]/u.test(other) && !isCurrency(other));
    const isOdd = this.isUsual(index, (usual) => isIdLike(usual) && toPattern(usual) !== toPattern(text));
    const labelled = { row, text, index, amounts, isLast, hasDetails, isOdd };
    if (holdsTotalWord(text)) return this.weighNamedTotal(labelled);

    // It may be a total in a language that is not listed, or a line such as "VAT" below one.
    const isWord = !isIdLike(text) && !hasDetails && !/^[a-z]{1,2}$/i.test(text);
    if (isOdd && isWord && amounts.length > 0 && (followsTotal || STATISTIC.test(text))) return 'unsure';
    const least = others.some(isTotalWord) || (isLast && isOdd) ? 2 : isLast && isWord ? 3 : Number.POSITIVE_INFINITY;
    return amounts.some((at) => this.addsUp(row, at, least)) ? 'unsure' : 'record';
  }

  private weighNamedTotal(labelled: Labelled): Verdict {
    const { row, text, index, amounts, isLast, hasDetails, isOdd } = labelled;
    // After a number that is no amount of the job's, "total" may be a kind of refund.
    const [first = index] = amounts;
    const mayHaveId = first < index && !isNumeric(this.byIndex.get(first)) && !this.addsUp(row, first, 1);
    if (mayHaveId && !isOdd && !this.lacksCell(row)) return 'record';
    if (amounts.some((at) => this.addsUp(row, at, isTotalWord(text) || isOdd ? 1 : 2))) {
      return hasDetails && !isOdd ? 'unsure' : 'total';
    }
    if (!isOdd && this.isName(labelled)) return 'record';
    if (isTotalWord(text) && !hasDetails && isLast && this.countsRecords(row, amounts)) return 'total';
    return amounts.length > 0 ? 'wrongSum' : 'unsure';
  }

  /** "Total" and "Total Care Ltd" are also names, in a row that is like the others and stands among them. */
  private isName({ row, text, isLast, hasDetails }: Labelled): boolean {
    if (this.lacksCell(row)) return false;
    if (hasDetails) return !isLast || !isTotalWord(text);
    const followsBlankRow = this.records.at(-1)?.number !== row.number - 1;
    return !isLast && !followsBlankRow && !isTotalWord(text);
  }

  private lacksCell({ cells }: Row): boolean {
    return cells.some((cell, index) => !isFilled(cell) && this.isUsual(index, Boolean));
  }

  /** A sum under a column often has no label at all. */
  private weighBareNumbers(row: Row, amounts: number[], isLast: boolean): Verdict {
    const lacksCell = this.lacksCell(row);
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
    const isSent = (column: Column) => isNumeric(column) && amounts.includes(column.index);
    return (
      !this.columns.some(isSent) && amounts.some((index) => cellText(row.cells[index]) === String(this.records.length))
    );
  }

  /** Whether a cell is the sum of at least `least` records: of all above it, or of those since the latest total. */
  private addsUp(row: Row, index: number, least: number): boolean {
    if (this.records.length < least) return false;
    const { all, group, count, groupStart } = this.updateSums(index);
    const amount = readAmount(row, index);
    const sums = count - groupStart >= least ? [all, group] : [all];
    // Zeros add up by chance, so they only count beside a clear label.
    const marks = DECIMAL_MARKS.filter((mark) => least === 1 || amount[mark] !== 0);
    return sums.some((sum) => marks.some((mark) => Math.abs(sum[mark] - amount[mark]) < HALF_CENT));
  }

  private updateSums(index: number): Sums {
    const sums = this.sums.get(index) ?? { count: 0, groupStart: 0, all: zeros(), group: zeros() };
    this.sums.set(index, sums);
    if (sums.groupStart !== this.groupStart) sums.group = zeros();
    sums.groupStart = this.groupStart;
    for (const record of this.records.slice(sums.count)) {
      const amount = readAmount(record, index);
      for (const mark of DECIMAL_MARKS) {
        sums.all[mark] += amount[mark];
        if (sums.count >= sums.groupStart) sums.group[mark] += amount[mark];
      }
      sums.count++;
    }
    return sums;
  }
}
