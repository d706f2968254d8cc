// Gives an attempt a session: the one that is kept, or a new one. Sign-ins with the same credentials take turns, so
// that ten reads make one, and a password that was refused is not sent by the nine that waited.
import { randomUUID } from 'node:crypto';
import type { Json } from '../../../base/json.js';
import { isWrite } from '../../../replies/reply.js';
import { BrowserError } from '../error.js';
import { readCredentials, SIGN_IN_MS, type SignInRequest, signIn } from './sign-in.js';
import { type KeptSession, type SignInRecord, Vault } from './vault.js';

/** Starting and closing a browser are outside a sign-in's own limit. */
const TURN_MS = SIGN_IN_MS + 15_000;
/** A person who answers `retry` for each of many jobs must not get the account locked either. */
const PAUSE_MS = 15 * 60_000;

export interface Admission extends KeptSession {
  /** This attempt made it. */
  isNew?: boolean;
}

function describeRefusal({ message, at }: NonNullable<SignInRecord['refusal']>): BrowserError {
  const until = new Date(at + PAUSE_MS + 60_000).toISOString().slice(0, 16).replace('T', ' ');
  const ways = `its secret or \`signIn\` changes, or a person retries after ${until} UTC`;
  return new BrowserError(`${message}. It is not tried again until ${ways}`, { class: 'authentication' });
}

/** It is stored before the password goes out, since a process that is killed can store nothing afterwards. */
function addUnfinishedTry({ session, refusal, isUnfinished }: SignInRecord): SignInRecord {
  if (!refusal && !isUnfinished) return { session, isUnfinished: true };
  const message = refusal?.message ?? 'two sign-ins in a row did not finish, so the password may have been refused';
  return { session, refusal: { message, at: Date.now() } };
}

/** `lapsed` is the id of a session that was found to hold no more. */
export async function getSession(request: SignInRequest, lapsed?: string): Promise<Admission> {
  const { account, signIns, retriedAt = 0 } = request;
  const credentials = await readCredentials(request);
  const { user = null, password, totp } = credentials;
  const settings = [account.signIn as Json, account.hosts.toSorted(), user];
  const vault = await Vault.open(signIns, [password, totp?.toString() ?? null], settings);
  const findUsable = ({ session }: SignInRecord) => (isWrite(request) || session?.id === lapsed ? undefined : session);
  const kept = findUsable(await vault.read());
  if (kept) return kept;

  const release = await vault.lock(TURN_MS, request.signal);
  try {
    const record = await vault.read();
    const renewed = findUsable(record);
    if (renewed) return renewed;
    if (record.refusal && retriedAt < record.refusal.at + PAUSE_MS) throw describeRefusal(record.refusal);
    const recordTry = () => vault.write(addUnfinishedTry(record));
    const { state, witness } = await signIn(request, credentials, recordTry).catch(async (error) => {
      if (!(error instanceof BrowserError) || error.detail.timedOut) throw error;
      if (error.class !== 'authentication') {
        // The site was down, or was sent no password, so this try does not count.
        await vault.write(record);
        throw error;
      }
      const refusal = { message: request.redact(error.message), at: Date.now() };
      await vault.write({ session: record.session, refusal });
      throw describeRefusal(refusal);
    });
    const session = { id: randomUUID(), state, witness };
    // A write may leave a cart in its session. Without a witness, nothing could tell when a session lapses.
    const isKept = !isWrite(request) && witness !== undefined;
    await vault.write({ session: isKept ? session : isWrite(request) ? record.session : undefined });
    return { ...session, isNew: true };
  } finally {
    await release();
  }
}
