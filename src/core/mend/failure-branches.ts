// A write that was made because another step failed, as a refund is, must not be followed by that step's success.
import { BywayError } from '../../base/errors.js';
import { collectResults } from '../ledger/results.js';
import { type JobState, newEach, recordKey, splitId } from '../ledger/state.js';
import { listWriteSteps, mayStand } from '../ledger/undone.js';
import { shouldRun } from '../steps/freeze.js';
import { catchExpressionError, createScope, membersRead } from '../steps/scope.js';
import type { Reader } from '../world.js';
import type { Mend } from './plan.js';

/** A rewind tries every failed step again. Throws if a write that stands would be skipped once they have succeeded. */
export async function refuseIfFailureWasActedOn(state: JobState, reader: Reader, { job, params }: Mend): Promise<void> {
  const { outputs, statuses } = collectResults(state);
  const failed = job.steps.map(({ id }) => id).filter((id) => statuses[recordKey(id)] === 'failed');
  for (const id of failed) statuses[recordKey(id)] = 'succeeded';
  const steps = new Map(job.steps.map((step) => [step.id, step]));
  for (const write of listWriteSteps(state).filter((one) => mayStand(state, one))) {
    const step = steps.get(splitId(write.id).name);
    const read = typeof step?.if === 'string' ? membersRead([step.if], 'status') : undefined;
    const cause = failed.find((id) => read === 'all' || read?.has(id));
    if (!step || cause === undefined) continue;
    const each = newEach(step.id, state.lists[recordKey(step.id)] ?? []);
    const hoped = { ...state, created: { ...state.created, job, params }, outputs, statuses, each };
    const runs = await catchExpressionError(() => shouldRun(step, createScope(hoped, reader, write.id)));
    if ('value' in runs && runs.value) continue;
    throw new BywayError(
      'conflict',
      `step ${write.id} has written because step ${cause} failed, and a retry would try ${cause} again; nothing changed. If both may stand, retry with --job and a copy of the job in which ${step.id} has no \`if\``,
    );
  }
}
