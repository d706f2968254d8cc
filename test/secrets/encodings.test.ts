import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Redactor } from '../../src/base/redact.js';
import { findLeak } from '../../src/files/leaks.js';
import { folder } from '../support/folder.js';

const SECRET = 'Ab3/dE9+x%41é\\n&z=12345Qq7Lm=';

function redactorFor(secret: string): Redactor {
  const redactor = new Redactor();
  redactor.add(secret, 'shop');
  return redactor;
}

const hex = (text: string, sign: string) => Buffer.from(text).toString('hex').replace(/../g, `${sign}$&`);
const code = (character: string) => character.charCodeAt(0).toString(16).padStart(4, '0');

/** For each encoding, the character that it must escape, and how it escapes one. */
const ENCODINGS: [string, string, (character: string) => string][] = [
  ['JSON', '\\', (character) => `\\u${code(character)}`],
  ['a URL', '%', (character) => hex(character, '%').toUpperCase()],
  ['quoted-printable', '=', (character) => hex(character, '=').toUpperCase()],
  ['HTML', '&', (character) => `&#x${code(character)};`],
];

test('a secret is removed whichever of its characters one encoding, or two, escape', () => {
  const layer = fc.tuple(fc.constantFrom(...ENCODINGS), fc.infiniteStream(fc.boolean()));
  for (const layers of fc.sample(fc.array(layer, { maxLength: 2 }), { seed: 5, numRuns: 500 })) {
    let text = SECRET;
    for (const [[, sign, encode], choices] of layers) {
      text = text.replace(/./g, (character) =>
        character === sign || choices.next().value ? encode(character) : character,
      );
    }
    const around = (middle: string) => `50%25 &amp;\n${middle}\n\\t ${middle} =3D`;
    expect(redactorFor(SECRET).text(around(text))).toBe(around('[secret]'));
  }
});

const wrapped = Buffer.from(`# the settings for the deploy\nTOKEN=${SECRET}\n`)
  .toString('base64')
  .replace(/.{60}/g, '$&\n');

describe.each([
  ['JSON as .NET writes it', JSON.stringify({ token: SECRET }).replace('+', '\\u002B')],
  ['a URL as Python writes it', `/t?k=${encodeURIComponent(SECRET).replace('%2F', '/')}`],
  ['a URL within a URL', encodeURIComponent(`/t?k=${encodeURIComponent(SECRET)}`)],
  ['wrapped base64', wrapped],
  ['wrapped base64 in JSON', JSON.stringify({ content: wrapped })],
  ['wrapped base64 in YAML', `content: |\n  ${wrapped.replaceAll('\n', '\n  ')}`],
  ['quoted-printable with a soft line break', 'token=3DAb3/dE9+x%41=C3=A9\\n&z=3D12=\r\n345Qq7Lm=3D'],
])('a secret in %s', (_, text) => {
  test('is removed from a text', () => {
    expect(redactorFor(SECRET).text(text)).toContain('[secret]');
  });

  test('is found in a file, wherever a chunk ends', async () => {
    for (let inFirstChunk = 0; inFirstChunk < text.length; inFirstChunk += 7) {
      const file = ' '.repeat(65_536 - inFirstChunk) + text;
      expect(await findLeak(folder({ file }), 'file', redactorFor(SECRET).long())).toContain('of the account shop');
    }
  });
});

test('a short secret is not made up from two lines', () => {
  expect(redactorFor('1234').text('12\n34 %31234')).toBe('12\n34 [secret]');
});

test('a constant is searched once, and again for a secret that is added later', () => {
  const redactor = redactorFor(SECRET);
  const file = { rows: [SECRET, 'a later token'] };
  expect(redactor.constant(file)).toBe(redactor.constant(file));
  redactor.add('a later token');
  expect(redactor.constant(file)).toEqual({ rows: ['[secret]', '[secret]'] });
  expect(redactor.original(redactor.constant(file))).toBe(file);
});
