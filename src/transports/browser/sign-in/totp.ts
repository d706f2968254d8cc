// The codes of an authenticator app. A site takes each one once, so all processes take turns.
import { setTimeout as sleep } from 'node:timers/promises';
import type { TOTP } from 'otpauth';
import { sha256 } from '../../../base/json.js';
import { STORED_FORMAT } from '../../../engine/commits.js';
import type { EntryStore } from '../../../engine/entry-store.js';
import { BrowserError } from '../error.js';

const GROUP = 'sign-in-codes';
/** A code in the last tenth of its period might be out of date when it arrives. */
const LATE = 0.1;
const SHORTEST_KEY_BYTES = 10;

export async function parseTotp(reference: string, value: string | undefined): Promise<TOTP> {
  if (value === undefined) throw new BrowserError(`its key for codes (${reference}) is missing`);
  const { TOTP, URI } = await import('otpauth');
  try {
    const totp = /^\s*otpauth:/i.test(value)
      ? URI.parse(value.trim())
      : new TOTP({ secret: value.replace(/[\s-]/g, '') });
    if (totp instanceof TOTP && totp.secret.bytes.length >= SHORTEST_KEY_BYTES) return totp;
  } catch {
    // The parser's message quotes a part of the key.
  }
  throw new BrowserError(`${reference} must hold an authenticator's key, as base32 or an otpauth://totp/ URL`);
}

/** Gives a code that no other sign-in has had. If this period's is spent, that means waiting for the next. */
export async function takeCode(totp: TOTP, store: EntryStore, signal: AbortSignal): Promise<string> {
  const name = sha256(`${GROUP} ${totp.secret.base32}`);
  const periodMs = totp.period * 1000;
  for (;;) {
    const entry = await store.entry(GROUP, name);
    const now = Date.now();
    const period = Math.floor(now / periodMs);
    const endsAt = (period + 1) * periodMs;
    const isSpent = entry !== undefined && JSON.parse(entry.text).value === period;
    if (isSpent || endsAt - now < periodMs * LATE) {
      await sleep(endsAt - now, undefined, { signal });
      continue;
    }
    const text = JSON.stringify({ format: STORED_FORMAT, value: period });
    const isOurs = await store.putEntries([{ group: GROUP, name, text, version: (entry?.version ?? 0) + 1 }]);
    if (isOurs) return totp.generate({ timestamp: now });
  }
}
