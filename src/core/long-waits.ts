// The waits that a job asks for and that its `budget.seconds` cannot hold, for `byway check`.
import type { Rate } from '../language/catalog.js';
import { DEFAULT_POLL_SECONDS, type Step } from '../language/job.js';

/** `rate` is that of the step's account. */
export function findLongWaits(
  { id, until, confirm, each }: Step,
  rate: Rate | undefined,
  budgetSeconds: number,
): string[] {
  const waits: Record<string, number | undefined> = {
    // The default is no wish of the user's, who may have set a short budget for the very purpose of ending the poll.
    'until.maxSeconds': until?.maxSeconds === DEFAULT_POLL_SECONDS ? undefined : until?.maxSeconds,
    'until.everySeconds': until?.everySeconds,
    'confirm.absentAfterSeconds': confirm?.absentAfterSeconds,
    "its items at its account's rate": Array.isArray(each) && rate?.perSecond ? (each.length - 1) / rate.perSecond : 0,
  };
  return Object.entries(waits)
    .filter(([, seconds = 0]) => seconds > budgetSeconds)
    .map(([name, seconds = 0]) => {
      const wait = `step ${id} may wait ${Math.ceil(seconds)} s (${name})`;
      return `${wait}, and budget.seconds is ${budgetSeconds}; raise the budget or shorten the wait`;
    });
}
