// A step once its expressions are evaluated. Nothing changes it afterwards.
import * as z from 'zod';
import type { JsonObject } from '../../base/json.js';
import { findStandIns } from '../../language/callbacks.js';
import type { Confirm } from '../../language/job.js';
import { storedTerms } from './stored-job.js';

export const contractSchema = z.object({
  do: z.string(),
  account: z.string().nullable(),
  /** The step named no account, so routes that need none may serve it too. */
  accountImplied: z.literal(true).optional(),
  ...storedTerms,
  approve: z.boolean().default(false),
  /** Byway writes the file itself: `input` holds its `name` and its `rows`, `json` or `text`. */
  save: z.literal(true).optional(),
  /** It is a call of a guarded tool. */
  guarded: z.literal(true).optional(),
  /** No route does it: the step waits for a signal, or for a time. */
  wait: z
    .object({
      signal: z.string().optional(),
      maxSeconds: z.number().optional(),
      seconds: z.number().optional(),
      until: z.string().optional(),
    })
    .optional(),
  /** The signals whose stand-ins are in `input`. An attempt sends their addresses. */
  callbacks: z.array(z.string()).optional(),
});
export type Contract = z.infer<typeof contractSchema>;

/** A stored file: an artifact, a screenshot, or a value too large for the ledger. */
export const blobSchema = z.object({ name: z.string(), sha256: z.string(), bytes: z.number() });
export type Blob = z.infer<typeof blobSchema>;

/** Whether anything would tell a wrong result from a right one. */
export function checksSomething({
  output,
  checks,
  files,
  confirm,
}: Pick<Contract, 'output' | 'checks' | 'files' | 'confirm'>): boolean {
  return (output !== undefined && output !== 'any') || checks.length > 0 || files.length > 0 || confirm !== undefined;
}

/** The contract of the read that looks for a write. */
export function confirmContract(write: Contract, confirm: Confirm, input: JsonObject): Contract {
  const callbacks = findStandIns(input, write.callbacks ?? []);
  return {
    do: confirm.do,
    account: write.account,
    accountImplied: write.accountImplied,
    effect: 'read',
    input,
    output: confirm.output,
    checks: [],
    files: [],
    maxUsd: write.maxUsd,
    // Old data could lack a write that has landed.
    maxAgeSeconds: 0,
    maxRisk: write.maxRisk,
    attempts: confirm.attempts,
    prefer: confirm.prefer,
    only: confirm.only,
    approve: false,
    onFailedWrite: 'ask',
    ...(callbacks.length > 0 && { callbacks }),
  };
}
