import { deflateSync, gzipSync } from 'node:zlib';
import { zipSync } from 'fflate';
import { describe, expect, it } from 'vitest';
import { encodeContent } from '../../src/files/content.js';
import { PLAIN, SECRET, search } from './search.js';

const zipped = (content: string | Uint8Array) => zipSync({ first: Buffer.from('x'), inner: Buffer.from(content) });
const padded = (text: string) => `${'filler '.repeat(50)}${text}${' filler'.repeat(50)}`;
const base64 = Buffer.from(padded(SECRET)).toString('base64');

const hex = (text: string) => `<${Buffer.from(text).toString('hex')}>`;
const drawn = deflateSync(padded(`BT (${PLAIN}) Tj ET`));

function pdf(...streams: (Buffer | string)[]): Buffer {
  const objects = streams.flatMap((data) => ['1 0 obj\n<< /Filter /FlateDecode >>\nstream\r\n', data, '\nendstream\n']);
  return Buffer.concat(['%PDF-1.7\n', ...objects, '%%EOF'].map((part) => Buffer.from(part)));
}

function ascii85(bytes: Buffer): string {
  const filled = Buffer.concat([bytes, Buffer.alloc(3)]);
  let text = '';
  for (let at = 0; at < bytes.length; at += 4) {
    const digits = [4, 3, 2, 1, 0].map((power) => 33 + (Math.floor(filled.readUInt32BE(at) / 85 ** power) % 85));
    text += `${String.fromCharCode(...digits.slice(0, bytes.length - at + 1))}\n`;
  }
  return `${text}~>`;
}

describe('a secret in a file', () => {
  it.each<[string, () => string | Uint8Array | Promise<string | Uint8Array>]>([
    ['as it is', () => padded(SECRET)],
    ['in JSON', () => JSON.stringify({ SECRET })],
    ['in a URL', () => `?key=${encodeURIComponent(SECRET)}`],
    ['in base64 that is wrapped into lines', () => base64.replace(/.{16}/g, '$&\r\n')],
    ['in UTF-16', () => Buffer.from(`\ufeff${SECRET}`, 'utf16le')],
    ['in UTF-16 with no mark', () => Buffer.from(SECRET, 'utf16le')],
    ['across two chunks', () => 'x'.repeat(65_536 - 7) + SECRET],
    ['in a CSV', () => encodeContent('a.csv', { rows: [[SECRET]] })],
    ['in an .xlsx', () => encodeContent('a.xlsx', { rows: [[SECRET]] })],
    ['in an .ods', () => encodeContent('a.ods', { rows: [[SECRET]] })],
    ['split over elements', () => zipped(padded(`<t>${PLAIN.slice(0, 9)}</t><t>${PLAIN.slice(9)}</t>`).slice(350))],
    ["in a PDF's stream, after a sound and a damaged one", () => pdf(deflateSync('q Q'), 'x\x9c\xff\xff', drawn)],
    ['in one that opens across two chunks', () => pdf(' '.repeat(65_536 - 100), drawn, deflateSync('q Q'))],
    ['in one that is followed by much else', () => pdf(drawn, ' '.repeat(500_000))],
    ['in one with no checksum', () => pdf(drawn.subarray(0, -4))],
    ['in one in ASCII85', () => pdf(ascii85(drawn))],
    ['kerned in a PDF', () => pdf(deflateSync(`[(tok\\055) -20 ${hex(PLAIN.slice(4, 9))} 5 (${PLAIN.slice(9)})] TJ`))],
    ['in a zip that is attached to a PDF in a zip', () => zipped(pdf(deflateSync(zipped(padded(SECRET)))))],
    ['in gzip', () => gzipSync(padded(SECRET))],
    ['in a zip within a zip within gzip', () => gzipSync(zipped(zipped(padded(SECRET))))],
  ])('is found %s', async (_, make) => {
    expect(await search(await make())).toBe('file holds a secret of the account shop, so it is not kept');
  });

  it('is found in the name', async () => {
    expect(await search('', `${PLAIN}.txt`)).toContain('holds a secret');
  });

  it.each<[string, string | Uint8Array]>([
    ['an empty file', ''],
    ['a secret of 11 characters', padded('elevenchars')],
    ['a part of a secret', zipped(padded(PLAIN.slice(0, -1)))],
    ['a PDF with other text', pdf(deflateSync(padded('(text) Tj')), ' '.repeat(500_000), drawn.subarray(0, 9))],
    ['a damaged zip', zipped(padded('text')).subarray(0, 60)],
    ['damaged gzip', gzipSync(padded('text')).subarray(0, 20)],
  ])('is not found in %s', async (_, content) => {
    expect(await search(content)).toBeUndefined();
  });

  it('cannot be ruled out in archives that are nested too deeply', async () => {
    const nested = zipped(zipped(zipped(zipped(zipped('text')))));
    expect(await search(nested)).toBe('file is packed more than 4 levels deep, so it is not kept');
  });
});
