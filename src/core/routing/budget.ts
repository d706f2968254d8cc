// The ceilings on money and time: a step's `maxUsd`, the session's budget and the job's.
import { ceilingInMicros, formatUsd, type Micros, toUsd } from '../../base/money.js';
import { DEFAULT_BUDGET } from '../../language/job.js';
import type { Session } from '../ledger/events.js';
import { currentConfirmation, type JobState, recordKey, type StepState, splitId } from '../ledger/state.js';
import { type FailMove, fail } from '../move.js';
import { findCallerSession, readSession, spentIn } from '../once/sessions.js';
import type { World } from '../world.js';

/** What is left of a step's `maxUsd`, which all its items share. */
export function stepMoneyLeft(state: JobState, id: string, maxUsd: number): Micros {
  // Rule: the items of a step share its `maxUsd`.
  const spent = state.costs[recordKey(splitId(id).name)];
  return Math.max(0, ceilingInMicros(maxUsd) - (spent ?? 0));
}

function moneyLeft(state: JobState, { id, contract, cost }: StepState): Micros | undefined {
  if (contract?.maxUsd === undefined) return undefined;
  if (state.created.maxUsdPerItem) return Math.max(0, ceilingInMicros(contract.maxUsd) - cost);
  return stepMoneyLeft(state, id, contract.maxUsd);
}

/** What a request of unknown price is charged: all that is left of `maxUsd`, or of an item's even share of it. */
export function shareOfCeiling(state: JobState, step: StepState): Micros | undefined {
  const left = moneyLeft(state, step);
  if (left === undefined || !state.each || state.created.maxUsdPerItem) return left;
  const share = Math.floor(ceilingInMicros(step.contract?.maxUsd ?? 0) / state.each.items.length);
  return Math.min(left, Math.max(0, share - step.cost));
}

// Rule: the jobs of a session share one budget.
async function sessionMoneyLeft({ created: { session } }: JobState, world: World): Promise<Micros | undefined> {
  if (!session) return undefined;
  const usd = session.program?.usd ?? world.catalog.settings.policy.budget.usd ?? DEFAULT_BUDGET.usd;
  return moneyLeftIn(session, usd, world);
}

/** What the policy leaves to all the sessions of a program's caller together. */
async function callerMoneyLeft({ created: { session } }: JobState, world: World): Promise<Micros | undefined> {
  if (!session?.program?.caller) return undefined;
  return moneyLeftIn(findCallerSession(session) ?? session, session.program.caller.usd, world);
}

async function moneyLeftIn(session: Session, usd: number, { entries, now }: World): Promise<Micros> {
  return Math.max(0, ceilingInMicros(usd) - spentIn(await readSession(entries, session, now)));
}

/** Why `micros` more may not be spent, if it may not. */
export async function overCeiling(
  state: JobState,
  world: World,
  step: StepState | undefined,
  micros: Micros,
): Promise<string | undefined> {
  if (micros === 0) return undefined;
  const look = step && currentConfirmation(step);
  const spare = look?.before && !look.finding ? look.before.spare : 0;
  const over = (left: Micros | undefined, of: string): string | undefined =>
    left !== undefined && micros + spare > left
      ? `it costs ${formatUsd(toUsd(micros))}, and ${formatUsd(toUsd(Math.max(0, left - spare)))} is left of ${of}`
      : undefined;
  const source = state.created.session?.program ? '' : ' (policy.budget.usd)';
  const jobLeft = Math.max(0, ceilingInMicros(state.created.budget.usd) - state.spent);
  return (
    over(step && moneyLeft(state, step), "the step's maxUsd") ??
    over(await sessionMoneyLeft(state, world), `the session's budget${source}`) ??
    over(await callerMoneyLeft(state, world), "the budget of all the caller's sessions (policy.budget.usd)") ??
    over(jobLeft, "the job's budget")
  );
}

export function outOfTime(state: JobState, detail = ''): FailMove {
  const message = `the job ran out of time (budget.seconds is ${state.created.budget.seconds})${detail}`;
  return { ...fail('budget', message), fatal: true };
}
