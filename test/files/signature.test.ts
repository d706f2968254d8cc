import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { mismatch } from './support.js';

const png = readFileSync('docs/console.png');
const zip = zipSync({ 'a.txt': Buffer.from('a') });
const SIGNED = 'pdf PDF docx doc xls xlsx ods odt pptx zip png jpg jpeg gif tiff gz tgz 7z mp3 mp4 parquet'.split(' ');
const PAGES = [
  '<!DOCTYPE html><title>Sign in</title>',
  '\ufeff\n\n<!-- a\nnote --><HTML lang="en">',
  '<?xml version="1.0"?>\n<html xmlns="http://www.w3.org/1999/xhtml">',
  Buffer.from('\ufeff<html><body>Sign in', 'utf16le'),
];

test.each(SIGNED)('plain text, or nothing, is no .%s', async (ending) => {
  const start = `a.${ending} is not a .${ending.toLowerCase()} file: it is`;
  expect(await mismatch(`a.${ending}`, 'Dear customer')).toBe(`${start} plain text`);
  expect(await mismatch(`a.${ending}`, '')).toBe(`${start} empty`);
});

test.each([...SIGNED, 'csv', 'tsv', 'json', 'jsonl', 'yaml', 'xml', 'svg'])('a web page is no .%s', async (ending) => {
  for (const page of PAGES) expect(await mismatch(`a.${ending}`, page)).toContain('it is a web page');
});

test.each([
  ['a.jpg', 'a .png file', png],
  ['a.docx', 'a .zip file', zip],
  ['a.csv', 'a .zip file', zip],
  ['a.txt', 'a .png file', png],
  ['a.json', 'a .pdf file', '%PDF-1.7\n'],
  ['a.csv', 'a web page', '<form action="/login">'],
  ['a.csv', 'JSON', '{ "error": "expired" }'],
  ['a.csv', 'XML', '<?xml version="1.0"?><Error/>'],
  ['a.csv', 'the error message "Invalid API key"', 'Invalid API key'],
  ['a.csv', 'the error message', 'Your session has expired, please sign in.\n'],
  ['a.tsv', 'the error message', '403 Forbidden'],
  ['a.pdf', 'of no known type', Buffer.alloc(100)],
])('%s is refused when it is %s', async (name, kind, bytes) => {
  expect(await mismatch(name, bytes)).toContain(`it is ${kind}`);
});

test.each([
  ['a.png', png],
  ['a.zip', zip],
  ['empty.zip', zipSync({})],
  ['a.jar', zip],
  ['a.tar.gz', gzipSync('a')],
  ['a.pdf', '\r\n%PDF-1.7\n%%EOF\n\0\0'],
  ['a.csv', 'BMI,age\n22,40\n'],
  ['latin.csv', Buffer.from('BMI;Größe\n', 'latin1')],
  ['wide.csv', Buffer.from('\ufeffa\tb\n', 'utf16le')],
  ['empty.csv', ''],
  ['heading.csv', 'Invalid emails\n'],
  ['headings.csv', 'id,token expired'],
  ['log.csv', 'message\nInvalid API key\n'],
  ['a.xml', '<table><row/></table>'],
  ['a.html', '<html>'],
  ['a.txt', '<html>'],
  ['a.dat', 'text'],
  ['a.mts', 'export {};'],
  ['a.bin', png],
  ['README', 'text'],
])('%s is what it says', async (name, bytes) => {
  expect(await mismatch(name, bytes)).toBeUndefined();
});
