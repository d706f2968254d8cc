// Which character separates the cells of a CSV. A wrong one moves every value, so a doubt is never settled by a guess.
import { detectAmountColumn } from './amounts.js';
import { UnclearContent } from './formats.js';

const NAMES = new Map([
  [',', '","'],
  [';', '";"'],
  ['\t', 'a tab'],
  ['|', '"|"'],
]);

export const SEPARATORS = [...NAMES.keys()];

/** How a possible separator is spread over the lines of a file, outside quotes. Blank lines do not count. */
class Candidate {
  /** How many lines hold it, and the index of the first. */
  lines = 0;
  firstLine = 0;
  /** The longest run of lines that hold it, and whether they all hold it equally often. */
  longest = { length: 0, isEven: true };
  /** Whether it ever stands where neither a decimal comma nor punctuation would. */
  isBare = false;
  touchesQuotes = false;
  /** Whether a space follows it everywhere but before a quote or a line's end, as people type a table. */
  isSpaced = true;
  private inLine = 0;
  private run = { length: 0, isEven: true, count: 0 };

  constructor(readonly mark: string) {}

  /** Decimal commas can be in every line of a table that is separated by something else, or that has one column. */
  get mayBeText(): boolean {
    return !this.isBare && !this.touchesQuotes;
  }

  add(line: string, at: number): void {
    const before = line.charAt(at - 1);
    const after = line.charAt(at + 1);
    const isDecimal = this.mark === ',' && isDigit(before) && isDigit(after);
    const isPunctuation = this.mark !== '\t' && after === ' ';
    this.isBare ||= !isDecimal && !isPunctuation;
    this.touchesQuotes ||= before === '\0' || after === '\0' || line.startsWith(' \0', at + 1);
    this.isSpaced &&= [' ', '\0', ''].includes(after);
    this.inLine++;
  }

  endLine(index: number): void {
    const count = this.inLine;
    this.inLine = 0;
    if (count === 0) {
      if (this.run.length > 0) this.run = { length: 0, isEven: true, count: 0 };
      return;
    }
    if (this.lines++ === 0) this.firstLine = index;
    if (this.run.length++ === 0) this.run.count = count;
    this.run.isEven &&= count === this.run.count;
    if (this.run.length > this.longest.length) this.longest = this.run;
  }
}

const isDigit = (character: string): boolean => character >= '0' && character <= '9';

/** A quote opens a cell at the start of a line, or after any of the separators and a space. It may be left open. */
const QUOTED_CELL = /(?<=^|[\r\n]|[,;\t|] ?)(?:(?:"[^"]*")+(?!")|")/g;

function countCandidates(text: string): { candidates: Candidate[]; lines: number } {
  const candidates = new Map(SEPARATORS.map((mark) => [mark, new Candidate(mark)]));
  // A zero character, which no table holds, stands for each quoted cell.
  const lines = text.replace(QUOTED_CELL, '\0').match(/[^\r\n]+/g) ?? [];
  for (const [index, line] of lines.entries()) {
    for (let at = 0; at < line.length; at++) candidates.get(line.charAt(at))?.add(line, at);
    for (const candidate of candidates.values()) candidate.endLine(index);
  }
  return { candidates: [...candidates.values()], lines: lines.length };
}

/** The comma is CSV's own. Another character must be in the first line, or in most lines from where it turns up. */
function mayBeSeparator({ mark, lines, firstLine, isBare }: Candidate, allLines: number): boolean {
  if (lines === 0) return false;
  return mark === ',' || (firstLine === 0 && isBare) || (lines > 1 && lines * 2 > allLines - firstLine);
}

/** Negative if `a` fits the table better. */
function compareFit(a: Candidate, b: Candidate): number {
  return (
    b.longest.length - a.longest.length ||
    Number(b.longest.isEven) - Number(a.longest.isEven) ||
    Number(b.touchesQuotes) - Number(a.touchesQuotes)
  );
}

function ambiguityError(readings: string, line = 'such as sep=;'): UnclearContent {
  const remedy = `a first line ${line} settles it, which a \`save\` step can put before the text of a .txt file, and so does \`separator\` for a file in the job's \`inputs\``;
  return new UnclearContent(`has an ambiguous separator: ${readings}; ${remedy}`);
}

/** Whether a table that is separated by commas could pass for one column of amounts. */
export function mayBeOneColumn(text: string): boolean {
  const comma = countCandidates(text).candidates.find(({ mark }) => mark === ',');
  return comma?.mayBeText === true && detectAmountColumn(text) !== 'no';
}

/**
 * What ends a cell, longest first: the separator, and the same with a space if people typed one after it. A table of
 * one column has none. Throws an `UnclearContent` if the table can be read in two ways.
 */
export function findSeparators(text: string): string[] {
  const { candidates, lines } = countCandidates(text);
  const [best, ...others] = candidates.filter((candidate) => mayBeSeparator(candidate, lines)).sort(compareFit);
  if (!best) return [','];
  const { mayBeText } = best;
  const rival = others.find((other) => compareFit(best, other) === 0 || (mayBeText && other.isBare));
  const name = NAMES.get(best.mark);
  if (rival) throw ambiguityError(`both ${name} and ${NAMES.get(rival.mark)} fit its rows`);
  const amounts = best.mark === ',' && mayBeText ? detectAmountColumn(text) : 'no';
  if (amounts === 'certain') return [];
  if (amounts === 'possible') {
    const readings = 'its rows may be one number each, with "," inside it, or several';
    throw ambiguityError(readings, 'of sep=; for one column, or of sep=, for several,');
  }
  const isRare = best.mark !== ',' && best.lines * 2 < lines;
  if (best.firstLine > 0 && (mayBeText || isRare)) {
    throw ambiguityError(
      `its first row has one cell, and ${name} may separate the rows below or be a part of their values`,
    );
  }
  return best.isSpaced ? [`${best.mark} `, best.mark] : [best.mark];
}
