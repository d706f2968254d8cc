// How a sub-agent ends. Its "done" is a claim: the result is worked out here, and the engine then checks the contract.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { clip, type Json, jsonSchema } from '../../base/json.js';
import type { Tool } from '../../core/ledger/model.js';
import type { AttemptRequest } from '../../engine/transport.js';
import type { Failure } from '../../language/failure.js';
import { conform } from '../../language/shape/shape.js';
import { bodyOf } from '../../replies/body.js';
import { judgeReply } from '../../replies/judge-reply.js';
import { defineTool } from '../tool.js';
import { pickExpression, pickSchema } from './pick.js';
import { describeBadArguments, type SandboxSession, type SandboxTools } from './sandbox.js';

const finishSchema = z.strictObject({
  status: z.enum(['done', 'failed']),
  summary: z.string().default('').describe('One or two sentences: what you did, or why you stopped'),
  inTheWay: z.string().optional().describe('A dialog, a sign-in, a missing element: whatever hindered you'),
  pick: pickSchema
    .optional()
    .describe('Takes the output from your last read: filters, sorts, limits and renames it, and parses numbers'),
  output: jsonSchema
    .optional()
    .describe('A last resort: a value typed here is unverified, and the task cannot be replayed'),
  choseByData: z
    .boolean()
    .optional()
    .describe("true if an action depended on today's content, such as opening the best or newest item"),
});
type Claim = z.infer<typeof finishSchema>;

export interface Finished {
  claim: Claim;
  output: Json;
  /** It gave up, or its claim is still wrong after it was told so and had a turn to correct it. */
  failure?: Failure;
}

export function defineFinish({ lacksRows }: SandboxTools): Tool {
  const schema = lacksRows ? finishSchema.omit({ pick: true }) : finishSchema;
  return defineTool('finish', 'Ends the task. By default your last read is the output.', schema);
}

/** Evaluates a `result` expression exactly as a replay will. */
export async function evaluateResult(request: AttemptRequest, result: string, body: Json) {
  const outcome = await judgeReply({ ...request, route: { ...request.route, result, failures: [] } }, { body });
  return outcome.ok ? { output: outcome.result } : { problem: outcome.failure.message };
}

/** A field with no type in a tool's schema often arrives as JSON in a string. */
async function parseIfQuoted(output: Json, shape: Json | undefined): Promise<Json> {
  return typeof output === 'string' && 'problem' in (await conform(shape, output)) ? bodyOf(output).body : output;
}

async function extractOutput(claim: Claim, body: Json | undefined, request: AttemptRequest) {
  const { output: shape } = request.contract;
  if (claim.output !== undefined && claim.pick) return { problem: 'give pick or output, not both' };
  if (claim.output !== undefined) return { output: await parseIfQuoted(claim.output, shape) };
  if (body === undefined) return claim.pick ? { problem: 'pick needs a read before it' } : { output: null };
  return evaluateResult(request, pickExpression(claim.pick ?? {}, shape, body, JSON.stringify), body);
}

/** A first look at the contract, while the model can still correct its work. The engine's verdict is what counts. */
async function findProblem(output: Json, request: AttemptRequest): Promise<string | undefined> {
  // A write that has `confirm` takes its output from there.
  const shape = output === null && request.contract.confirm ? undefined : request.contract.output;
  const conformed = await conform(shape, output);
  if ('problem' in conformed) return `the output does not have its shape: ${conformed.problem}`;
  const folder = await request.folder();
  const missing = request.contract.files.find(({ name }) => !existsSync(join(folder, name)));
  return missing && `the file ${missing.name} is missing`;
}

/** Judges a call of `finish`. The model is told a `problem`, and goes on. */
export type FinishJudge = (input: unknown) => Promise<{ result: Finished } | { problem: string }>;

/** The model is told of each problem once. If it finishes with the same one again, that is how the attempt ends. */
export function createFinishJudge(sandbox: SandboxSession, request: AttemptRequest): FinishJudge {
  const told = new Set<string>();
  return async (input) => {
    const parsed = finishSchema.safeParse(input);
    if (!parsed.success) return { problem: describeBadArguments(parsed.error) };
    const claim = parsed.data;
    if (claim.status === 'failed') {
      const message = `the sub-agent gave up: ${clip(request.redact(claim.summary), 400)}`;
      return { result: { claim, output: null, failure: { class: 'route_unavailable', message } } };
    }
    const { output = null, problem: unreadable } = await extractOutput(claim, sandbox.lastRead(), request);
    const mismatch = unreadable ?? (await findProblem(output, request));
    // The sandbox's transport makes a doubted write unknown if anything can have been sent.
    const doubt = await sandbox.doubt();
    const problem = mismatch ?? doubt;
    if (problem === undefined) return { result: { claim, output } };
    if (told.has(problem)) {
      const message = `the sub-agent said done, but ${doubt ?? problem}`;
      return { result: { claim, output, failure: { class: doubt ? 'route_unavailable' : 'wrong_output', message } } };
    }
    told.add(problem);
    return { problem: `Not finished: ${problem}` };
  };
}
