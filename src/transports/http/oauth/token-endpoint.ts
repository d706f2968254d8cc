// One request to an OAuth 2 token endpoint, over Byway's own connections.
import * as oauth from 'oauth4webapi';
import { secretMayGo } from '../../../base/hosts.js';
import { type Json, mapOf, oneLine } from '../../../base/json.js';
import { Redactor } from '../../../base/redact.js';
import type { FailedOutcome } from '../../../engine/transport.js';
import type { OAuth2 } from '../../../language/auth.js';
import { decodeBody } from '../../../replies/body.js';
import { classifyStatus } from '../../../replies/http-status.js';
import { notSent } from '../../../replies/outcomes.js';
import { notReached } from '../../../replies/slow-down.js';
import { encodeBasicAuth } from '../connections.js';
import { type ExchangeOptions, exchange, type NoResponse, type Response as Reply } from '../exchange.js';

/** The errors that say nothing against the grant or the client. Slack sends its own in a 200. */
const PASSING_ERRORS =
  /^(temporarily_unavailable|slow_down|ratelimited|request_timeout|service_unavailable|(server|internal|fatal)_error)$/;
const SECRET_PARAMS = ['refresh_token', 'code', 'code_verifier'];

export interface Client {
  oauth2: OAuth2;
  hosts: readonly string[];
  /** A public client has none. */
  secret: string | undefined;
  hide(value: string): void;
}

export interface Tokens {
  accessToken: string;
  refreshToken?: string;
  /** Missing if the provider does not say. */
  lifeMs?: number;
}

/** When to replace a token that was asked for at `askedAt`. */
export const findRenewalTime = (askedAt: number, lifeMs: number): number =>
  askedAt + lifeMs - Math.min(lifeMs / 4, 60_000);

const formEncode = (text: string): string => new URLSearchParams({ '': text }).toString().slice(1);
const asText = (value: Json | undefined) => (typeof value === 'string' && value !== '' ? value : undefined);

function chooseClientAuth({ oauth2, secret }: Client, hide: Client['hide']): oauth.ClientAuth {
  if (secret === undefined) return oauth.None();
  hide(secret);
  if (oauth2.clientAuth === 'body') return oauth.ClientSecretPost(secret);
  // The library's own also escapes `-`, `.` and `_`, and Google does not undo that.
  const login = encodeBasicAuth(formEncode(oauth2.clientId), formEncode(secret));
  hide(login);
  return (_server, _client, _body, headers) => headers.set('authorization', `Basic ${login}`);
}

/**
 * The library would refuse a reply for its `token_type`, its `scope` or its ID token. By then the refresh token is
 * spent, so whatever holds an access token is taken.
 */
function readTokens(body: Json): Tokens | undefined {
  // Slack gives a person's tokens apart from its bot's.
  const user = mapOf(mapOf(body).authed_user);
  const fields = asText(user.access_token) ? user : mapOf(body);
  const accessToken = asText(fields.access_token);
  if (accessToken === undefined) return undefined;
  const seconds = Number(fields.expires_in ?? Number.NaN);
  const lifeMs = Number.isFinite(seconds) && seconds > 0 ? seconds * 1000 : undefined;
  return { accessToken, refreshToken: asText(fields.refresh_token), lifeMs };
}

function readReply(reply: Reply | NoResponse, host: string, redactor: Redactor): Tokens | FailedOutcome {
  const failed = `no access token from ${host}`;
  if ('error' in reply)
    return { ...notSent('transient', `${failed}: ${reply.error}`), ...(reply.timedOut && { timedOut: true }) };
  const { body } = decodeBody(reply.bytes, reply.headers['content-type']);
  const failure = classifyStatus(reply.status, reply.headers, false);
  const tokens = failure ? undefined : readTokens(body);
  if (tokens) return tokens;

  const [error, description] = [asText(mapOf(body).error), asText(mapOf(body).error_description)];
  let failureClass = failure?.class ?? 'route_unavailable';
  // A token endpoint answers 400, or even 200, to a wrong client or grant, which is no fault of the step's input.
  if (failure ? failure.class === 'invalid_input' : error !== undefined) failureClass = 'authentication';
  if (PASSING_ERRORS.test(error ?? '')) failureClass = 'transient';
  const said = `HTTP ${reply.status}${error ? ` ${error}` : ''}${description ? ` (${description})` : ''}`;
  const message = `${failed}: ${oneLine(redactor.text(said), 300)}`;
  return notReached(failureClass, message, { status: reply.status, headers: reply.headers, body });
}

/** A failure's message holds no secret, so attempts of several jobs may share it. */
export async function requestTokens(
  client: Client,
  grant: string,
  params: Record<string, string>,
  options: ExchangeOptions,
): Promise<Tokens | FailedOutcome> {
  const { tokenUrl, clientId } = client.oauth2;
  if (!secretMayGo(tokenUrl, client.hosts))
    return notSent('route_unavailable', "the token URL is outside the account's `hosts`");
  const url = new URL(tokenUrl);
  const redactor = new Redactor();
  const hide = (value: string): void => {
    redactor.add(value);
    client.hide(value);
  };
  for (const name of SECRET_PARAMS) if (params[name]) hide(params[name]);

  let reply!: Reply | NoResponse;
  const server = { issuer: url.origin, token_endpoint: tokenUrl };
  const clientAuth = chooseClientAuth(client, hide);
  await oauth.genericTokenEndpointRequest(server, { client_id: clientId }, clientAuth, grant, params, {
    // `hosts` has decided whether plain HTTP will do.
    [oauth.allowInsecureRequests]: true,
    async [oauth.customFetch](_url, { method, headers, body }) {
      reply = await exchange({ method, url, headers, body: String(body) }, options);
      return new Response();
    },
  });
  return readReply(reply, url.host, redactor);
}
