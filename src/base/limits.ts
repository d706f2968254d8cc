// The limits on what a job, a catalog and a reply may hold.

const MB = 1024 * 1024;

export const LIMITS = {
  jobBytes: MB,
  steps: 1000,
  items: 100_000,
  concurrency: 1000,
  depth: 64,
  keyLength: 1000,
  catalogBytes: 4 * MB,
  openApiBytes: 64 * MB,
  responseBytes: 64 * MB,
  artifactBytes: 1024 * MB,
  inputBytes: 64 * MB,
  inputs: 20,
  signalBytes: MB,
  /** Of the signals that have not counted, a job keeps so many, and so many more for each item of its longest list. */
  keptSignals: 1000,
  keptSignalsPerItem: 10,
  keptSignalBytes: 16 * MB,
  expressionMs: 2000,
  /** A longer delay makes a timer fire at once. */
  timerMs: 2 ** 31 - 1,
  /** Keeps every sum of micro-dollars an exact integer. */
  usd: 1_000_000_000,
} as const;
