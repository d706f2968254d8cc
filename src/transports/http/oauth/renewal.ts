// What follows when a provider refuses an access token, for every kind of route.
import { needsSecret, placesSecret } from '../../../core/routing/route-secret.js';
import type { AttemptRequest, FailedOutcome, Outcome, Transport } from '../../../engine/transport.js';
import { findLogin, findOAuth2 } from '../../../language/auth.js';
import { findKeyedSeconds, type Route, traitsOf } from '../../../language/route.js';
import { payAndSend } from '../../../replies/further-request.js';
import { isWrite, type ReplyFailure } from '../../../replies/reply.js';
import { getAccess } from '../auth.js';
import type { Access } from './access.js';

/** The statuses by which a provider says that it looked no further than who was asking. */
const TURNED_AWAY = [401, 403, 429];

type Refusal = Pick<ReplyFailure, 'class' | 'mayHaveApplied'> & { status?: number; sent: boolean };

/** An `http` route repeats just the page that was refused, unless it has put the token into its request itself. */
export const renewsByPage = (route: Route): boolean => route.http !== undefined && !placesSecret(route);

async function mayRepeat(request: AttemptRequest, { sent, mayHaveApplied, status = 0 }: Refusal): Promise<boolean> {
  if (!sent || !isWrite(request)) return true;
  // Only the engine may resend a write that could have been applied. It then finds the new token.
  if (mayHaveApplied) return false;
  return TURNED_AWAY.includes(status) || (await findKeyedSeconds(request.route, request.input)) !== undefined;
}

/**
 * Renews a kept token after an `authentication` failure. Gives the new one if the request may be repeated with it, why
 * there is none if that is the thing to report, and otherwise nothing.
 */
export async function renewAfter(
  request: AttemptRequest,
  used: Partial<Access>,
  refusal: Refusal,
): Promise<Access | FailedOutcome | undefined> {
  if (refusal.class !== 'authentication' || !used.expire?.(refusal.status ?? 0)) return undefined;
  const renewed = await getAccess(request);
  // A write that may not be repeated keeps its own failure: a `transient` one would have the engine send it again.
  if (await mayRepeat(request, refusal)) return renewed;
  const needsLogin = 'ok' in renewed && renewed.failure.class === 'authentication';
  return needsLogin && !refusal.mayHaveApplied ? renewed : undefined;
}

function usesAccessToken({ route, account }: AttemptRequest): boolean {
  if (!findOAuth2(account) || !needsSecret(route, account) || renewsByPage(route)) return false;
  return findLogin(account) !== undefined || traitsOf(route).getsSecret === 'byAccountAuth';
}

async function attemptWithToken(transport: Transport, request: AttemptRequest): Promise<Outcome> {
  const attempt = ({ token }: Access) => {
    // To a route, the secret of a login is its access token.
    if (findLogin(request.account)) request.secret = async () => token;
    return transport(request);
  };
  const access = await getAccess(request);
  if ('ok' in access) return access;
  const first = await attempt(access);
  if (first.ok) return first;
  const renewed = await renewAfter(request, access, { ...first, class: first.failure.class });
  if (!renewed) return first;
  if (!first.sent) return 'ok' in renewed ? renewed : attempt(renewed);
  const hasLeft = (outcome: Outcome) => outcome.ok || outcome.sent;
  const second = 'ok' in renewed ? renewed : await payAndSend(request, () => attempt(renewed), hasLeft);
  return second.ok ? second : { ...second, sent: true };
}

/** Gets the account's access token before the attempt, and makes the attempt once more if a kept one is refused. */
export function withAccessToken(transport: Transport): Transport {
  return (request) => (usesAccessToken(request) ? attemptWithToken(transport, request) : transport(request));
}
