// Access tokens by the client credentials grant, which this process keeps in memory.
import { hashOf } from '../../../base/json.js';
import type { FailedOutcome } from '../../../engine/transport.js';
import type { OAuth2 } from '../../../language/auth.js';
import { notSent } from '../../../replies/outcomes.js';
import { unlessAborted } from '../../../system/waiting.js';
import type { Access, Caller } from './access.js';
import { findRenewalTime, requestTokens } from './token-endpoint.js';

const USUAL_LIFE_MS = 300_000;

interface Token {
  value: string;
  renewAt: number;
}

const tokens = new Map<string, Token>();
/** Attempts that start together share one request for a token. */
const requested = new Map<string, Promise<Token | FailedOutcome>>();

async function requestToken(caller: Caller, oauth2: OAuth2, secret: string): Promise<Token | FailedOutcome> {
  const { account, hide, deadline, signal } = caller;
  const { scopes, audience } = oauth2;
  const params = { ...(scopes?.length && { scope: scopes.join(' ') }), ...(audience && { audience }) };
  const client = { oauth2, hosts: account?.hosts ?? [], secret, hide };
  const askedAt = Date.now();
  const given = await requestTokens(client, 'client_credentials', params, { effect: 'read', deadline, signal });
  if ('ok' in given) return given;
  return { value: given.accessToken, renewAt: findRenewalTime(askedAt, given.lifeMs ?? USUAL_LIFE_MS) };
}

export async function getClientAccess(caller: Caller, oauth2: OAuth2, secret: string): Promise<Access | FailedOutcome> {
  const key = hashOf([oauth2, secret]);
  const kept = tokens.get(key);
  let token: Token | FailedOutcome | undefined = kept && Date.now() < kept.renewAt ? kept : undefined;
  if (!token) {
    const pending = requested.get(key) ?? requestToken(caller, oauth2, secret).finally(() => requested.delete(key));
    requested.set(key, pending);
    token = await unlessAborted(caller.signal, pending).catch((error: unknown) => {
      if (!caller.signal.aborted) throw error;
      return notSent('transient', 'no access token came in time');
    });
    if ('ok' in token) return token;
    tokens.set(key, token);
  }
  caller.hide(token.value);
  const expire = () => {
    if (tokens.get(key) === token) tokens.delete(key);
    return token === kept;
  };
  return { token: token.value, expire };
}
