// What changed between two snapshots, so that a model need not be sent the whole page again.
import { clip } from '../../base/json.js';

/** Comparing more pairs of lines than this takes too long, and such a change is seldom small. */
const MOST_PAIRS = 1_000_000;
const HEADING = 'Changes to the page (+ new, - gone, the rest is as it was):';

/** Enough of a line to know it by. Its references are left out, since they may be stale. */
const recall = (line = ''): string => clip(line.replace(/\[e\d+ ?/g, '['), 50);

/** The buttons above a text editor are many and seldom wanted. */
export function foldEditorToolbars(page: string): string {
  const folded = 'Toolbar: (for formatting; page_part shows its buttons)';
  return page.replace(/^Toolbar:(?: \[e\d+ button [^\]\n]*\]){8,}$(?=\n\[e\d+ textbox)/gm, folded);
}

/** For each pair of places, how many lines the two lists have in common, in order, from there on. */
function countCommonLines(before: string[], after: string[]): (x: number, y: number) => number {
  const width = after.length + 1;
  const counts = new Uint16Array((before.length + 1) * width);
  const at = (x: number, y: number): number => counts[x * width + y] ?? 0;
  for (let x = before.length - 1; x >= 0; x--) {
    for (let y = after.length - 1; y >= 0; y--) {
      counts[x * width + y] = before[x] === after[y] ? at(x + 1, y + 1) + 1 : Math.max(at(x + 1, y), at(x, y + 1));
    }
  }
  return at;
}

/** Undefined if the change is not much shorter than the page, and empty if there is none. */
export function describeChange(shown: string, page: string): string | undefined {
  // A note tells what happened once, so its going is no change.
  const before = shown.split('\n').filter((line) => !line.startsWith('Note: '));
  const after = page.split('\n');
  if (before.length * after.length > MOST_PAIRS) return undefined;
  const common = countCommonLines(before, after);
  const lines: string[] = [];
  let isInChange = false;
  for (let x = 0, y = 0; x < before.length || y < after.length; ) {
    const isSame: boolean = before[x] === after[y];
    if (!isSame && !isInChange && y > 0) lines.push(`After ${recall(after[y - 1])}`);
    isInChange = !isSame;
    if (isSame) [x, y] = [x + 1, y + 1];
    else if (y === after.length || (x < before.length && common(x + 1, y) >= common(x, y + 1)))
      lines.push(`- ${recall(before[x++])}`);
    else lines.push(`+ ${after[y++]}`);
  }
  if (lines.length === 0) return '';
  const change = [HEADING, ...lines].join('\n');
  return change.length < page.length * 0.6 ? change : undefined;
}
