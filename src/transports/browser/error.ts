// The error of a browser action, and helpers for its message.
import { messageOf } from '../../base/errors.js';
import type { FailureClass } from '../../language/failure.js';
import type { Headers } from '../../replies/reply.js';

interface Detail {
  class?: FailureClass;
  /** The answer to the navigation that failed. */
  reply?: { status: number; headers: Headers };
  /** The action's target was not there, which is no failure for an `optional` action. */
  missed?: boolean;
  timedOut?: boolean;
}

/** Why an action failed, in words for a person or a model. After `commit` the transport replaces its class. */
export class BrowserError extends Error {
  override readonly name = 'BrowserError';
  readonly class: FailureClass;

  constructor(
    message: string,
    readonly detail: Detail = {},
  ) {
    super(message);
    this.class = detail.class ?? 'route_unavailable';
  }
}

export const wrongOutput = (message: string): BrowserError => new BrowserError(message, { class: 'wrong_output' });

/** Playwright's messages end in a long log, of which only the last obstacle helps. */
export function summarizeError(error: unknown): string {
  const [first = '', ...log] = messageOf(error).split('\n');
  const obstacle = log.findLast((line) => /intercepts pointer events|element is not /.test(line));
  const cause = first.replace(/^\w+\.\w+: (Error: )?/, '');
  return obstacle ? `${cause} ${obstacle.replace(/\p{Cc}\[\d+m/gu, '').replace(/^[\s-]+/, '')}` : cause;
}

/** A URL as messages show it: its query and user info may hold what is private. */
export function describePlace(url: string): string {
  if (!URL.canParse(url)) return url;
  const { protocol, host, pathname } = new URL(url);
  return host ? `${protocol}//${host}${pathname}` : `${protocol}${pathname.slice(0, 40)}`;
}
