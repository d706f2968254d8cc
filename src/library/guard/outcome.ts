// What the caller of a guarded tool gets, from the receipt of its call.
import { canonical, oneLine } from '../../base/json.js';
import type { Receipt as StoredReceipt } from '../../core/receipt/schema.js';
import type { Failure } from '../../language/failure.js';
import type { Receipt } from '../types.js';
import type { CallOutcome } from './adapter.js';
import type { Exchanged } from './exchange.js';
import { GuardError } from './guard-error.js';
import { applySchema, type GuardedTool } from './options.js';

const CAUSE_LENGTH = 300;
const FAILURE_LENGTH = 1200;

/** What the tool threw and what kept it from running, where those are why the call failed. */
function describeFailure({ steps: [step] }: StoredReceipt, failure: Failure): string {
  const last = step?.attempts.at(-1)?.failure;
  const reasons = step?.rejected.map(({ reason }) => reason) ?? [];
  const isOfTool = last ? last.class === failure.class : reasons.length > 0;
  return isOfTool ? [last?.message ?? [], reasons].flat().join('; ') : (step?.failure ?? failure).message;
}

function explain(
  name: string,
  { receipt, repeatReason, untold }: Exchanged,
  flags: string,
): [GuardError['reason'], string] {
  const { id, status, waiting, writes, steps, failure, answers } = receipt;
  const last = steps[0]?.attempts.at(-1);
  const isUnconfirmed = last?.outcome === 'ok' && steps[0]?.confirmations !== undefined;
  const lastError = isUnconfirmed ? 'it returned, but `confirm` did not show its record' : last?.failure?.message;
  const cause = lastError === undefined ? '' : ` (${oneLine(lastError, CAUSE_LENGTH)})`;
  const job = `\`byway show ${id}${flags}\``;
  if (writes.some(({ state }) => state === 'unknown')) {
    const next = waiting ? `A person has been asked: ${job}` : `A person can settle it: ${job}`;
    return ['unknown', `"${name}" may or may not have been applied${cause}. Do not repeat it in any form. ${next}`];
  }
  // Its job was cancelled while the tool ran.
  if (writes.length > 0) return ['applied', `"${name}" was applied, though its job is ${status}. Do not repeat it.`];
  if (waiting) {
    const why = repeatReason === undefined ? '' : ` ${oneLine(repeatReason, CAUSE_LENGTH)}`;
    const next = 'Do not try another way. Once they have answered, the same call goes on';
    return ['waiting', `"${name}" was not done${cause}, and waits for a person: ${job}.${why} ${next}.`];
  }
  if (untold) {
    const refusal = `"${name}" was not run, since what these earlier calls of it gave never reached you:`;
    const writes = untold.map(({ job, made }) => `Job ${job} made the write ${made}.`);
    return ['failed', [refusal, ...writes, 'Repeat none of them. If you mean another write, call again.'].join(' ')];
  }
  if (status === 'cancelled' || !failure) return ['failed', `"${name}" was not done: its job was given up. See ${job}`];
  if (answers.at(-1)?.choice === 'deny') return ['failed', `"${name}" was denied by a person. Do not try another way.`];
  // Only another call's unknown write is left as a conflict, and this call may be that one in other words.
  if (failure.class === 'state_conflict' && last?.failure?.class !== failure.class) {
    const held = describeFailure(receipt, failure).replace(/`byway show [^`]+/, (command) => command + flags);
    return ['unknown', `"${name}" was ${held}. Do not repeat it in any form.`];
  }
  return ['failed', `"${name}" failed: ${oneLine(describeFailure(receipt, failure), FAILURE_LENGTH)}`];
}

export async function toOutcome(
  { definition, schema }: GuardedTool,
  exchanged: Exchanged,
  flags: string,
): Promise<CallOutcome> {
  const { receipt, ran, lostResult } = exchanged;
  const { name, effect } = definition;
  const report = (reason: GuardError['reason'], message: string): CallOutcome => {
    const options = ran && 'thrown' in ran ? { cause: ran.thrown } : undefined;
    return { kind: 'report', error: new GuardError(reason, message, receipt as Receipt, options) };
  };
  if (receipt.status !== 'succeeded') return report(...explain(name, exchanged, flags));
  const lost = (why: string) => report('applied', `"${name}" was applied, but ${why}. Do not repeat it.`);
  if (lostResult !== undefined) return lost(lostResult);

  // What the tool returned may be more than JSON, as a Date is. It is given unless a shape or a secret changed it.
  const isOwn = ran?.returned && canonical(ran.returned.json) === canonical(receipt.output);
  const isTyped = receipt.answers.some(({ choice }) => choice === 'applied');
  const stored = schema && isTyped ? await applySchema(schema, receipt.output) : { value: receipt.output };
  if ('problem' in stored) return lost(`the output that a person gave does not fit: ${stored.problem}`);
  const value = isOwn ? ran.returned?.value : structuredClone(stored.value);
  if (effect === 'read' || (ran && !receipt.alreadyDone)) return { kind: 'result', value };
  const when = receipt.alreadyDone?.[0]?.at ?? receipt.createdAt;
  const note = `An equal call of "${name}" was made at ${when}. It was not run again, and this is its stored result.`;
  return { kind: 'replay', value, note };
}
