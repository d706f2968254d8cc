// How a callback's address looks, and the text that stands for it wherever it is not sent.

/** Every callback's token begins so. That lets a job redact the addresses of other jobs too, as a provider lists them. */
export const TOKEN_PREFIX = 'bywaycallback0';
/** The hexadecimal digits that follow the prefix. */
export const TOKEN_DIGITS = 64;

/** A callback's path is this, and then `/JOB/NAME/TOKEN`. */
export const CALLBACKS_PATH = '/callbacks';

/**
 * What `$callback(name)` gives to expressions, and so to the ledger. It is the same in every job, so equal writes stay
 * equal. It is a URL, to pass a route's `input`, on a host that cannot exist.
 */
export const formatStandIn = (name: string, host = 'redacted'): string =>
  `https://${host}.invalid/${encodeURIComponent(name)}/callback`;
