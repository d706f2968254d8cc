// `$files`: what expressions see of the files that a job was given and of those that it made.

import type { JsonObject } from '../../base/json.js';
import { ExpressionError } from '../../language/expression/evaluate.js';
import { type FilePart, findPartsRead } from '../../language/inputs.js';
import type { FileReader, FileRequest } from '../world.js';

type Reader = Pick<FileReader, 'readFile'>;

/** Of a file that is too large to look into, only `bytes` can be asked. */
async function readContent(reader: Reader, file: FileRequest, parts: Set<FilePart>): Promise<JsonObject> {
  const withBase64 = parts.has('base64');
  const read = await reader.readFile({ ...file, withBase64 });
  if ('problem' in read) throw new ExpressionError(read.problem);
  const isWanted = (['rows', 'json', 'text'] as const).some((part) => parts.has(part));
  if (read.unread && (isWanted || (withBase64 && !('base64' in read.content)))) throw new ExpressionError(read.unread);
  return read.content;
}

/** Throws `ExpressionError` if one of `parts` cannot be read. */
export async function readParts(reader: Reader, file: FileRequest, parts: Set<FilePart>): Promise<JsonObject> {
  if (!parts.has('records')) return readContent(reader, file, parts);
  const read = await reader.readFile({ ...file, asRecords: true });
  if ('problem' in read) throw new ExpressionError(read.problem);
  if (read.unread) throw new ExpressionError(read.unread);
  // Headings settle much that is unclear in bare rows, so those need not be readable.
  return parts.size === 1 ? read.content : { ...(await readContent(reader, file, parts)), ...read.content };
}

export async function readFiles(reader: Reader, files: FileRequest[], sources: readonly string[]): Promise<JsonObject> {
  const entries: [string, JsonObject][] = [];
  for (const file of files) entries.push([file.name, await readParts(reader, file, findPartsRead(sources, file.name))]);
  return Object.fromEntries(entries);
}
