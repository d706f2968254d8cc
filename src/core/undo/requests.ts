// What a person may ask of a job whose undo has stopped: to have it go on, or to have the undone steps done anew.

import { BywayError } from '../../base/errors.js';
import { clip } from '../../base/json.js';
import type { Policy } from '../../language/catalog.js';
import { isUndoId } from '../../language/undo.js';
import { refuseBudgetPast } from '../admission.js';
import type { NewEvent, NewEventOf } from '../ledger/events.js';
import { isWriteDone, writeState } from '../ledger/results.js';
import { findUndoStop } from '../ledger/standing.js';
import { type JobState, type StepState, splitId } from '../ledger/state.js';
import {
  findUndo,
  findUnknownToRedo,
  hasMetOtherWrite,
  isUndone,
  listStepsToRedo,
  listWriteSteps,
} from '../ledger/undone.js';
import type { UndoOptions } from './options.js';
import { listWritesToUndo } from './outlook.js';

const refusal = (cause: string): BywayError => new BywayError('conflict', `${cause}; nothing changed`);

function findStandingWrites(state: JobState, option: string, name: string): StepState[] {
  const named = listWriteSteps(state).filter(({ id }) => id === name || splitId(id).name === name);
  const unknown = named.flatMap((step) => [step, findUndo(state, step) ?? []].flat()).find(isUnknown);
  if (unknown)
    throw refusal(`the write of step ${unknown.id} is unknown. Settle it first: \`byway undo ${state.created.id}\``);
  const standing = named.filter((step) => (isWriteDone(step) || hasMetOtherWrite(step)) && !isUndone(state, step));
  if (standing.length > 0) return standing;
  throw new BywayError('bad_input', `${option}: job ${state.created.id} has no write "${clip(name, 100)}" that stands`);
}

const isUnknown = (step: StepState): boolean => writeState(step) === 'unknown';

/** Throws unless undo would get to a write that has an `undo`, or has a doubt to settle. */
function refuseIfPointless(state: JobState, passed: Set<StepState>): void {
  const { id } = state.created;
  const stop = findUndoStop(state, passed);
  // To go past the last write that is owed leaves it for good.
  if (!stop && passed.size > 0 && findUndoStop(state)?.mustPass === false) return;
  if (!stop) throw refusal(`job ${id} has no write left that it can undo`);
  if (!stop.mustPass) return;
  const cause = `undo stops at step ${stop.step}, whose write it cannot take back; nothing changed`;
  const remedy = `To leave that write and undo those before it, which \`byway show ${id}\` names: \`byway undo ${id} --past ${splitId(stop.step).name}\``;
  throw new BywayError('conflict', `${cause}. ${remedy}`);
}

/** They must be the next that undo comes to. Otherwise it could stop short of one, which would then pass for standing. */
function listUndoneByHand(state: JobState, names: string[], passed: Set<StepState>): string[] | undefined {
  const named = new Set(names.flatMap((name) => findStandingWrites(state, 'byHand', name)));
  if (named.size === 0) return undefined;
  if (state.unknownWrites > 0) throw refusal(`a write is unknown. Settle it first: \`byway undo ${state.created.id}\``);
  const next = new Set(listWritesToUndo(state, (write) => passed.has(write)).slice(0, named.size));
  const other = [...named].find((write) => !next.has(write));
  if (!other) return [...named].map(({ id }) => id);
  throw refusal(
    `step ${other.id} is not next for undo. Only a write with an \`undo\` can be undone by hand, once those after it are undone or gone past`,
  );
}

export function undoEvents(state: JobState, by: string, options: UndoOptions, policy: Policy): NewEvent[] {
  const { past = [], budgetUsd, isRemote = false } = options;
  refuseBudgetPast({ usd: budgetUsd }, policy, isRemote || state.created.byModel === true);
  const { status, failure, created } = state;
  if (status !== 'failed' && status !== 'cancelled') {
    const cause = `only a job that has failed or was cancelled can be undone, and the status of job ${created.id} is ${status}`;
    throw refusal(cause);
  }
  const passed = new Set(past.flatMap((name) => findStandingWrites(state, 'past', name)));
  refuseIfPointless(state, passed);
  const end = { status, failure, replaced: state.replaced || undefined };
  const byHand = listUndoneByHand(state, options.byHand ?? [], passed);
  return [
    {
      type: 'undo.began',
      end,
      by,
      byHand,
      budgetUsd,
      past: passed.size > 0 ? [...passed].map(({ id }) => id) : undefined,
    },
  ];
}

export function refuseIfUndoing({ undo, created: { id } }: JobState): void {
  if (!undo) return;
  const remedy = `Let it finish (\`byway resume ${id}\`), or stop it (\`byway cancel ${id} --no-undo\`)`;
  throw new BywayError('conflict', `job ${id} is undoing its writes; nothing changed. ${remedy}`);
}

/** What must come before a `retry`, if the job has undone a write or tried to. */
export function planRedo(state: JobState): NewEventOf<'undo.cleared'> | undefined {
  refuseIfUndoing(state);
  const undos = state.steps.filter(({ id }) => isUndoId(id));
  const unknown = undos.find(isUnknown) ?? findUnknownToRedo(state);
  // Whether a write is to be kept or made anew depends on it.
  if (unknown)
    throw refusal(`the write of step ${unknown.id} is unknown. Settle it first: \`byway undo ${state.created.id}\``);
  if (undos.length === 0) return undefined;
  const [first] = listStepsToRedo(state);
  const names = state.created.job.steps.map(({ id }) => id);
  return { type: 'undo.cleared', anew: first ? names.slice(names.indexOf(splitId(first.id).name)) : [] };
}
