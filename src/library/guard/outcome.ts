// What the caller of a guarded tool gets, from the receipt of its call.
import { canonical, oneLine } from '../../base/json.js';
import { NOT_STORED } from '../../core/guard/protocol.js';
import type { Receipt as StoredReceipt } from '../../core/receipt/schema.js';
import type { Receipt } from '../types.js';
import type { CallOutcome } from './adapter.js';
import type { Exchanged } from './exchange.js';
import { GuardError } from './guard-error.js';
import { applySchema, type GuardedTool } from './options.js';

const CAUSE_LENGTH = 300;
const FAILURE_LENGTH = 1200;

function explain(name: string, receipt: StoredReceipt): [GuardError['reason'], string] {
  const { id, status, waiting, writes, steps, failure, answers } = receipt;
  const lastError = steps[0]?.attempts.at(-1)?.failure?.message;
  const cause = lastError === undefined ? '' : ` (${oneLine(lastError, CAUSE_LENGTH)})`;
  const job = `\`byway show ${id}\``;
  if (writes.some(({ state }) => state === 'unknown')) {
    const next = waiting ? `A person has been asked: ${job}` : `A person can settle it: ${job}`;
    return ['unknown', `"${name}" may or may not have been applied${cause}. Do not repeat it in any form. ${next}`];
  }
  // Its job was cancelled while the tool ran.
  if (writes.length > 0) return ['applied', `"${name}" was applied, though its job is ${status}. Do not repeat it.`];
  if (waiting) {
    const why = waiting.about === 'repeat' ? ` ${oneLine(waiting.question.split('\n')[1] ?? '', CAUSE_LENGTH)}` : '';
    const next = 'Do not try another way. Once they have answered, the same call goes on';
    return ['waiting', `"${name}" was not done${cause}, and waits for a person: ${job}.${why} ${next}.`];
  }
  if (status === 'cancelled' || !failure) return ['failed', `"${name}" was not done: its job was given up. See ${job}`];
  if (answers.at(-1)?.choice === 'deny') return ['failed', `"${name}" was denied by a person. Do not try another way.`];
  const message = failure.message.replace(/^step call: (all routes exhausted; (the last error was )?)?/, '');
  return ['failed', `"${name}" failed: ${oneLine(message, FAILURE_LENGTH)}`];
}

export async function toOutcome(
  { definition, schema }: GuardedTool,
  { receipt, ran }: Exchanged,
): Promise<CallOutcome> {
  const { name, effect } = definition;
  const report = (reason: GuardError['reason'], message: string): CallOutcome => {
    const options = ran && 'thrown' in ran ? { cause: ran.thrown } : undefined;
    return { kind: 'report', error: new GuardError(reason, message, receipt as Receipt, options) };
  };
  if (receipt.status !== 'succeeded') return report(...explain(name, receipt));
  const lost = (why: string) => report('applied', `"${name}" was applied, but ${why}. Do not repeat it.`);
  const unstored = receipt.unverified?.find(({ reason }) => reason.startsWith(NOT_STORED));
  if (unstored) return lost(unstored.reason);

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
