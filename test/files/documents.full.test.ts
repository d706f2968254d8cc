import { constants, deflateRawSync } from 'node:zlib';
import { unzipSync, zipSync } from 'fflate';
import { describe, expect, test } from 'vitest';
import { encodeContent, readContent } from '../../src/files/content.js';
import { UnclearContent } from '../../src/files/formats.js';
import { PLAIN, search } from '../secrets/search.js';
import { FOREIGN, writeLetter } from './letter.js';
import { convert } from './office.js';
import { draw, writePdf } from './pdf.js';
import { mismatch } from './support.js';

const textOf = async (name: string, bytes: Uint8Array) => String((await readContent(name, bytes)).text);
const LAST = `Key: ${PLAIN.slice(0, 9)}<text:span text:style-name="bold">${PLAIN.slice(9)}</text:span>`;
const made = new Map<string, Buffer>();

function makeLetter(ending: string): Buffer {
  const letter = made.get(ending) ?? convert('a.fodt', writeLetter(LAST), ending);
  made.set(ending, letter);
  return letter;
}

/** The letter with one of its parts changed. */
function editLetter(ending: string, path: string, edit: (xml: string) => string): Buffer {
  const parts = unzipSync(makeLetter(ending));
  return Buffer.from(zipSync({ ...parts, [path]: Buffer.from(edit(Buffer.from(parts[path] ?? []).toString())) }));
}

test.each(['docx', 'odt'])("LibreOffice's .%s is read as a line for each paragraph and row", async (ending) => {
  const lines = (await textOf(`a.${ending}`, makeLetter(ending))).split('\n');
  expect(lines.map((line) => line.trim()).filter(Boolean)).toEqual([
    ...['Acme Ltd', 'Invoice', 'Dear Dana,', 'the office   finds\tit.', ...FOREIGN, 'In a box', 'Beside it'],
    ...['First', 'Second', 'Item\t\tPrice', 'Tea\t2\t4.50', `Key: ${PLAIN}`, 'A footnote', 'Thank you'],
  ]);
});

test("LibreOffice's PDF is read as the lines of each page", async () => {
  const lines = (await textOf('a.pdf', makeLetter('pdf'))).split('\n');
  expect(lines.slice(0, 6)).toEqual(['Acme Ltd', 'Invoice', 'Dear Dana,', 'the office finds it.1', ...FOREIGN]);
  expect(lines).toEqual(expect.arrayContaining(['Item Price', 'Tea 2 4.50', 'In a box', '1 A footnote']));
  expect(lines.slice(-3)).toEqual(['Acme Ltd', `Key: ${PLAIN}`, 'Thank you']);
});

describe.each(['docx', 'odt', 'pdf'])('a .%s', (ending) => {
  const name = `a.${ending}`;

  test('is searched for a secret that changes its style half way', async () => {
    expect(await search(makeLetter(ending), name)).toContain('holds a secret of the account shop');
  });

  test('is refused under the name of another kind', async () => {
    expect(await mismatch(name, makeLetter(ending))).toBeUndefined();
    for (const other of ['docx', 'odt', 'pdf', 'txt'].filter((other) => other !== ending))
      expect(await mismatch(`a.${other}`, makeLetter(ending))).toContain(`it is a .${ending} file`);
  });

  test('is refused when it is cut off', async () => {
    const cut = makeLetter(ending).subarray(0, -30);
    const problem = (await mismatch(name, cut)) ?? (await textOf(name, cut).catch(({ message }) => message));
    expect(problem).toContain('is cut off');
  });

  test('cannot be saved from text', async () => {
    await expect(encodeContent(name, { text: 'Dear Dana' })).rejects.toThrow('only a desktop or a command can make');
  });
});

test.each([
  ['docx', 'word/document.xml', '<w:body>', '<w:p><w:moveFrom><w:r><w:t>Gone</w:t></w:r></w:moveFrom></w:p>'],
  [
    'odt',
    'content.xml',
    /<office:text[ >][^>]*>/,
    '<text:tracked-changes><text:p>Gone</text:p></text:tracked-changes>',
  ],
])('what a tracked change took out of a .%s is not its text', async (ending, path, start, change) => {
  const edited = editLetter(ending, path, (xml) => xml.replace(start, `$&${change}`));
  expect(Buffer.from(unzipSync(edited)[path] ?? []).toString()).toContain('Gone');
  expect(await textOf(`a.${ending}`, edited)).not.toContain('Gone');
});

test('a document that would unpack or repeat past a limit is refused', async () => {
  const spaces = editLetter('odt', 'content.xml', (xml) => xml.replace('text:c="2"', 'text:c="999999999999"'));
  await expect(textOf('a.odt', spaces)).rejects.toThrow('more than the limit of 64 MB of text');
  // Two parts say that they unpack to 200 MB each. The size stands 22 bytes before a name in the zip's directory.
  const large = Buffer.from(makeLetter('docx'));
  for (const path of ['word/header1.xml', 'word/footer1.xml']) large.writeUInt32LE(200e6, large.lastIndexOf(path) - 22);
  await expect(textOf('a.docx', large)).rejects.toThrow('unpacks past the limit of 256 MB');
});

const JAPANESE = `/Subtype /Type0 /BaseFont /HeiseiMin-W3 /Encoding /90ms-RKSJ-H /DescendantFonts [<< /Type /Font
  /Subtype /CIDFontType0 /BaseFont /HeiseiMin-W3 /CIDSystemInfo << /Registry (Adobe) /Ordering (Japan1) /Supplement 2 >>
  /FontDescriptor << /FontName /HeiseiMin-W3 /Flags 4 >> >>]`;
const LOCKED =
  'pdf:writer_pdf_Export:{"EncryptFile":{"type":"boolean","value":"true"},"DocumentOpenPassword":{"type":"string","value":"x"}}';

/** 1,200 MB of spaces in about 1 MB. The same block is repeated, so that making it takes no such memory. */
function packSpaces(): Buffer {
  const block = deflateRawSync(Buffer.alloc(10e6, ' '), { finishFlush: constants.Z_FULL_FLUSH });
  return Buffer.concat([Buffer.from('789c', 'hex'), ...Array(120).fill(block), deflateRawSync('')]);
}

test.each<[string, () => Buffer]>([
  ['has no text', () => writePdf('0 0 9 9 re f')],
  ['has a password', () => convert('a.txt', 'Dear Dana', LOCKED)],
  ['is not a readable .pdf file', () => Buffer.from('%PDF-1.7\n%%EOF')],
  ['has text that cannot be read', () => writePdf(draw('<938c8b9e>'), JAPANESE)],
  ['takes more memory to read than the limit', () => writePdf(packSpaces())],
])('a PDF that %s can be kept, but gives no text', async (cause, make) => {
  const error = await textOf('a.pdf', make()).catch((error) => error);
  expect([error instanceof UnclearContent, error.message]).toEqual([true, expect.stringContaining(cause)]);
});
