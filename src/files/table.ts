// What `$rows` holds, for a table of any kind.
import type { JsonObject } from '../base/json.js';
import type { TableOptions } from '../language/table.js';
import { readCsv } from './csv.js';
import { type Cell, FileProblem, type Format, UnclearContent } from './formats.js';
import { Grid, plainCell } from './grid.js';
import { readText } from './text.js';
import { isWorkbook, readSheets } from './workbook.js';

/** Tab-separated values are often written with no quoting, so that a quote which is left open is data. */
function splitAtTabs(text: string): Cell[][] {
  const grid = new Grid<Cell>('');
  for (const line of text.split(/\r\n?|\n/)) {
    for (const cell of line.split('\t')) grid.addCell(cell);
    grid.endRow();
  }
  return grid.finish();
}

/** An input has `options`. Its name is the job's and not the file's, so its bytes tell what kind it is. */
export async function readTable(format: Format, bytes: Uint8Array, options?: TableOptions): Promise<JsonObject> {
  if (options ? isWorkbook(bytes) : format !== 'csv' && format !== 'tsv') {
    const [{ rows, doubt }] = await readSheets(bytes, options ? { sheet: options.sheet } : { format });
    if (doubt) throw doubt;
    return { rows: rows.map((cells) => cells.map((cell) => plainCell(cell))) };
  }
  const read = readText(bytes, options?.encoding);
  if ('problem' in read) throw new (format === 'tsv' ? UnclearContent : FileProblem)(read.problem);
  const { text } = read;
  const separator = options?.separator ?? (format === 'tsv' && /\t|^[^,;|\r\n]*[\r\n]/.test(text) ? '\t' : undefined);
  const rows = await readCsv(text, { separators: separator ? [separator] : undefined }).catch((error: unknown) => {
    if (format === 'tsv' && error instanceof FileProblem) return splitAtTabs(text);
    throw error;
  });
  return format === 'tsv' ? { rows, text } : { rows };
}
