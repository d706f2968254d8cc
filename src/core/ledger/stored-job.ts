// A job as the ledger holds it. This is apart from what users write (job.ts), so that a tighter rule or another default
// there changes no stored job. A default here is what a missing field means in every stored job: never change one.

import * as z from 'zod';
import { withoutDefaults } from '../../base/defaults.js';
import { hashOf, jsonObjectSchema, jsonSchema } from '../../base/json.js';
import { memoize } from '../../base/memoize.js';

const texts = z.array(z.string());
const none = texts.default([]);

const storedFileSchema = z.object({ name: z.string(), checks: none });

const storedConfirmSchema = z.object({
  do: z.string(),
  input: jsonObjectSchema.default({}),
  found: z.string(),
  output: jsonSchema.optional(),
  absentAfterSeconds: z.number().optional(),
  attempts: z.number().default(6),
  prefer: none,
  only: texts.optional(),
});

/** What a declared step and its contract have in common. */
export const storedTerms = {
  effect: z.enum(['read', 'write']).default('read'),
  input: jsonObjectSchema.default({}),
  output: jsonSchema.optional(),
  checks: none,
  files: z.array(storedFileSchema).default([]),
  maxUsd: z.number().optional(),
  maxAgeSeconds: z.number().default(0),
  maxRisk: z.number().optional(),
  attempts: z.number().default(6),
  prefer: none,
  only: texts.optional(),
  onFailedWrite: z.enum(['ask', 'switch']).default('ask'),
  confirm: storedConfirmSchema.optional(),
  until: z
    .object({ check: z.string(), everySeconds: z.number().default(5), maxSeconds: z.number().default(300) })
    .optional(),
  key: z.string().optional(),
};

const numberOrExpression = z.union([z.number(), z.string()]).optional();
const storedUndoSchema = z
  .object(storedTerms)
  .omit({ effect: true, files: true, maxAgeSeconds: true, until: true, key: true })
  .extend({
    do: z.string(),
    account: z.string().optional(),
    approve: z.union([z.boolean(), z.string()]).default(false),
  });

const storedStepSchema = z.object({
  id: z.string(),
  do: z.string().optional(),
  save: z
    .object({ name: z.string(), rows: jsonSchema.optional(), json: jsonSchema.optional(), text: z.string().optional() })
    .optional(),
  wait: z
    .object({
      signal: z.string().optional(),
      maxSeconds: numberOrExpression,
      seconds: numberOrExpression,
      until: z.string().optional(),
    })
    .optional(),
  askSeconds: z.number().optional(),
  account: z.string().optional(),
  if: z.union([z.boolean(), z.string()]).optional(),
  each: z.union([z.string(), z.array(jsonSchema)]).optional(),
  concurrency: z.number().default(1),
  ...storedTerms,
  approve: z.union([z.boolean(), z.string()]).default(false),
  onFailure: z.enum(['fail', 'continue']).default('fail'),
  recover: z.enum(['model', 'search']).optional(),
  undo: z.union([z.literal('none'), storedUndoSchema]).optional(),
});

const storedInputSchema = z.object({
  name: z.string(),
  records: jsonSchema.optional(),
  sheet: z.string().optional(),
  separator: z.string().optional(),
  encoding: z.string().optional(),
  decimal: z.enum(['.', ',']).optional(),
  dateOrder: z.enum(['dmy', 'mdy', 'ymd']).optional(),
});

export const budgetLimitsSchema = z.object({
  usd: z.number(),
  seconds: z.number(),
  turns: z.number(),
  recoveries: z.number(),
});

export const storedJobSchema = z.object({
  $schema: z.string().optional(),
  name: z.string().optional(),
  key: z.string().optional(),
  params: jsonObjectSchema.default({}),
  inputs: z.array(storedInputSchema).default([]),
  budget: budgetLimitsSchema.partial().default({}),
  ask: z.boolean().default(true),
  steps: z.array(storedStepSchema).default([]),
  goal: z.string().optional(),
  allow: z
    .object({
      accounts: none,
      hosts: none,
      desktop: z.boolean().default(false),
      writes: z.record(z.string(), z.number()).default({}),
    })
    .prefault({}),
  output: jsonSchema.optional(),
  checks: none,
  files: z.array(storedFileSchema).default([]),
});
type StoredJob = z.output<typeof storedJobSchema>;

const hashJob = memoize((job: StoredJob) =>
  hashOf(withoutDefaults(storedJobSchema, { ...job, $schema: undefined, key: undefined })),
);

/**
 * A hash of what a job does, which is the same in any file and in any version of Byway. It leaves out the job's `key`,
 * and the `allow` that the policy gives to a model's steps.
 */
export function hashDefinition({ job, byModel }: { job: StoredJob; byModel?: boolean }): string {
  if (byModel && job.goal === undefined)
    return hashDefinition({ job: { ...job, allow: storedJobSchema.parse({}).allow } });
  return hashJob(job);
}
