// What a search for secrets needs of a PDF besides its pages: every Flate stream, such as an attachment or an earlier
// version of a page, and the strings in it.
import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { constants, createInflateRaw } from 'node:zlib';

type Chunks = AsyncIterable<Buffer>;

/** Where the data of a Flate stream begins. */
interface Opening {
  start: number;
  isAscii85: boolean;
}

/** A stream's data follows its dictionary. Flate begins with a zlib header, which is a `G` in ASCII85. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are bytes of that header
const FLATE_STREAM = />>\s{0,32}stream[ \t]{0,8}(?:\r\n?|\n)([\x08\x18(8HXhxG])/g;
const LONGEST_OPENING = 64;
const ZLIB_HEADER_BYTES = 2;
const LONGEST_STRING = 4096;
const STRING = /\(((?:\\.|[^\\()]){0,4096})\)|<([\da-f\s]{2,4096})>/gis;

export const isPdf = (head: Buffer): boolean => head.subarray(0, 1024).includes('%PDF-');

async function* decodeAscii85(chunks: Chunks): Chunks {
  let rest = '';
  for await (const chunk of chunks) {
    const [data = '', afterEnd] = chunk.toString('latin1').split('~', 2);
    let digits = rest + data.replace(/\s/g, '').replaceAll('z', '!!!!!');
    // A short last group is filled up. The bytes that this adds lie past the end of the Flate data.
    if (afterEnd !== undefined) digits += 'uuuu';
    const groups = Math.floor(digits.length / 5);
    const bytes = Buffer.alloc(groups * 4);
    for (let group = 0; group < groups; group++) {
      let value = 0;
      for (let at = group * 5; at < group * 5 + 5; at++) value = value * 85 + digits.charCodeAt(at) - 33;
      bytes.writeUInt32BE(value >>> 0, group * 4);
    }
    rest = digits.slice(groups * 5);
    yield bytes;
    if (afterEnd !== undefined) return;
  }
}

async function* skipHeader(chunks: Chunks): Chunks {
  let skipped = ZLIB_HEADER_BYTES;
  for await (const chunk of chunks) {
    yield chunk.subarray(skipped);
    skipped = Math.max(0, skipped - chunk.length);
  }
}

/** Readers show a stream that is cut short or has a wrong checksum, so neither is tested here. */
async function* inflateStream(path: string, { start, isAscii85 }: Opening, end?: number): Chunks {
  const file = createReadStream(path, { start, end });
  const inflate = createInflateRaw({ finishFlush: constants.Z_SYNC_FLUSH });
  // The reader of `inflate` gets the same error.
  pipeline(skipHeader(isAscii85 ? decodeAscii85(file) : file), inflate).catch(() => {});
  try {
    yield* inflate;
  } finally {
    file.destroy();
  }
}

async function* findOpenings(path: string): AsyncIterable<Opening> {
  let tail = '';
  let read = 0;
  for await (const chunk of createReadStream(path, 'latin1')) {
    const text = tail + chunk;
    for (const match of text.matchAll(FLATE_STREAM)) {
      const inChunk = match.index + match[0].length - 1 - tail.length;
      if (inChunk >= 0) yield { start: read + inChunk, isAscii85: match[1] === 'G' };
    }
    read += chunk.length;
    tail = text.slice(-LONGEST_OPENING);
  }
}

/** A way to open each Flate stream. One is read no further than the next begins, so no byte is inflated twice. */
export async function* findFlateStreams(path: string): AsyncIterable<() => Chunks> {
  let last: Opening | undefined;
  for await (const next of findOpenings(path)) {
    const opening = last;
    if (opening) yield () => inflateStream(path, opening, next.start);
    last = next;
  }
  if (last) yield () => inflateStream(path, last);
}

function unescapeString(literal: string): string {
  return literal.replace(/\\(?:([0-7]{1,3})|(.))/gs, (_, octal: string | undefined, character: string) =>
    octal ? String.fromCharCode(Number.parseInt(octal, 8)) : character,
  );
}

/** Takes PDF in pieces and gives its strings, joined. Kerning splits one word into several, often in hexadecimal. */
export function createStringJoiner(): (pdf: string) => string {
  let rest = '';
  return (pdf) => {
    const text = rest + pdf;
    let joined = '';
    let end = 0;
    for (const match of text.matchAll(STRING)) {
      const [whole, literal = '', hex] = match;
      joined += hex ? Buffer.from(hex.replace(/\s/g, ''), 'hex').toString('latin1') : unescapeString(literal);
      end = match.index + whole.length;
    }
    rest = text.slice(end).slice(-LONGEST_STRING);
    return joined;
  };
}
