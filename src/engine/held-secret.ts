// What a login needs of the engine's ports: a secret that one process at a time may change.

import type { RouteKind } from '../language/route.js';
import type { Secrets } from './ports.js';

declare module './ports.js' {
  /** A secret that no other process changes until it is released. A `BywayError` says that only a person can help. */
  interface HeldSecret {
    /** As it is now, and never from a cache. */
    value: string | undefined;
    /** Rejects if `write` would. It leaves the value as it is. */
    checkWritable(): Promise<void>;
    write(value: string): Promise<void>;
    release(): Promise<void>;
  }
  interface Secrets {
    /** Waits until no other process holds the `file:` or `secretsmanager:` secret, or until `signal` aborts. */
    hold(reference: string, dir: string, signal: AbortSignal): Promise<HeldSecret>;
  }
}

declare module './transport.js' {
  interface AttemptRequest<Kind extends RouteKind = RouteKind> {
    /** Only for renewing the account's login. What is read through it is not redacted until it is given to `hide`. */
    secrets: Secrets;
  }
  interface FailedOutcome {
    /** The reply's HTTP status. */
    status?: number;
  }
}
