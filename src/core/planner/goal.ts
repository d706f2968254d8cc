// The steps of a job that has a goal. Each is made from one of the planner's calls.

import type { ToolCall } from '../ledger/model.js';
import { hashCall } from '../ledger/planner-calls.js';
import { type FrozenStep, getStep } from '../ledger/state.js';
import { type Ask, type FailMove, type RecordMove, record } from '../move.js';
import type { StepSource } from '../step-source.js';
import { decideStep } from '../steps/decide-step.js';
import { freezeContract } from '../steps/freeze.js';
import { judgeJob } from '../steps/judge.js';
import { failureWithoutPerson, openWait } from '../waits.js';
import { refused } from './allow.js';
import {
  answerCall,
  consult,
  countRecoveriesLeft,
  giveUp,
  type Planning,
  refuseRecovery,
  startPlanning,
} from './consult.js';
import { planStep, type StepRequest } from './contracts.js';
import { buildOutput, doubtOutput } from './output.js';
import type { Request, RequestArguments } from './port.js';

export const plannedSteps: StepSource = {
  async next(state, world) {
    const { summary, running } = state.planner ?? {};
    if (summary !== undefined) return record({ type: 'job.ended', status: 'succeeded' });
    const planning = await startPlanning(state, world);
    if (running !== undefined) return reportStep(planning, running);
    const move = await consult(planning, (request, call) => perform(planning, request, call));
    return move.kind === 'fail' ? record({ type: 'planner.failed', failure: move.failure }) : move;
  },

  // A step of the planner's has its contract from the moment that it begins.
  advance: (state, world, step) => decideStep(state, world, step as FrozenStep),
};

/** Answers the call whose step has ended. */
function reportStep(planning: Planning, id: string): RecordMove {
  const step = getStep(planning.state, id);
  const { failure } = step;
  if (!failure) return answerCall(planning, { status: 'ok', step });
  return answerCall(planning, { status: 'failed', step, failure, recoveriesLeft: countRecoveriesLeft(planning) });
}

async function perform(
  planning: Planning,
  request: Request,
  call: ToolCall,
): Promise<RecordMove | FailMove | undefined> {
  switch (request.name) {
    case 'give_up': {
      const failure = giveUp(request.args.reason);
      return answerCall(planning, { status: 'told', job: 'failed' }, { type: 'planner.failed', failure });
    }
    case 'ask_person':
      return askPerson(planning, request.args.question);
    case 'finish':
      return finish(planning, request.args);
    case 'run_step':
    case 'browse':
    case 'desktop':
    case 'save_file':
      return beginPlannedStep(planning, request, call);
    default:
      return undefined;
  }
}

function askPerson(planning: Planning, question: string): RecordMove | FailMove {
  const { state, planner } = planning;
  if (planner.personAnswer) return answerCall(planning, { status: 'told', answer: planner.personAnswer.output });
  const ask: Ask = {
    kind: 'ask',
    wait: { step: 'planner', about: 'question', question, choices: ['done', 'deny'], cause: 'approval' },
  };
  return state.created.job.ask
    ? openWait(state, ask, planning.world.now)
    : { kind: 'fail', failure: failureWithoutPerson(ask) };
}

async function beginPlannedStep(planning: Planning, request: StepRequest, call: ToolCall): Promise<RecordMove> {
  const { state, world, planner } = planning;
  const earlierId = planner.succeeded[hashCall(call)];
  const earlier = earlierId === undefined ? undefined : (getStep(state, earlierId) as FrozenStep);
  const readsAgain = 'fresh' in request.args && request.args.fresh && earlier?.contract.effect === 'read';

  const plan = earlier && !readsAgain ? { done: earlier } : await planStep(state, world, request);
  if ('status' in plan) return answerCall(planning, plan);
  if ('done' in plan) return answerCall(planning, { status: 'ok', step: plan.done, isRepeat: true });
  const id = `${request.name}_${state.steps.length + 1}`;
  const begun = await freezeContract(state, world, id, plan.contract);
  return record(begun, { type: 'call.started', step: id, proposal: plan.proposal });
}

async function finish(
  planning: Planning,
  { summary, output: written = null }: RequestArguments['finish'],
): Promise<RecordMove | FailMove> {
  const { state, world, planner } = planning;
  if (planner.reply?.calls !== 1)
    return refuseFinish(planning, ['finish must be the only call in its reply: read the other results first']);
  const built = buildOutput(state, written);
  if ('problem' in built) return refuseFinish(planning, [built.problem]);
  const { output } = built;
  const judged = await judgeJob(state, world, output);
  const checked = 'output' in judged ? judged.output : output;
  // Rule: the planner's `finish` counts only if the job's contract holds.
  if ('problems' in judged) return refuseFinish(planning, judged.problems);
  const unverified = await doubtOutput(state, written, checked);
  const finished = { type: 'goal.finished', summary, output: checked, unverified } as const;
  return answerCall(planning, { status: 'told', job: 'done' }, finished);
}

function refuseFinish(planning: Planning, problems: string[]): RecordMove | FailMove {
  const overBudget = refuseRecovery(planning, `finish was refused: ${problems.join('; ')}`);
  return overBudget ?? answerCall(planning, { ...refused('the job is not done.'), problems });
}
