// The writes that a call was refused over, since their results never reached its caller.
import { CALL_STEP } from '../../core/guard/call-job.js';
import type { CallReply } from '../../core/guard/protocol.js';
import { findStep, type JobState } from '../../core/ledger/state.js';
import { findSentWrite } from '../../core/once/sent-write.js';
import { describeWrite } from '../../core/once/sessions.js';
import { Ledger } from '../ledger.js';
import type { Ports } from '../ports.js';

/** A model reads them all. If there are more, its next call is refused over those. */
const MOST_LISTED = 30;

/** A caller that was told of only one would call again, and could repeat another. */
export async function listUntoldWrites(ports: Ports, state: JobState): Promise<CallReply['untold']> {
  const { relatedJob, failure } = findStep(state, CALL_STEP) ?? {};
  if (relatedJob === undefined || failure?.class !== 'state_conflict') return undefined;
  const jobs = new Set([relatedJob, ...(state.created.session?.undeliveredWrites ?? []).map(({ job }) => job)]);
  const untold: NonNullable<CallReply['untold']> = [];
  for (const job of [...jobs].slice(0, MOST_LISTED)) {
    const other = (await Ledger.openUnlessPruned(ports, job))?.state;
    const step = other && findStep(other, CALL_STEP);
    const write = other && step && findSentWrite(other, step);
    const made = write && describeWrite(write);
    if (made !== undefined) untold.push({ job, made });
  }
  return untold.some(({ job }) => job === relatedJob) ? untold : undefined;
}
