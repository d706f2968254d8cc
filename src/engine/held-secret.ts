// What a login needs of the engine's ports: a secret that one process at a time may change.

import type { RouteKind } from '../language/route.js';
import type { Secrets } from './ports.js';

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
