// Looks for secrets in a file before it is kept. It reads in chunks, and unpacks zip, gzip and PDF as it goes.
import { createReadStream, createWriteStream } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { getBOMEncoding } from '@exodus/bytes/encoding.js';
import { findSpans, LINE_BREAK } from '../base/escapes.js';
import { LIMITS } from '../base/limits.js';
import { literal } from '../base/patterns.js';
import type { LongSecrets } from '../base/redact.js';
import { makeScratch } from '../system/scratch.js';
import { FileProblem } from './formats.js';
import { readPdf } from './pdf.js';
import { createStringJoiner, findFlateStreams, isPdf } from './pdf-streams.js';

const MAX_DEPTH = 4;
const MAX_UNPACKED_BYTES = 4 * LIMITS.artifactBytes;
/** How many times as long a secret may be once it is escaped twice. */
const ESCAPED_LENGTH = 12;
/** Most of a binary file decodes to U+FFFD. Only a run without that can hold a secret, so the rest is not searched. */
const READABLE_RUN = /[^\ufffd]{8,}/g;

type Chunks = AsyncIterable<Buffer>;

interface Origin {
  /** Where the same bytes lie on disk, if they do. */
  path?: string;
  isInPdf?: boolean;
}

/** UTF-16 with no byte order mark, and a font's glyph numbers, put a zero byte beside each letter. */
const withoutZeros = (text: string): string => text.replaceAll('\0', '');
const compact = (spelling: string): string => withoutZeros(spelling).replace(LINE_BREAK, '');

function toPattern(secrets: LongSecrets): RegExp {
  const all = new Set(secrets.flatMap(({ spellings }) => spellings.map(compact)));
  return new RegExp([...all].map(literal).join('|'), 'gi');
}

const startsWith = (bytes: Buffer, hex: string) => bytes.toString('hex', 0, hex.length / 2) === hex;

/** Takes XML in pieces and gives its text. A document can split one word over several elements. */
function createTagStripper(): (xml: string) => string {
  let isInTag = false;
  return (xml) => {
    const whole = isInTag ? `<${xml}` : xml;
    isInTag = whole.lastIndexOf('<') > whole.lastIndexOf('>');
    return whole.replace(/<[^>]*>?/g, '');
  };
}

/** Every method rejects with a `FileProblem` at the first secret. */
class SecretSearch {
  readonly #pattern: RegExp;
  readonly #longest: number;
  #unpackedBytes = 0;

  constructor(private readonly secrets: LongSecrets) {
    this.#pattern = toPattern(secrets);
    this.#longest = Math.max(...secrets.flatMap(({ spellings }) => spellings.map(({ length }) => length)));
  }

  /** Takes a text in pieces. It keeps the end of each, as a secret can lie across two. */
  createWatcher(): (piece: string) => void {
    let tail = '';
    return (piece) => {
      const text = tail + withoutZeros(piece);
      const readable = text.match(READABLE_RUN)?.join('\ufffd') ?? '';
      if (findSpans(readable, this.#pattern).length > 0) {
        const account = this.secrets.find((secret) => findSpans(text, toPattern([secret])).length > 0)?.account;
        throw new FileProblem(`holds a secret${account ? ` of the account ${account}` : ''}`);
      }
      tail = text.slice(-this.#longest * ESCAPED_LENGTH);
    };
  }

  async searchContent(
    open: () => Chunks | Promise<Chunks>,
    depth: number,
    { path, isInPdf }: Origin = {},
  ): Promise<void> {
    const head = await this.#searchText(await open(), depth > 0, isInPdf);
    const isZip = startsWith(head, '504b0304');
    const isGzip = startsWith(head, '1f8b08');
    if (!isZip && !isGzip && !isPdf(head)) return;
    if (depth === MAX_DEPTH) throw new FileProblem(`is packed more than ${MAX_DEPTH} levels deep`);
    if (isGzip) return this.#ignoreDamage(() => this.searchContent(async () => gunzipChunks(await open()), depth + 1));
    const searchParts = (file: string) =>
      this.#ignoreDamage(() => (isZip ? this.#searchZip(file, depth) : this.#searchPdf(file, depth)));
    if (path !== undefined) return searchParts(path);
    // The parts of a zip or a PDF are read by their place, so one that came out of an archive has to be on disk.
    const scratch = await makeScratch('unpacked-');
    try {
      const copy = join(scratch.path, 'inner');
      await pipeline(await open(), createWriteStream(copy));
      await searchParts(copy);
    } finally {
      await scratch.remove();
    }
  }

  /** Gives the first chunk, which says what kind of content it is. */
  async #searchText(chunks: Chunks, isUnpacked: boolean, isInPdf = false): Promise<Buffer> {
    const [watchText, watchStripped, strip] = [this.createWatcher(), this.createWatcher(), createTagStripper()];
    const [watchJoined, joinStrings] = [this.createWatcher(), createStringJoiner()];
    let head: Buffer | undefined;
    let decoder: InstanceType<typeof TextDecoder> | undefined;
    for await (const chunk of chunks) {
      head ??= chunk;
      // The content may not fit in memory, and the one call that `decodeText` makes cannot stream.
      decoder ??= new TextDecoder(getBOMEncoding(head) ?? undefined);
      if (isUnpacked) this.#unpackedBytes += chunk.length;
      if (this.#unpackedBytes > MAX_UNPACKED_BYTES) throw new FileProblem('unpacks past the limit of 4 GB');
      const text = decoder.decode(chunk, { stream: true });
      watchText(text);
      if (head.subarray(0, 4).includes('<')) watchStripped(strip(text));
      if (isInPdf || isPdf(head)) watchJoined(joinStrings(text));
    }
    return head ?? Buffer.alloc(0);
  }

  async #searchZip(path: string, depth: number): Promise<void> {
    const { default: yauzl } = await import('yauzl');
    const zip = await yauzl.openPromise(path, { autoClose: false, decodeStrings: false });
    try {
      for await (const entry of zip.eachEntry()) {
        await this.#ignoreDamage(() => this.searchContent(() => zip.openReadStreamPromise(entry), depth + 1));
      }
    } finally {
      zip.close();
    }
  }

  async #searchPdf(path: string, depth: number): Promise<void> {
    for await (const open of findFlateStreams(path)) {
      await this.#ignoreDamage(() => this.searchContent(open, depth + 1, { isInPdf: true }));
    }
    // Pages hold a font's glyph numbers, not letters.
    this.createWatcher()((await readPdf(await readFile(path), 'glyphs')).text);
  }

  /** What is damaged or encrypted has been searched as far as it can be read. A fault of the disk is still a fault. */
  async #ignoreDamage(work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (error instanceof FileProblem || (error as NodeJS.ErrnoException).syscall) throw error;
    }
  }
}

function gunzipChunks(chunks: Chunks): Chunks {
  const gunzip = createGunzip();
  // The reader of `gunzip` gets the same error.
  pipeline(chunks, gunzip).catch(() => {});
  return gunzip;
}

/** Why the file `name` in `folder` must go no further, if its name or its content holds one of `secrets`. */
export async function findLeak(folder: string, name: string, secrets: LongSecrets): Promise<string | undefined> {
  if (secrets.length === 0) return undefined;
  const path = join(folder, name);
  const search = new SecretSearch(secrets);
  try {
    search.createWatcher()(name);
    await search.searchContent(() => createReadStream(path), 0, { path });
    return undefined;
  } catch (error) {
    if (error instanceof FileProblem) return `${name} ${error.message}, so it is not kept`;
    throw error;
  }
}
