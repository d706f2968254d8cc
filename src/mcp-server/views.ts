// What a calling agent reads. Every answer is bounded, and says so where it is cut.
import { clip, type Json } from '../base/json.js';
import type { Receipt } from '../core/receipt/schema.js';

/** In characters of JSON. */
const OUTPUT_LENGTH = 16_000;
const ROUTE_LENGTH = 24_000;
const MOST_LISTED = 20;

function outputView(output: Json, offset: number): object {
  const text = JSON.stringify(output);
  if (offset === 0 && text.length <= OUTPUT_LENGTH) return { output };
  const end = offset + OUTPUT_LENGTH;
  return {
    outputPart: text.slice(offset, end),
    outputLength: text.length,
    ...(end < text.length && { nextOffset: end }),
    outputNote: 'This is a part of the JSON. Name fewer fields in `output`, or call get_receipt with `offset`.',
  };
}

function advise({ id, status, writes, alreadyDone, awaiting }: Receipt): string | undefined {
  const unknown = writes.some(({ state }) => state === 'unknown');
  if (awaiting) return 'It waits for what `awaiting` says, which may take days. Do not send it again; tell the user.';
  if (status === 'running') return 'It is still running. Call get_receipt with its id; do not send it again.';
  const warning = unknown ? 'A write may or may not have been applied: do not send it again in any form. ' : '';
  const stored =
    alreadyDone &&
    'What `alreadyDone` lists was written earlier. It was not sent again, and its stored result is given.';
  if (status !== 'waiting') return warning.trim() || stored;
  return `${warning}It waits for a person, and you cannot answer. Tell the user to run \`byway show ${id}\`, then call get_receipt.`;
}

export function receiptView(receipt: Receipt, offset = 0): Record<string, unknown> {
  const { id, status, verified, costUsd, failure, waiting, steps, writes, artifacts } = receipt;
  const cut = Object.entries({ steps, writes, artifacts }).filter(([, list]) => list.length > MOST_LISTED);
  const isUnknown = ({ state }: { state: string }) => Number(state === 'unknown');
  return {
    id,
    status,
    verified,
    unverified: receipt.unverified?.slice(0, 3),
    costUsd,
    advice: advise(receipt),
    failure: failure && { class: failure.class, message: clip(failure.message, 1000) },
    waiting: waiting && { step: waiting.step, question: clip(waiting.question, 1000) },
    awaiting: receipt.awaiting,
    ...outputView(receipt.output, offset),
    outputsLeftOut:
      receipt.storedOutputs && 'They are too large, so `storedOutput` stands for each. Read less in one job.',
    steps: steps.slice(-MOST_LISTED).map((step) => ({
      id: step.id,
      status: step.status,
      trail: step.trail.slice(-6),
      rejected:
        step.status === 'succeeded'
          ? undefined
          : step.rejected.slice(0, 3).map((one) => ({ ...one, reason: clip(one.reason, 200) })),
    })),
    writes: writes.toSorted((a, b) => isUnknown(b) - isUnknown(a)).slice(0, MOST_LISTED),
    alreadyDone: receipt.alreadyDone?.slice(0, MOST_LISTED),
    artifacts: artifacts.slice(0, MOST_LISTED).map(({ name, bytes, path }) => ({ name, bytes, path })),
    cut: cut.length > 0 ? cut.map(([name, list]) => `${MOST_LISTED} of ${list.length} ${name}`).join(', ') : undefined,
  };
}

function truncate(value: unknown, depth: number): unknown {
  if (typeof value === 'string') return clip(value, 300);
  if (typeof value !== 'object' || value === null) return value;
  if (depth === 0) return '…';
  if (Array.isArray(value)) return value.slice(0, 100).map((item) => truncate(item, depth - 1));
  return Object.fromEntries(
    Object.entries(value)
      .slice(0, 200)
      .map(([key, item]) => [key, truncate(item, depth - 1)]),
  );
}

/** Gives up the deepest levels until the rest fits. */
export function limitSize(value: object): Record<string, unknown> {
  let view: object = value;
  for (let depth = 8; depth > 0 && JSON.stringify(view).length > ROUTE_LENGTH; depth--) {
    view = { ...(truncate(value, depth) as object), cut: 'It was too long: … stands for what is left out.' };
  }
  return { ...view };
}
