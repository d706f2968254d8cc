// JSON that may be too long for one text, such as the receipt of a large batch.

const CHUNK_LENGTH = 64 * 1024;

/** The text that `JSON.stringify` gives, in pieces. The top two levels are taken apart, and what is below is not. */
function* listPieces(value: unknown, indent: string, margin: string, levels: number): Generator<string> {
  const newLine = indent && `\n${margin}`;
  const isList = Array.isArray(value);
  if (levels === 0 || typeof value !== 'object' || value === null || 'toJSON' in value) {
    yield (JSON.stringify(value, null, indent) ?? 'null').replaceAll('\n', newLine);
    return;
  }
  let separator = '';
  yield isList ? '[' : '{';
  for (const [name, member] of isList ? value.entries() : Object.entries(value)) {
    if (!isList && member === undefined) continue;
    yield `${separator}${newLine}${indent}${isList ? '' : `${JSON.stringify(name)}:${indent && ' '}`}`;
    yield* listPieces(member, indent, margin + indent, levels - 1);
    separator = ',';
  }
  yield `${separator && newLine}${isList ? ']' : '}'}`;
}

/** No chunk ends within a member of a member of `value`. */
export function* stringifyInChunks(value: unknown, indent = 0): Generator<string> {
  let chunk = '';
  for (const piece of listPieces(value, ' '.repeat(indent), '', 2)) {
    chunk += piece;
    if (chunk.length < CHUNK_LENGTH) continue;
    yield chunk;
    chunk = '';
  }
  if (chunk) yield chunk;
}
