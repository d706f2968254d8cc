// The access token of a person's login: the one in the account's secret, or a new one when that will not do.
import type { FailedOutcome } from '../../../engine/transport.js';
import { notSent } from '../../../replies/outcomes.js';
import { unlessAborted } from '../../../system/waiting.js';
import type { Access, Caller } from './access.js';
import { type LoginAccount, openLoginAccount } from './login-account.js';
import { isUsable, type Renewed, renewLogin, type Unwanted } from './refresh.js';
import { parseLogin, type StoredLogin } from './stored-login.js';

/**
 * A missing right gives a 403 with any token. Without this pause each such job would rotate the login, and Secrets
 * Manager takes only about a hundred versions of a secret in a day.
 */
const PAUSE_AFTER_REFUSAL_MS = 30 * 60_000;

/** By the place of a login: the one that was refused, until a renewal has been tried. */
const refusals = new Map<string, Unwanted>();
/** Attempts that start together share one renewal. */
const renewals = new Map<string, Promise<Renewed | undefined>>();

/** Whoever begins a renewal sees it to its end. The others may stop waiting, or take over if it stopped in time. */
async function shareRenewal(account: LoginAccount, place: string, signal: AbortSignal): Promise<Renewed> {
  while (!signal.aborted) {
    const shared = renewals.get(place);
    const renewed = await (shared ? unlessAborted(signal, shared).catch(() => undefined) : begin());
    if (renewed) return renewed;
  }
  return notSent('transient', 'no access token came in time');

  function begin(): Promise<Renewed | undefined> {
    const refused = refusals.get(place);
    const renewal = renewLogin(account, signal, refused).finally(() => {
      renewals.delete(place);
      if (refusals.get(place) === refused) refusals.delete(place);
    });
    renewals.set(place, renewal);
    return renewal;
  }
}

function mayRenewalHelp({ refreshToken, followsRefusal, issuedAt }: StoredLogin, status: number): boolean {
  if (status === 401) return true;
  return refreshToken !== undefined && !(followsRefusal && Date.now() < issuedAt + PAUSE_AFTER_REFUSAL_MS);
}

export async function getLoginAccess(caller: Caller): Promise<Access | FailedOutcome> {
  const dir = caller.catalog?.dir ?? caller.dir ?? '.';
  const name = caller.route?.account ?? caller.accountName;
  const account = openLoginAccount(name, caller.account, { ...caller, dir }) as LoginAccount;
  const { reference, secrets } = account;
  const place = `${dir} ${reference}`;
  const hideTokens = (login: StoredLogin | undefined): void => {
    for (const token of [login?.accessToken, login?.refreshToken]) if (token) caller.hide(token);
  };
  // A renewal reads the secret again, and says why it cannot be read.
  const kept = parseLogin(await secrets.resolve(reference, dir).catch(() => undefined));
  hideTokens(kept);
  const login = kept && isUsable(kept, refusals.get(place)) ? kept : await shareRenewal(account, place, caller.signal);
  if ('ok' in login) return login;
  hideTokens(login);
  const expire = (status = 401): boolean => {
    const isWorthRenewing = login === kept && mayRenewalHelp(login, status);
    if (isWorthRenewing) refusals.set(place, { issuedAt: login.issuedAt, wasRefused: true });
    return isWorthRenewing;
  };
  return { token: login.accessToken, expire };
}
