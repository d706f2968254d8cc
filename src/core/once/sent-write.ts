// A step's write as other jobs see it, from its first send until it is known to have applied nothing.

import { hashOf } from '../../base/json.js';
import { phraseKey } from '../../language/phrase.js';
import type { Contract } from '../ledger/contract.js';
import type { AlreadyDone, WriteIdentity } from '../ledger/events.js';
import { getOutput, mayHaveWritten, wasDeclaredNotApplied, writeState } from '../ledger/results.js';
import { type FrozenStep, hasEnded, isAsking, type JobState, type StepState } from '../ledger/state.js';
import { findUndoneWrite } from '../ledger/undone.js';
import { hasLostResult, whyUnverified } from '../ledger/unverified.js';

/** How long after a send's end its job is given to settle it, before others take it for unknown. */
const SETTLE_MS = 15_000;

export type WriteStep = FrozenStep & { write: WriteIdentity };

export interface SentWrite {
  job: string;
  step: string;
  key: string;
  contract: Contract;
  identity: WriteIdentity;
  /** Set once it is known to be applied. */
  done?: AlreadyDone;
  /** Until then its own job may still settle it. */
  busyUntil: number;
  /** For an undo: the write that it takes back. */
  undoes?: SentWrite;
}

/** `before` is missing at a first send, and `after` once the write is known to have applied nothing. */
export interface WriteChange {
  /** `after`, or else `before`. */
  write: SentWrite;
  before?: SentWrite;
  after?: SentWrite;
}

export const isWriteStep = (step: StepState): step is WriteStep => step.write !== undefined;

/** Equal writes have the same account, `do`, and input apart from `$key`. */
export function hashWrite(write: Pick<Contract, 'account' | 'do'>, identity: WriteIdentity): string {
  return hashOf([write.account, phraseKey(write.do), getInputHash(identity)]);
}

/** What the input of another job's write is compared with. */
export const getInputHash = ({ input, inputAsSent }: WriteIdentity): string => inputAsSent ?? input;

export function findSentWrite(state: JobState, step: StepState): SentWrite | undefined {
  if (!isWriteStep(step)) return undefined;
  const isUnderWay = step.status === 'running' && !step.pendingAfterRewind && !hasEnded(state);
  if (!mayHaveWritten(step) && !(isUnderWay && wasDeclaredNotApplied(step))) return undefined;
  const { id, key, contract, write: identity } = step;
  const undone = findUndoneWrite(state, id);
  const undoes = undone && findSentWrite(state, undone);
  const sent = { job: state.created.id, step: id, key, contract, identity, busyUntil: 0, undoes };
  if (writeState(step) === 'applied') return { ...sent, done: toAlreadyDone(state, step) };
  const last = step.attempts.at(-1);
  if (!isUnderWay || !last || isAsking(state, step)) return sent;
  const canSettle = contract.confirm !== undefined || last.keyedSeconds !== undefined;
  const settleMs = canSettle ? (contract.confirm?.absentAfterSeconds ?? 0) * 1000 + SETTLE_MS : 0;
  return { ...sent, busyUntil: (last.endedAt ?? last.deadline) + settleMs };
}

function toAlreadyDone(state: JobState, step: WriteStep): AlreadyDone {
  const attempts = [...step.attempts, ...(step.confirmations.at(-1)?.attempts ?? [])];
  const redacted = [...new Set(attempts.flatMap(({ verdict }) => verdict?.redacted ?? []))];
  return {
    job: state.created.id,
    at: state.updatedAt,
    key: step.key,
    output: getOutput(step),
    confirmed: step.applied?.by === 'confirm' || undefined,
    unverified: whyUnverified(step),
    lostResult: hasLostResult(step) || undefined,
    redacted: redacted.length > 0 ? redacted : undefined,
  };
}

/** What other jobs must be told when a step's write went from `before` to `after`. */
export function listChanges(before: SentWrite | undefined, after: SentWrite | undefined): WriteChange[] {
  const write = after ?? before;
  const isSame = before && after && !before.done === !after.done && before.busyUntil === after.busyUntil;
  return write && !isSame ? [{ write, before, after }] : [];
}
