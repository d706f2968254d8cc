// Asks the planner what it wants next, and holds it to the job's budget. A goal and a recovery both go through here.

import { clip } from '../../base/json.js';
import type { NewEvent } from '../ledger/events.js';
import type { ToolCall } from '../ledger/model.js';
import { hashCall, triesRoute } from '../ledger/planner-calls.js';
import { newPlannerState } from '../ledger/planner-state.js';
import { isStuck, MAX_REPEATS } from '../ledger/repeats.js';
import type { FrozenStep, JobState } from '../ledger/state.js';
import { type FailMove, fail, type RecordMove, record, type Turn } from '../move.js';
import { outOfTime } from '../routing/budget.js';
import type { World } from '../world.js';
import { findShownRoute, hasAllowedRoutes, invalid, refused, searchAllowedRoutes } from './allow.js';
import { askedFiles } from './contracts.js';
import type { CallOutcome, Planner, PlannerView, Request } from './port.js';

export interface Planning extends PlannerView {
  world: World;
  agent: Planner;
}

export async function startPlanning(state: JobState, world: World, step?: FrozenStep): Promise<Planning> {
  const planner = state.planner ?? newPlannerState();
  const view = {
    state,
    planner,
    step,
    hasRoutes: hasAllowedRoutes(state, world),
    files: () => askedFiles(state, world),
  };
  return { ...view, world, agent: await world.planner() };
}

/** `perform` takes the requests that differ between a goal and a recovery, and gives nothing for one that it lacks. */
export async function consult<Result>(
  planning: Planning,
  perform: (request: Request, call: ToolCall) => Promise<Result | undefined>,
): Promise<Result | RecordMove | Turn | FailMove> {
  const { state, world, planner, agent } = planning;
  const move = await agent.next(planning);
  if (move.kind !== 'call' && isStuck(planner.repeats)) return failAsStuck(planning);
  if (move.kind === 'tell') return record({ type: 'planner.told', text: move.text, restart: move.restart });
  if (move.kind === 'turn') {
    const prompt = { ...move.instructions, messages: planner.messages };
    return refuseTurn(planning) ?? { kind: 'turn', turn: planner.turns, prompt, counted: planner.counted };
  }

  const { request } = move;
  const call = planner.calls[0] as ToolCall;
  if ('status' in request) return answerCall(planning, request);
  const { lastFailure } = planner;
  const overBudget = triesRoute(call) && lastFailure !== undefined && refuseRecovery(planning, lastFailure);
  if (overBudget) return overBudget;
  // Rule: a call of the planner's that failed is not run again.
  if (planner.failed[hashCall(call)]) {
    const reason =
      'it repeats a call that already failed. Change the route or the instruction, by why that one failed.';
    return answerCall(planning, refused(reason));
  }
  if (request.name === 'search_routes') {
    const matches = await searchAllowedRoutes(state, world, request.args.query);
    return answerCall(planning, { status: 'told', matches });
  }
  if (request.name === 'inspect_route') {
    const route = await findShownRoute(state, world, request.args.id);
    return answerCall(planning, route ? { status: 'told', route } : invalid('this job may use no such route.'));
  }
  return (await perform(request, call)) ?? answerCall(planning, invalid(`${request.name} cannot be used here.`));
}

export function answerCall({ agent }: Planning, outcome: CallOutcome, ...more: NewEvent[]): RecordMove {
  const text = agent.describeOutcome(outcome);
  return record({ type: 'call.answered', status: outcome.status, failure: summarizeFailure(outcome), text }, ...more);
}

/** Why a call came to nothing, as the receipt shows it. */
function summarizeFailure(outcome: CallOutcome): string | undefined {
  if (outcome.status === 'failed')
    return `Failed (${outcome.failure.class}): ${JSON.stringify(failureDetails(outcome))}`;
  if (outcome.status !== 'refused') return undefined;
  const { reason, problems } = outcome;
  return `Refused: ${reason}${problems ? ` ${clip(JSON.stringify(problems), 3000)}` : ''}`;
}

export function failureDetails({ step, failure }: Extract<CallOutcome, { status: 'failed' }>) {
  return {
    error: clip(failure.message, 1500),
    report: step.attempts.slice(step.firstAttemptSinceRetry).at(-1)?.verdict?.report,
  };
}

function failAsStuck({ planner: { reply } }: Planning): FailMove {
  const what = reply?.calls
    ? 'repeated the same unusable call'
    : `gave an empty reply, with no tool call (${reply?.stop}),`;
  return fail('budget', `the planner ${what} ${MAX_REPEATS} times`);
}

function refuseTurn({ state, world, planner }: Planning): FailMove | undefined {
  const { turns } = state.created.budget;
  const { lastFailure } = planner;
  // Rule: the planner gets no turn past `budget.turns`.
  if (planner.turns - planner.usedBeforeRetry.turns >= turns) {
    const cause = lastFailure === undefined ? '' : `; the last failure was: ${lastFailure}`;
    return fail('budget', `the planner used all its ${turns} turns${cause}`);
  }
  return world.now >= state.timeUpAt ? outOfTime(state) : undefined;
}

export function countRecoveriesLeft({ state, planner }: Planning): number {
  return state.created.budget.recoveries - (planner.recoveries.length - planner.usedBeforeRetry.recoveries);
}

export function refuseRecovery(planning: Planning, cause: string): FailMove | undefined {
  if (countRecoveriesLeft(planning) > 0) return undefined;
  const { recoveries } = planning.state.created.budget;
  return fail('budget', `the planner used all its ${recoveries} recoveries; the last failure was: ${cause}`);
}

export const giveUp = (reason: string) =>
  ({ class: 'route_unavailable', message: `the planner gave up: ${reason}` }) as const;
