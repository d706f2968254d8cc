// What the ways in for a signal share: what its sender is told, which is never the job's receipt.
import * as z from 'zod';
import { BywayError } from '../base/errors.js';
import { jsonSchema } from '../base/json.js';
import { type Signal, signalOutcomes } from '../core/signals/receive.js';
import type { Service, Signalled } from '../engine/service.js';
import { text } from '../language/fields.js';
import { parseOrRefuse } from './requests.js';

/** A job's id, or a named job and its key. */
export type SignalTarget = Parameters<Service['signal']>[0];

export const signalReplySchema = z.object({
  id: z.string().describe("The job's id"),
  outcome: z.enum(signalOutcomes).exclude(['late']),
  message: z.string(),
});
export type SignalReply = z.infer<typeof signalReplySchema>;

export const toTarget = (job: string, key: string | undefined): SignalTarget =>
  key === undefined ? job : { named: job, key };

/** A signal that comes late changes nothing, and its sender must not take it for delivered. */
export function toSignalReply({ outcome, message, receipt }: Signalled): SignalReply {
  if (outcome === 'late') throw new BywayError('conflict', message);
  return { id: receipt.id, outcome, message };
}

const signalEventSchema = z.strictObject({
  id: text.optional(),
  job: text.optional(),
  key: text.optional(),
  name: text,
  data: jsonSchema.optional(),
  item: z.int().min(0).optional(),
  signalId: text.optional(),
});

/** Reads the `detail` of a `Byway Job Signalled`. */
export function parseSignalEvent(detail: unknown, by: string): [SignalTarget, Signal] {
  const { id, job, key, signalId, ...signal } = parseOrRefuse(signalEventSchema, detail, 'detail');
  const byId = job === undefined && key === undefined ? id : undefined;
  const byKey = id === undefined && job !== undefined && key !== undefined ? { named: job, key } : undefined;
  const target = byId ?? byKey;
  if (!target) throw new BywayError('bad_input', "detail: give either the job's `id`, or a named `job` and its `key`");
  return [target, { ...signal, id: signalId, by }];
}
