// What all jobs know of one sign-in: its session, or that it was refused. Both are encrypted with a key that is made
// from the password, so the store alone gives neither, and a mended password or `signIn` starts with a clean record.
import { createCipheriv, createDecipheriv, randomBytes, scrypt } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import { canonical, type Json } from '../../../base/json.js';
import { STORED_FORMAT } from '../../../engine/commits.js';
import type { EntryStore } from '../../../engine/entry-store.js';
import { createLock } from '../../../system/store-lock.js';
import type { SiteState } from './site-state.js';

export interface KeptSession {
  id: string;
  state: SiteState;
  /** A page that was seen to look signed in with this session, and signed out without it. */
  witness?: string;
}

export interface SignInRecord {
  session?: KeptSession;
  refusal?: { message: string; at: number };
  /** The latest sign-in gave the password, and did not see what became of it. */
  isUnfinished?: boolean;
}

const GROUP = 'sign-ins';
const CIPHER = 'aes-256-gcm';
/** Whoever has the store can test guesses of the password against it, so each guess is made costly. */
const COST = { N: 2 ** 15, maxmem: 2 ** 26 };
/** DynamoDB takes 400 KB in an item. */
const LONGEST_TEXT = 350_000;
const KEEP_SESSION_MS = 30 * 86_400_000;

export class Vault {
  static async open(store: EntryStore, secrets: Json, settings: Json): Promise<Vault> {
    const derived = await new Promise<Buffer>((resolve, reject) =>
      scrypt(canonical(secrets), canonical(settings), 48, COST, (error, key) => (error ? reject(error) : resolve(key))),
    );
    return new Vault(store, derived.subarray(0, 32), derived.toString('hex', 32));
  }

  private constructor(
    private readonly store: EntryStore,
    private readonly key: Buffer,
    private readonly name: string,
  ) {}

  /** Waits until no other sign-in with these credentials is under way, and gives the function that ends the turn. */
  lock(leaseMs: number, signal: AbortSignal) {
    return createLock(this.store, leaseMs)(`${GROUP} ${this.name}`, signal);
  }

  async read(): Promise<SignInRecord> {
    const entry = await this.store.entry(GROUP, this.name);
    if (!entry) return {};
    const sealed = Buffer.from(JSON.parse(entry.text).value, 'base64');
    const decipher = createDecipheriv(CIPHER, this.key, sealed.subarray(0, 12)).setAuthTag(sealed.subarray(12, 28));
    return JSON.parse(gunzipSync(Buffer.concat([decipher.update(sealed.subarray(28)), decipher.final()])).toString());
  }

  /** A session that is too large is not kept. */
  async write(record: SignInRecord): Promise<void> {
    const nonce = randomBytes(12);
    const cipher = createCipheriv(CIPHER, this.key, nonce);
    const body = Buffer.concat([cipher.update(gzipSync(JSON.stringify(record))), cipher.final()]);
    const value = Buffer.concat([nonce, cipher.getAuthTag(), body]).toString('base64');
    if (value.length > LONGEST_TEXT) return this.write({});
    const expires = record.refusal ? undefined : Date.now() + KEEP_SESSION_MS;
    const text = JSON.stringify({ format: STORED_FORMAT, value });
    await this.store.putEntries([{ group: GROUP, name: this.name, text, expires }]);
  }
}
