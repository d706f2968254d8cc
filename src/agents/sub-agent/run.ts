// One run of a sub-agent in a sandbox that is open, from its task to its outcome and report.

import type { Report } from '../../core/ledger/report.js';
import { doubtTypedOutput } from '../../core/steps/typed-output.js';
import type { Model } from '../../engine/ports.js';
import type { AttemptRequest, Outcome } from '../../engine/transport.js';
import { traitsOf } from '../../language/route.js';
import { judgeReply } from '../../replies/judge-reply.js';
import { hasTimedOut, notSent } from '../../replies/outcomes.js';
import { createFinishJudge, type Finished } from './finish.js';
import { type Ending, runLoop } from './loop.js';
import { checkInputs, refuseRedactedInput } from './redacted.js';
import type { SandboxSession } from './sandbox.js';
import { describeTask } from './task.js';

const DEFAULT_MAX_TURNS = 25;

async function judgeEnding(ending: Ending, sandbox: SandboxSession, request: AttemptRequest): Promise<Outcome> {
  const failed = { ok: false, sent: true, mayHaveApplied: sandbox.mayHaveApplied() } as const;
  if ('failure' in ending) {
    const timedOut = hasTimedOut(request);
    const { message, class: kind } = ending.failure;
    const failure = { class: timedOut ? 'transient' : kind, message: `the sub-agent stopped: ${message}` } as const;
    return { ...failed, failure, ...(timedOut && { timedOut }), retryAt: ending.retryAt, slowDown: ending.slowDown };
  }
  const { claim, output, failure } = ending.result;
  if (failure) return { ...failed, failure };
  // The route's `failures` hold for what a sub-agent read too. Its `result` is written for a recipe, and does not.
  const route = { ...request.route, result: undefined };
  const ruled = await judgeReply({ ...request, route }, { body: sandbox.lastRead() ?? null });
  if (!ruled.ok) return ruled;
  const isTyped = output !== null && (claim.output !== undefined || sandbox.mayHaveReadOwnWords());
  const unverified = isTyped
    ? doubtTypedOutput('the sub-agent', request.contract.checks)
    : sandbox.whyPartial?.(claim.pick, output);
  return { ...ruled, result: output, named: true, unverified };
}

/** Gives `finished` only with a success. */
export async function runSubAgent(
  model: Model,
  sandbox: SandboxSession,
  request: AttemptRequest,
): Promise<{ outcome: Outcome; finished?: Finished }> {
  const { route } = request;
  const failure = checkInputs(request);
  if (failure) return { outcome: notSent(failure.class, failure.message) };
  const maxTurns = traitsOf(route).sandbox?.maxTurns ?? DEFAULT_MAX_TURNS;
  const assignment = { task: await describeTask(request), maxTurns, judgeFinish: createFinishJudge(sandbox, request) };
  const actions = sandbox.actions.map((action) => refuseRedactedInput(action, request));
  const tools = { system: sandbox.system, actions, lacksRows: sandbox.lacksRows, look: () => sandbox.look() };
  const ending = await runLoop(model, tools, assignment, request);
  const outcome = await judgeEnding(ending, sandbox, request);
  const finished = 'result' in ending ? ending.result : undefined;
  const inTheWay = finished?.claim.inTheWay ?? (outcome.ok ? undefined : ending.lastError);
  // The engine removes secrets from it, and then fits it into 2 KB.
  const report: Report = {
    status: outcome.ok ? 'done' : 'failed',
    stopped: outcome.ok ? finished?.claim.summary || 'finished' : outcome.failure.message,
    tried: ending.tried.slice(-10),
    ...(inTheWay && { inTheWay }),
    mayHaveApplied: sandbox.mayHaveApplied(),
    seen: await sandbox.seen(),
  };
  return { outcome: { ...outcome, report }, ...(outcome.ok && { finished }) };
}
