// Spends a refresh token, and stores what comes for it before anything uses that. One process does so at a time.
import { setTimeout as sleep } from 'node:timers/promises';
import { BywayError, messageOf } from '../../../base/errors.js';
import type { HeldSecret } from '../../../engine/ports.js';
import type { FailedOutcome } from '../../../engine/transport.js';
import { formatLogin } from '../../../language/auth.js';
import { notSent } from '../../../replies/outcomes.js';
import { uninterrupted } from '../../../system/uninterrupted.js';
import { type LoginAccount, openClient } from './login-account.js';
import { parseLogin, type StoredLogin, toLogin } from './stored-login.js';
import { type Client, requestTokens } from './token-endpoint.js';

/** The request has a limit of its own: the attempt's would drop a reply that holds the only good refresh token. */
const REQUEST_MS = 20_000;
/** Time for another machine, which shares the secret but not the lock, to store what it got for the same token. */
const OTHER_MACHINE_MS = 1500;
const PAUSES_BEFORE_WRITING_AGAIN_MS = [250, 750, 2000];

export type Renewed = (StoredLogin & { accessToken: string }) | FailedOutcome;

/** A login that is to be renewed before its time. */
export interface Unwanted {
  issuedAt: number;
  wasRefused: boolean;
}

/** Logins that could not be written, by the refresh token that was spent on each. The next renewal stores them. */
const unstored = new Map<string, StoredLogin>();

function askForLogin({ name }: LoginAccount, cause: string): FailedOutcome {
  return notSent('authentication', `${cause}; run ${formatLogin(name)}`);
}

export async function storeLogin(held: HeldSecret, login: StoredLogin): Promise<void> {
  for (const pause of PAUSES_BEFORE_WRITING_AGAIN_MS) {
    try {
      return await held.write(JSON.stringify(login));
    } catch {
      await sleep(pause);
    }
  }
  return held.write(JSON.stringify(login));
}

export function isUsable(login: StoredLogin, unwanted?: Unwanted): login is StoredLogin & { accessToken: string } {
  const isDue = login.renewAt !== undefined && login.renewAt <= Date.now();
  return login.accessToken !== undefined && !isDue && login.issuedAt !== unwanted?.issuedAt;
}

function explainRefusal(account: LoginAccount, refusal: FailedOutcome): FailedOutcome {
  const { class: failureClass, message } = refusal.failure;
  if (failureClass !== 'authentication') return refusal;
  if (/\b(invalid_client|invalid_client_id|bad_client_secret|incorrect_client_credentials)\b/.test(message))
    return askForLogin(
      account,
      `${message}. Check \`clientId\`, \`clientSecret\` and \`clientAuth\`. A new client needs a new login`,
    );
  return askForLogin(
    account,
    `${message}. The login was revoked, has expired, or was lost in a renewal that broke off`,
  );
}

async function spend(
  account: LoginAccount,
  client: Client,
  held: HeldSecret,
  refreshToken: string,
  followsRefusal: boolean,
): Promise<Renewed> {
  const askedAt = Date.now();
  const options = { effect: 'write', deadline: askedAt + REQUEST_MS, signal: AbortSignal.timeout(REQUEST_MS) } as const;
  const tokens = await requestTokens(client, 'refresh_token', { refresh_token: refreshToken }, options);
  if ('ok' in tokens) return explainRefusal(account, tokens);
  const login = { ...toLogin(tokens, askedAt, refreshToken), ...(followsRefusal && { followsRefusal }) };
  try {
    await storeLogin(held, login);
  } catch (error) {
    unstored.set(refreshToken, login);
    const remedy = `Once it can be written, run ${formatLogin(account.name)} if this process has ended`;
    return notSent('transient', `the renewed login is not stored: ${messageOf(error)}. ${remedy}`);
  }
  return { ...login, accessToken: tokens.accessToken };
}

async function renewHeld(
  account: LoginAccount,
  held: HeldSecret,
  signal: AbortSignal,
  unwanted: Unwanted | undefined,
): Promise<Renewed> {
  let login = parseLogin(held.value);
  if (!login) return askForLogin(account, `${account.reference} holds no login`);
  const spent = login.refreshToken ?? '';
  const rescued = unstored.get(spent);
  if (rescued) {
    await held.write(JSON.stringify(rescued));
    unstored.delete(spent);
    login = rescued;
  }
  // Another process may have renewed it while this one waited.
  if (isUsable(login, unwanted)) return login;
  const { refreshToken, issuedAt } = login;
  if (refreshToken === undefined) return askForLogin(account, 'the login has ended, and came with no refresh token');
  const client = await openClient(account);
  if (!rescued) await held.checkWritable();
  signal.throwIfAborted();
  const followsRefusal = issuedAt === unwanted?.issuedAt && unwanted.wasRefused;
  const renewed = await uninterrupted(() => spend(account, client, held, refreshToken, followsRefusal));
  const isRefused = 'ok' in renewed && renewed.failure.class === 'authentication';
  if (!isRefused || !held.readAgain) return renewed;
  await sleep(OTHER_MACHINE_MS, undefined, { signal });
  const latest = parseLogin(await held.readAgain());
  return latest && latest.issuedAt !== issuedAt && isUsable(latest) ? latest : renewed;
}

/**
 * Gives a login with a good access token, or nothing if `signal` aborted before anything was sent. After that the signal
 * is not heeded, since stopping could lose the login.
 */
export async function renewLogin(
  account: LoginAccount,
  signal: AbortSignal,
  unwanted?: Unwanted,
): Promise<Renewed | undefined> {
  try {
    const held = await account.secrets.hold(account.reference, account.dir, signal);
    return await renewHeld(account, held, signal, unwanted).finally(held.release);
  } catch (error) {
    if (signal.aborted) return undefined;
    const needsPerson = error instanceof BywayError && error.code !== 'storage';
    return notSent(needsPerson ? 'authentication' : 'transient', `the login was not renewed: ${messageOf(error)}`);
  }
}
