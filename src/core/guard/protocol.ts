// What a program with guarded tools and the keeper of its session say to each other, in one process or over HTTP.
// The program only asks and reports. What is stored, and whether a tool may run, is decided by the keeper.
import * as z from 'zod';
import { jsonObjectSchema, jsonSchema } from '../../base/json.js';
import { LIMITS } from '../../base/limits.js';
import { failureSchema } from '../../language/failure.js';
import { effect, expression, positiveSeconds, seconds, shape, text, usd } from '../../language/fields.js';
import { allowSchema } from '../../language/job.js';
import { receiptSchema } from '../receipt/schema.js';

const name = text.max(200);

/** What a program's own code says of its session. */
export const sessionTermsSchema = z.strictObject({
  budget: z.strictObject({ usd: usd.optional() }).optional().describe('The most that the whole session may spend'),
  allow: allowSchema
    .pick({ writes: true })
    .extend({ accounts: z.array(text).optional().describe('The accounts that its steps may use. Default: all') })
    .optional()
    .describe('With it, only so many of each write need no approval'),
});
export type SessionTerms = z.input<typeof sessionTermsSchema>;

export const toolSchema = z.strictObject({
  name,
  guard: z.array(name).describe('For a write: the write tools that were guarded together, which count as one account'),
  effect,
  fallbacks: z.int().min(0).max(20),
  priceUsd: z.union([usd, expression]),
  timeoutSeconds: positiveSeconds.max(86_400).optional(),
  output: shape.optional(),
  checks: z.array(expression),
  confirm: z.strictObject({ absentAfterSeconds: seconds.optional() }).optional(),
});
export type Tool = z.output<typeof toolSchema>;

const outcomeSchema = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('returned'), value: jsonSchema }),
  z.strictObject({ kind: z.literal('unstorable'), reason: text }).describe('It returned what cannot be stored'),
  z.strictObject({ kind: z.literal('unfit'), reason: text }).describe("It returned what the tool's schema refuses"),
  z.strictObject({ kind: z.literal('threw'), failure: failureSchema, mayHaveApplied: z.boolean() }),
  z.strictObject({ kind: z.literal('overdue') }).describe('Its time is up, and it is still running'),
  z.strictObject({ kind: z.literal('running') }).describe('Only `readKey` is news'),
  z.strictObject({ kind: z.literal('unstarted'), reason: text }),
]);
export type RunOutcome = z.output<typeof outcomeSchema>;

const reportSchema = z.strictObject({
  job: name,
  claim: name.describe('The claim under which the function was run'),
  outcome: outcomeSchema,
  readKey: z.boolean().optional().describe('The function has read its idempotency key'),
});
export type RunReport = z.output<typeof reportSchema>;

export const callRequestSchema = z.strictObject({
  session: sessionTermsSchema.extend({ key: text.max(LIMITS.keyLength).optional() }),
  delivered: z.array(name).optional().describe('The jobs whose results have reached the caller'),
  call: z
    .strictObject({
      tool: toolSchema,
      input: jsonObjectSchema,
      key: text.optional(),
      approve: z.boolean(),
      awaiting: z
        .array(name)
        .optional()
        .describe('The jobs that its model has read of, or asked for together with this call'),
    })
    .optional()
    .describe('Sent until a reply names its job'),
  job: name.optional().describe('The job to go on with'),
  settling: name.optional().describe('From the reply before'),
  report: reportSchema.optional(),
  claim: z
    .strictObject({ id: name, process: name, readsOnly: z.boolean().optional() })
    .optional()
    .describe('Offers to run a function. A request that is sent again has the same `id`, and any other a new one'),
  gone: z.record(name, z.boolean()).optional().describe('By process: whether it is known to have ended'),
});
export type CallRequest = z.input<typeof callRequestSchema>;
export type ParsedCallRequest = z.output<typeof callRequestSchema>;
export type Call = NonNullable<ParsedCallRequest['call']>;
export type Claim = NonNullable<ParsedCallRequest['claim']>;

const runSchema = z.object({
  job: z.string(),
  function: z.union([z.literal('confirm'), z.int()]).describe('0 is the tool, and 1 its first fallback'),
  input: jsonObjectSchema,
  key: z.string(),
  timeoutMs: z.number(),
});
export type Run = z.output<typeof runSchema>;

export const callReplySchema = z.object({
  job: z.string().optional(),
  settling: z.string().optional().describe('An earlier call whose write must be settled first'),
  run: runSchema.optional().describe('The claim is stored: run this function, and report'),
  wait: z
    .object({ ms: z.number(), process: z.string().optional() })
    .optional()
    .describe('Ask again by then. With `process`, ask sooner, and say whether that is gone'),
  receipt: receiptSchema.optional().describe('The call can get no further'),
  lostResult: z.string().optional().describe('Why the write that was applied has no output'),
  repeatReason: z.string().optional().describe('Why a person is asked whether to repeat the write'),
  untold: z
    .array(z.object({ job: z.string(), made: z.string() }))
    .optional()
    .describe('The writes that the call was refused over, since their results never reached its caller'),
  tellsOf: z.array(z.string()).optional().describe('What is `delivered` once this receipt has reached the caller'),
});
export type CallReply = z.output<typeof callReplySchema>;

/** How long after its deadline a run is still given to report, before others take it for lost. */
export const REPORT_GRACE_MS = 2000;
