// Credentials that no catalog names, in what a user's function throws.
import { expect, onTestFinished, test, vi } from 'vitest';
import { hideLikelyCredentials } from '../../src/base/credentials-in-text.js';
import { run } from '../../src/library/index.js';
import { open, reportOf } from '../guard/support.js';
import { folder } from '../support/folder.js';

test.for([
  ['no postgres://u:hun@ter2@db/x', 'no postgres://u:[secret]@db/x'],
  ['sent Bearer abc.def-1, and Basic dXNlcjpwYXNz', 'sent Bearer [secret], and Basic [secret]'],
  ['url=https://h/?page=2&api_key=abc&n=1', 'url=https://h/?page=2&api_key=[secret]&n=1'],
  ['{"order":"7","client_secret": "abc"}', '{"order":"7","client_secret": "[secret]"}'],
  ['Bearer authentication failed at https://h:8080/a@b?page_token=7'],
])('%s', ([text, hidden = text]) => expect(hideLikelyCredentials(text)).toBe(hidden));

const TOKEN = 'token-of-the-server';
function pay(): never {
  throw new Error(`no postgres://u:hunter2@db with ${TOKEN}`);
}
const HIDDEN = 'no postgres://u:[secret]@db with [secret]';

function useToken(): void {
  vi.stubEnv('BYWAY_TOKEN', TOKEN);
  onTestFinished(() => void vi.unstubAllEnvs());
}

test("a function route's throw is stored without them", async () => {
  useToken();
  const catalog = { routes: [{ id: 'pay', does: 'pay', effect: 'write', priceUsd: 0, run: pay }] } as const;
  const receipt = await run({ steps: [{ id: 'pay', do: 'pay', effect: 'write' }] }, { catalog, home: folder() });
  expect(JSON.stringify(receipt)).toContain(HIDDEN);
  expect(JSON.stringify(receipt)).not.toMatch(/hunter2|token-of/);
});

test("a guarded tool's throw is stored and reported without them", async () => {
  useToken();
  const { message, receipt } = await reportOf((await open({ home: folder() })).guard({ pay }).pay());
  expect(message).toContain(HIDDEN);
  expect(JSON.stringify(receipt)).not.toMatch(/hunter2|token-of/);
});
