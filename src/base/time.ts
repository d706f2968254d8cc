export const MINUTE_MS = 60_000;

/** Milliseconds since 1970, as receipts and messages show them. */
export const isoTime = (ms: number): string => new Date(ms).toISOString();
