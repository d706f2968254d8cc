// Spreadsheets and documents are zip archives of XML. Entries are read as streams, so a small file cannot unpack into all memory.
import { getBOMEncoding } from '@exodus/bytes/encoding.js';
import { zipSync } from 'fflate';
import { SaxesParser } from 'saxes';
import yauzl from 'yauzl';
import { messageOf } from '../base/errors.js';
import { CONTENT_LIMITS, FileProblem } from './formats.js';

const MAX_DEPTH = 256;

/** Finds an attribute by its name without the prefix. */
export type Attributes = (name: string) => string | undefined;

/** Elements are named without their prefix, which each writer is free to choose. */
export interface XmlVisitor {
  open?(name: string, attribute: Attributes): void;
  text?(text: string): void;
  close?(name: string): void;
}

export interface Archive {
  has(path: string): boolean;
  /** Unpacked, in bytes. */
  size(path: string): number;
  visit(path: string, visitor: XmlVisitor): Promise<void>;
}

const localName = (name: string): string => name.slice(name.indexOf(':') + 1);

function createParser(path: string, visitor: XmlVisitor): SaxesParser {
  const parser = new SaxesParser({ fileName: path });
  let depth = 0;
  parser.on('opentag', ({ name, attributes }) => {
    if (++depth > MAX_DEPTH) throw new FileProblem(`is nested more than ${MAX_DEPTH} levels deep`);
    visitor.open?.(localName(name), (wanted) => {
      // LibreOffice repeats some attributes under a prefix of its own, with other meanings.
      for (const key in attributes) {
        if (localName(key) === wanted && !key.startsWith('calcext:')) return attributes[key] as string;
      }
      return undefined;
    });
  });
  parser.on('text', (text) => visitor.text?.(text));
  parser.on('cdata', (text) => visitor.text?.(text));
  parser.on('closetag', ({ name }) => {
    depth--;
    visitor.close?.(localName(name));
  });
  return parser;
}

export function checkUnpackedSize(bytes: number): void {
  if (bytes > CONTENT_LIMITS.xmlBytes) throw new FileProblem('unpacks past the limit of 256 MB');
}

/** The container of Office 97, which also holds a newer file that has a password. */
export const isCompoundFile = (bytes: Uint8Array): boolean => bytes[0] === 0xd0 && bytes[1] === 0xcf;

async function openArchive(bytes: Uint8Array): Promise<Archive> {
  const zip = await yauzl
    .fromBufferPromise(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength))
    .catch((error: unknown) => {
      // A zip's directory is at its very end.
      throw /end of central directory/i.test(messageOf(error)) ? new Error('it is cut off') : error;
    });
  const entries = new Map<string, yauzl.Entry>();
  for await (const entry of zip.eachEntry()) entries.set(entry.fileName.toLowerCase(), entry);
  // Office ignores the letter case of a part's name, and some writers rely on that.
  const find = (path: string) => entries.get(path.toLowerCase());
  return {
    has: (path) => find(path) !== undefined,
    size: (path) => find(path)?.uncompressedSize ?? 0,
    async visit(path, visitor) {
      const entry = find(path);
      if (!entry) throw new Error(`${path} is missing from it`);
      // The stream fails as soon as it gives more than this declared size.
      checkUnpackedSize(entry.uncompressedSize);
      const parser = createParser(path, visitor);
      let decoder: InstanceType<typeof TextDecoder> | undefined;
      for await (const chunk of await zip.openReadStreamPromise(entry)) {
        decoder ??= new TextDecoder(getBOMEncoding(chunk) ?? 'utf-8', { fatal: true });
        parser.write(decoder.decode(chunk, { stream: true }));
      }
      parser.write(decoder?.decode() ?? '').close();
    },
  };
}

export async function readArchive<T>(bytes: Uint8Array, kind: string, read: (archive: Archive) => Promise<T>) {
  try {
    if (bytes[0] !== 0x50 || bytes[1] !== 0x4b) throw new Error(bytes.length ? 'it is no zip archive' : 'it is empty');
    return await read(await openArchive(bytes));
  } catch (error) {
    throw error instanceof FileProblem ? error : new FileProblem(`is not a readable ${kind} file: ${messageOf(error)}`);
  }
}

/** Equal content gives equal bytes, and so an equal hash. ODF wants `mimetype` stored as it is. */
export function writeArchive(entries: Record<string, string>): Uint8Array {
  const packed = Object.entries(entries).map(([path, content]) => {
    const isXml = path !== 'mimetype';
    const bytes = Buffer.from(isXml ? `<?xml version="1.0" encoding="UTF-8"?>\n${content}` : content);
    return [path, [bytes, { level: isXml ? 4 : 0 }]];
  });
  return zipSync(Object.fromEntries(packed), { mtime: new Date(2000, 0, 1) });
}

export function escapeXml(text: string): string {
  return text.replace(/[&<>"\r]/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** XML 1.0 has no way to write these. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what this looks for
export const NOT_XML = /[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]/g;
