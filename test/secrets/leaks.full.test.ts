import { expect, it } from 'vitest';
import { convert } from '../files/office.js';
import { draw, writePdf } from '../files/pdf.js';
import { PLAIN, search } from './search.js';

it("a secret is found in a PDF that LibreOffice made, with a font's own glyphs", async () => {
  const found = await search(convert('a.csv', `key,${PLAIN}`, 'pdf'));
  expect(found).toBe('file holds a secret of the account shop, so it is not kept');
});

it('a secret is not found in a PDF that only has all its letters', async () => {
  expect(await search(convert('a.csv', [...PLAIN].reverse().join(''), 'pdf'))).toBeUndefined();
});

it('a secret is found beyond the edge of a page, in a font that numbers its letters in its own way', async () => {
  const names = [...PLAIN].map((letter) => `/uni${letter.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}`);
  const font = `/Subtype /Type1 /BaseFont /Helvetica /Encoding << /Differences [65 ${names.join(' ')}] >>`;
  const glyphs = names.map((_, at) => String.fromCharCode(65 + at)).join('');
  expect(await search(writePdf(draw(`(${glyphs})`, 580), font))).toContain('holds a secret');
});
