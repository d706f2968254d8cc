// A write that was under way when the job turned to undo. Byway finds out what became of it, and sends it no more.
import { wasDeclaredNotApplied, writeState } from '../ledger/results.js';
import { type FrozenStep, type JobState, openAttempt } from '../ledger/state.js';
import { fail, type Move } from '../move.js';
import { compareHosts, readOwnKey } from '../once/own-keys.js';
import { decideStep } from '../steps/decide-step.js';
import { beforeSendingAgain, onlyLookForWrite } from '../steps/writes.js';
import type { World } from '../world.js';

/** The step may have been waiting for the write of another job under its `key`. */
async function checkOtherJobs(state: JobState, world: World, step: FrozenStep): Promise<Move | undefined> {
  if (step.contract.key === undefined || step.alreadyDone) return undefined;
  const holder = (await readOwnKey(world.entries, step.contract))?.holders.find(
    ({ job, hosts }) => job !== state.created.id && compareHosts(hosts, step.write?.hosts ?? []) !== 'other',
  );
  if (!holder) return undefined;
  return {
    ...fail('state_conflict', `not sent: job ${holder.job} has sent a write under its key`),
    fatal: true,
    relatedJob: holder.job,
  };
}

/** Gives nothing once the write is settled, or cannot be. */
export async function settleWrite(state: JobState, world: World, step: FrozenStep): Promise<Move | undefined> {
  const open = openAttempt(step);
  if (open) return open.question === undefined ? decideStep(state, world, step) : undefined;
  const context = { state, world, step, contract: step.contract, confirms: false, history: step };
  const known = writeState(step);
  if (known === undefined && wasDeclaredNotApplied(step)) return beforeSendingAgain(context);
  if (known === undefined) return checkOtherJobs(state, world, step);
  if (known === 'applied') return undefined;
  const move = await onlyLookForWrite(context, 'the job is being undone, so it is not sent again');
  if (move.kind === 'attempt' && !move.confirms) return undefined;
  // A job that has failed or was cancelled ends with its doubt on the receipt, until a person asks for the undo.
  return move.kind === 'ask' && !state.undo?.asks ? undefined : move;
}
