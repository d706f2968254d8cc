// What is checked and stored of a sign-in, with no browser.
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { catalogFrom } from '../../src/catalog/open.js';
import { openEmbedded } from '../../src/runners/local/embedded.js';
import { parseTotp } from '../../src/transports/browser/sign-in/totp.js';
import { Vault } from '../../src/transports/browser/sign-in/vault.js';
import { folder } from '../support/folder.js';

const url = 'https://shop.example/login';
const typing = (value: string) => ({ url, recipe: [{ fill: { label: 'Code', value } }] });

test.each([
  [{ secret: undefined }, /me\.signIn: needs the account's `secret`/],
  [{ hosts: [] }, /me\.signIn: needs the account's `hosts`/],
  [{ signIn: { url: 'https://other.example/' } }, /signIn\.url: the password goes there/],
  [{ signIn: { url: 'http://shop.example/' } }, /signIn\.url: .*must use https/],
  [{ signIn: { url, totp: 'JBSWY3DPEHPK3PXP' } }, /signIn\.totp: expected env:NAME/],
  [{ signIn: typing('{$code}') }, /\{\$code} needs `totp`/],
  [{ signIn: typing('{item}') }, /\{item} cannot stand here/],
  [{ signIn: { url, recipe: [{ press: 'Enter', commit: true }] } }, /a sign-in is no write/],
])('the account %j is refused', async (changed, cause) => {
  const me = JSON.parse(JSON.stringify({ secret: 'env:PW', hosts: ['shop.example'], signIn: { url }, ...changed }));
  await expect(catalogFrom({ accounts: { me } }, folder())).rejects.toThrow(cause);
});

test('a key for codes is read as an app shows it, and a wrong one is not quoted', async () => {
  const totp = await parseTotp('env:KEY', 'gezd gnbv gy3t qojq gezd gnbv gy3t qojq');
  // The first example of RFC 6238.
  expect(totp.generate({ timestamp: 59_000 })).toBe('287082');
  for (const wrong of ['234567', 'pass!word-0123456789', 'otpauth://hotp/a?secret=JBSWY3DPEHPK3PXP&counter=1'])
    await expect(parseTotp('env:KEY', wrong)).rejects.toThrow(/^env:KEY must hold an authenticator's key[^!]*$/);
});

test('only the password opens what is kept', async () => {
  const service = await openEmbedded({ home: join(folder(), 'home') });
  onTestFinished(() => service.close());
  const open = (password: string) => Vault.open(service.engine.ports.store, password, url);
  const record = { refusal: { message: 'No', at: 1 } };
  await (await open('right')).write(record);
  expect(await (await open('right')).read()).toEqual(record);
  expect(await (await open('wrong')).read()).toEqual({});
});
