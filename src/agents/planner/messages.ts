// Puts a job's facts into words for the planner. Whatever came from outside is cut short and marked as data.

import { clip, type Json, mapValues } from '../../base/json.js';
import type { FrozenStep, JobState, StepState } from '../../core/ledger/state.js';
import { failureDetails } from '../../core/planner/consult.js';
import type { CallOutcome, PlannerView } from '../../core/planner/port.js';
import { listInputsRead } from '../../language/expression/evaluate.js';
import type { Failure } from '../../language/failure.js';
import { type Route, tierOf } from '../../language/route.js';
import { asData } from '../data.js';

const VIEW_LENGTH = 8000;
const SHAPELESS_LENGTH = 1000;
const MOST_PHRASES = 3;

const show = (value: unknown, length = VIEW_LENGTH): string => asData(JSON.stringify(value ?? null), length);

function describeAllow({ created }: JobState, hasRoutes = true): string {
  const { writes, ...places } = created.job.allow;
  const routes = hasRoutes
    ? 'Routes that need no account are allowed too.'
    : 'This job has no API or connector routes.';
  const which = Object.keys(writes).length > 0 ? `a write beyond these counts: ${JSON.stringify(writes)}` : 'a write';
  const approval = `Byway itself asks a person to approve ${which}. Just make the call, and do not ask first.`;
  return `Allowed: ${JSON.stringify(places)}. "hosts" is where browse may go. ${routes}\n${approval}`;
}

export async function describeGoal({ state, files, hasRoutes }: PlannerView): Promise<string> {
  const { job, params, budget } = state.created;
  const contract = { output: job.output, checks: job.checks, files: (await files()) ?? job.files };
  return [
    `Goal: ${job.goal}`,
    ...(Object.keys(params).length > 0 ? [`Params:\n${show(params, 100_000)}`] : []),
    `The contract that finish is tested against (checks are JSONata; $rows is a sheet's rows, header included; $text is a document's text; $writes lists the writes that were applied): ${JSON.stringify(contract)}`,
    describeAllow(state, hasRoutes),
    `Budget: $${budget.usd}, ${budget.turns} turns, ${budget.recoveries} recoveries.`,
  ].join('\n\n');
}

export function describeRecovery(state: JobState, step: FrozenStep, failure?: Failure): string {
  const { do: phrase, account, effect, input, output, checks, files } = step.contract;
  return [
    `The step ${step.id} has this contract:\n${show({ do: phrase, account, effect, input, output, checks, files })}`,
    failure ? describeOutcome({ status: 'failed', step, failure }) : show(state.planner?.lastFailure, 4000),
    ...describeTrials(step),
    describeAllow(state),
  ].join('\n\n');
}

/** What the search before the planner came to, so that the planner need not find the same again. */
function describeTrials({ attempts }: FrozenStep): string[] {
  const trials = attempts
    .filter(({ trial, verdict }) => trial || verdict?.match?.records)
    .map(({ route, verdict }) => ({ route, why: verdict?.failure?.message, gave: verdict?.match?.records }));
  if (trials.length === 0) return [];
  return [`A search tried these routes, and could prove none. One may still be right:\n${show(trials.slice(-4))}`];
}

/** Begins a new transcript when the old one no longer fits: the task, and each call with the start of its answer. */
export async function summarizeTranscript(view: PlannerView): Promise<string> {
  const { state, planner, step } = view;
  const task = step ? describeRecovery(state, step) : await describeGoal(view);
  const blocks = planner.messages.flatMap((message): (typeof message.content)[number][] => message.content);
  const digest = blocks.flatMap((block): Json[] => {
    if (block.type === 'call') return [{ call: block.name, input: clip(JSON.stringify(block.input), 300) }];
    const content = block.type === 'result' ? block.content[0] : undefined;
    return content?.type === 'text' ? [{ answer: clip(content.text, 300) }] : [];
  });
  return `${task}\n\nSo far (shortened; repeat a call that succeeded to get its stored result):\n${show(digest.slice(-40), 16_000)}`;
}

export function describeOutcome(outcome: CallOutcome): string {
  switch (outcome.status) {
    case 'invalid':
      return `Not run: ${outcome.reason}`;
    case 'refused':
      return `Refused: ${outcome.reason}${outcome.problems ? `\n${show(outcome.problems, 3000)}` : ''}`;
    case 'ok':
      return `${outcome.isRepeat ? 'This was already done, and did not run again. ' : ''}${describeSuccess(outcome.step)}`;
    case 'failed': {
      const left = outcome.recoveriesLeft === undefined ? '' : `\nRecoveries left: ${outcome.recoveriesLeft}.`;
      return `Failed (${outcome.failure.class}):\n${show(failureDetails(outcome), 4000)}${left}`;
    }
  }
  if ('matches' in outcome) return describeMatches(outcome.matches);
  if ('route' in outcome) return describeRoute(outcome.route);
  if ('answer' in outcome) return `The person answered:\n${show(outcome.answer)}`;
  return outcome.job === 'done' ? 'The job is done.' : 'The job has failed.';
}

function describeSuccess({ id, contract, attempts, output }: StepState): string {
  const files = contract?.files.map(({ name }) => name) ?? [];
  const report = attempts.at(-1)?.verdict?.report;
  // With no shape, a sandbox's result is whatever it read last, which may be a whole page.
  const length = report && contract?.output === undefined ? SHAPELESS_LENGTH : VIEW_LENGTH;
  const lines = [files.length === 0 ? 'Succeeded.' : `Succeeded. Files kept and checked: ${files.join(', ')}.`];
  if (output !== null) lines.push(`Result of step ${id}:\n${show(output, length)}`);
  if (JSON.stringify(output).length > length) {
    const count = Array.isArray(output) ? `It has ${output.length} items. ` : '';
    lines.push(`${count}Ask for fewer fields or records to see all of it.`);
  }
  if (report) {
    const { stopped: summary, inTheWay, seen } = report;
    lines.push(`Report:\n${show({ summary, inTheWay, lastUrl: seen?.url })}`);
  }
  return lines.join('\n');
}

// Neither description of a route shows a URL, a command or anything else that could be secret.

function describeMatches(routes: Route[]): string {
  if (routes.length === 0) return 'No route that this job may use matches. Try other words once, or another tool.';
  return show(
    routes.map(({ id, does, description, reviewed, effect }) => ({
      id,
      does: does.slice(0, MOST_PHRASES),
      description: does[0] === id && description ? clip(description, 200) : undefined,
      effect: reviewed ?? effect,
    })),
  );
}

function describeRoute(route: Route): string {
  return show({
    id: route.id,
    does: route.does,
    description: route.description && clip(route.description, 500),
    effect: route.reviewed ?? route.effect,
    account: route.account,
    tier: tierOf(route),
    priceUsd: route.priceUsd,
    input: route.input,
    inputsMadeFromYours: Object.keys(route.map).length > 0 ? mapValues(route.map, listInputsRead) : undefined,
    addedFields: Object.keys(route.fields).length > 0 ? Object.keys(route.fields) : undefined,
  });
}
