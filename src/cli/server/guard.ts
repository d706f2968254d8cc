// Who may talk to `byway serve`. Loopback alone keeps out neither other users nor a web page in the user's browser.
import { hash, timingSafeEqual } from 'node:crypto';
import type { MiddlewareHandler } from 'hono';
import { problem } from '../../api/problem.js';

/** With any port, since a tunnel may have its own. */
const LOOPBACK = /^(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/;

/** A page whose name was rebound to 127.0.0.1 shows in `Host`, and any other page in `Origin`. */
export const ownOriginOnly: MiddlewareHandler = async ({ req }, next) => {
  const host = req.header('host')?.toLowerCase() ?? '';
  if (!LOOPBACK.test(host)) return problem(403, 'Host: this server answers only as localhost or 127.0.0.1.');
  const origin = req.header('origin');
  if (origin !== undefined && origin !== `http://${host}`) return problem(403, 'Origin: other sites may not call.');
  return next();
};

const SIGNALS = /^\/jobs\/[^/]+\/signals\/[^/]+$/;

/** `signalToken` is for a caller who may send signals, and do nothing else. */
export function tokenOnly(token: string, signalToken?: string): MiddlewareHandler {
  // Hashes have one length, so the comparison tells nothing of the token's.
  const digest = (text: string) => hash('sha256', text, 'buffer');
  const wanted = digest(token);
  return async ({ req }, next) => {
    const offered = /^bearer +(.+)$/i.exec(req.header('authorization') ?? '')?.[1] ?? '';
    if (timingSafeEqual(digest(offered), wanted)) return next();
    if (signalToken && timingSafeEqual(digest(offered), digest(signalToken))) {
      const isSignal = req.method === 'POST' && SIGNALS.test(req.path);
      return isSignal ? next() : problem(403, 'This token may only send signals.');
    }
    const detail = "Send the server's token as `Authorization: Bearer TOKEN`.";
    return problem(401, detail, { 'www-authenticate': 'Bearer' });
  };
}
