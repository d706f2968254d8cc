// Which columns hold ids. A label that is unlike them gives away a row that is no record.
import { cellText, isIdLike, type Row, toPattern } from './row.js';

interface Ids {
  /** Whether a text could be one of them. */
  mayHold(text: string): boolean;
  /** What they all look like, if they share that but for one. */
  pattern: string | undefined;
}

/** So many rows show what a column holds. */
const SAMPLE = 1000;

const isToken = (text: string): boolean => isIdLike(text) && !/\s/.test(text);
const maskDigits = (text: string): string => text.replace(/\d+/g, '9');

function findCommonest(texts: string[]): [text: string, count: number] {
  const counts = new Map<string, number>();
  for (const text of texts) counts.set(text, (counts.get(text) ?? 0) + 1);
  return [...counts].reduce((best, next) => (next[1] > best[1] ? next : best), ['', 0]);
}

function findIds(texts: string[]): Ids | undefined {
  const areMost = (count: number) => count > 0 && (count === texts.length || count >= Math.max(2, texts.length / 2));
  const tokens = texts.filter(isToken);
  if (!areMost(tokens.length)) {
    // Ids with a space, such as "Order 17", differ in their digits alone. Names such as "Studio 54" do not.
    const [mask, count] = findCommonest([...new Set(texts)].filter(isIdLike).map(maskDigits));
    return areMost(count) ? { mayHold: isIdLike, pattern: toPattern(mask) } : undefined;
  }
  const [pattern, count] = findCommonest(tokens.map(toPattern));
  const lengths = new Set(tokens.map(({ length }) => length));
  // A random code may have no digit by chance. It is as long as the others, and is not written like a word.
  const isCode = (text: string) => lengths.has(text.length) && /^(?![A-Z][a-z]+$)[\w-]+$/.test(text);
  const differInLetters = findCommonest(tokens.map(maskDigits))[1] <= tokens.length / 2;
  const isRandom = differInLetters && tokens.some((token) => /\d[a-z]|[a-z]{2}\d+$/i.test(token));
  return {
    mayHold: (text) => isToken(text) || (isRandom && isCode(text)),
    pattern: !isRandom && count >= Math.max(2, tokens.length - 1) && !pattern.includes('@') ? pattern : undefined,
  };
}

export class IdColumns {
  private readonly known = new Map<number, Ids | undefined>();

  constructor(private readonly rows: Row[]) {}

  holdsIds(index: number): boolean {
    return this.find(index) !== undefined;
  }

  /** Whether the column holds ids, and the row has a word or a phrase there. */
  isLabel({ cells }: Pick<Row, 'cells'>, index: number): boolean {
    const text = cellText(cells[index]);
    return text !== '' && this.find(index)?.mayHold(text) === false;
  }

  /** Whether it has a label there, or the only id of another pattern, as `Q1-2030` is among `A-1` and `A-2`. */
  isOdd(row: Row, index: number): boolean {
    const pattern = this.find(index)?.pattern;
    return this.isLabel(row, index) || (pattern !== undefined && pattern !== toPattern(cellText(row.cells[index])));
  }

  private find(index: number): Ids | undefined {
    if (!this.known.has(index)) {
      const texts = this.rows.slice(0, SAMPLE).map(({ cells }) => cellText(cells[index]));
      this.known.set(index, findIds(texts.filter(Boolean)));
    }
    return this.known.get(index);
  }
}
