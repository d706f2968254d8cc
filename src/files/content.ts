// From a file's bytes to what checks see, and back. Each format's code is loaded when a file of it turns up.
import { messageOf } from '../base/errors.js';
import { findInexact, parseJson } from '../base/exact-json.js';
import type { Json, JsonObject } from '../base/json.js';
import type { TableOptions } from '../language/table.js';
import { detectFormat, FileProblem, isTableFormat, UnclearContent } from './formats.js';
import { toRows } from './rows.js';
import { readText } from './text.js';

function readJson(text: string): Json {
  try {
    return parseJson(text);
  } catch (error) {
    throw new FileProblem(`is not valid JSON: ${messageOf(error)}`);
  }
}

/** `rows`, `json` or `text`; nothing for a picture or the like. Throws a `FileProblem`. */
export async function readContent(name: string, bytes: Uint8Array, options?: TableOptions): Promise<JsonObject> {
  const format = detectFormat(name);
  if (isTableFormat(format) || options?.records) return (await import('./table.js')).readTable(format, bytes, options);
  if (format === 'docx') return { text: await (await import('./docx.js')).readDocx(bytes) };
  if (format === 'odt') return { text: await (await import('./odt.js')).readOdt(bytes) };
  if (format === 'pdf') return { text: await (await import('./pdf.js')).readPdfText(bytes) };
  const read = readText(bytes, options?.encoding);
  if ('text' in read) return format === 'json' ? { json: readJson(read.text) } : read;
  if (format === 'other') return {};
  throw new FileProblem(read.problem);
}

/** The file that `readContent` reads back as `content`. Throws a `FileProblem`. */
export async function encodeContent(name: string, content: JsonObject): Promise<Uint8Array | string> {
  const { rows, json, text } = content;
  const format = detectFormat(name);
  if ([rows, json, text].filter((value) => value !== undefined).length !== 1) {
    throw new FileProblem('needs exactly one of `rows`, `json` and `text`');
  }
  const inexact = findInexact(content);
  if (inexact !== undefined) throw new FileProblem(`would hold a number that has lost digits: ${inexact}`);
  if (rows !== undefined) {
    if (format === 'ods') return (await import('./ods.js')).writeOds(toRows(rows));
    if (format === 'xlsx') return (await import('./xlsx.js')).writeXlsx(toRows(rows));
    if (format === 'csv') return (await import('./csv.js')).writeCsv(toRows(rows));
    throw new FileProblem('cannot hold `rows`: its name must end in .ods, .xlsx or .csv');
  }
  if (format === 'ods' || format === 'xlsx') throw new FileProblem('is a spreadsheet, and needs `rows`');
  if (format === 'docx' || format === 'odt' || format === 'pdf') {
    throw new FileProblem('is a document, which only a desktop or a command can make; save a .txt or an .html file');
  }
  if (json !== undefined) {
    if (format === 'csv' || format === 'text') throw new FileProblem('cannot hold `json`: end its name in .json');
    return `${JSON.stringify(json, null, 2)}\n`;
  }
  if (typeof text !== 'string') throw new FileProblem('needs `text` to be text');
  if (format === 'csv' || format === 'json') {
    await readContent(name, Buffer.from(text)).catch((error: unknown) => {
      if (!(error instanceof UnclearContent)) throw error;
    });
  }
  return text;
}
