// What follows when a declared read has run out of routes: a search for another, and a person for what is not proven.
import { routeHash } from '../../language/route.js';
import type { Match } from '../ledger/match.js';
import { type Attempt, currentStep, type FrozenStep, type JobState } from '../ledger/state.js';
import type { Ask, FailMove, Move } from '../move.js';
import { findLearnedRoute } from '../routing/learned-candidates.js';
import type { World } from '../world.js';
import { whyUndiscoverable } from './evidence.js';
import { applyMapping } from './mapping.js';
import { describeNearRoutes, findNearRoutes } from './near-routes.js';
import { askAboutMatch } from './question.js';
import { decideTrial, decideWithoutTrials, listCurrentAttempts } from './trial.js';

interface Searching {
  state: JobState;
  world: World;
  step: FrozenStep;
}

/** The attempts whose result passed the contract and is not proven. Those most like the earlier result come first. */
function listUnproven(step: FrozenStep): (Attempt & { match: Match })[] {
  const unproven = listCurrentAttempts(step).flatMap((attempt) => {
    const match = attempt.verdict?.match;
    return match?.records === undefined ? [] : [{ ...attempt, match }];
  });
  return unproven.sort((a, b) => (b.match.agreement ?? 1) - (a.match.agreement ?? 1));
}

/** One of the step's own routes is worth a trial if it answered, since it may only have renamed a field. */
function listSpentRoutes(step: FrozenStep): string[] {
  const failed = listCurrentAttempts(step).filter(
    ({ trial, verdict }) => !trial && (verdict?.failure?.class !== 'wrong_output' || verdict.match),
  );
  return failed.map(({ route }) => route);
}

/** Gives the next move of a trial. When all are over, it gives the question of a route that a gate held back, if any. */
async function tryNearRoutes({ state, world, step }: Searching): Promise<Move | undefined> {
  const { usable } = await findNearRoutes(state, world, step.contract, listSpentRoutes(step));
  let held: Ask | undefined;
  for (const { route, mapping } of usable) {
    const move = await decideTrial(state, world, step, { route: route.id, mapping });
    if (move.kind === 'fail' ? move.fatal : move.kind !== 'ask') return move;
    // Going on would be a way round a refusal of access.
    if (move.kind === 'ask' && move.wait.about === 'access') break;
    if (move.kind === 'ask') held ??= move;
    // With no earlier result, no later route could be proven either.
    if (listUnproven(step).some((one) => one.route === route.id && one.match.agreement === undefined)) break;
  }
  return held;
}

/** Another item, or another job, may have had the same route approved meanwhile. */
async function findApprover({ state, world, step }: Searching, hash: string): Promise<string | undefined> {
  const isGranted = step.grants.some((grant) => grant.routeHash === hash && grant.gates.includes('verify'));
  if (isGranted) return state.answers.findLast((answer) => answer.step === step.id)?.by;
  const found = await findLearnedRoute({ state, world, step, contract: step.contract, confirms: false });
  return found && routeHash(found.route) === hash ? found.learned.approval?.by : undefined;
}

async function offerUnproven(searching: Searching): Promise<Move | undefined> {
  const { state, world, step } = searching;
  const [best] = listUnproven(step);
  const definition = best && (await world.catalog.route(best.route));
  if (!definition) return undefined;
  const { mapping } = best.match;
  const route = applyMapping(definition, mapping);
  const by = await findApprover(searching, routeHash(route));
  if (by === undefined) return askAboutMatch(step, route, best, best.match);
  return decideTrial(state, world, step, { route: route.id, mapping, approval: { by, attempt: best.number } });
}

function extendMessage(move: FailMove, text: string): FailMove {
  return { ...move, failure: { ...move.failure, message: move.failure.message + text } };
}

function describeSearch(step: FrozenStep): string {
  const tried = new Set(listCurrentAttempts(step).flatMap(({ trial, route }) => (trial ? route : [])));
  return `; a search found no other route that works${tried.size > 0 ? ` (it tried ${[...tried].join(', ')})` : ''}`;
}

export async function advanceOrSearch(state: JobState, world: World, step: FrozenStep): Promise<Move> {
  const move = await decideWithoutTrials(state, world, step);
  if (move.kind !== 'fail' || !move.exhausted || step.proposal) return move;
  const { recover } = currentStep(state) ?? {};
  const obstacle = whyUndiscoverable(step.contract);
  if (obstacle) return recover === 'search' ? extendMessage(move, `; no other route is sought, as ${obstacle}`) : move;

  const searching = { state, world, step };
  const trial = recover && (await tryNearRoutes(searching));
  if (trial && trial.kind !== 'ask') return trial;
  if (recover === 'model') return move;
  const next = (await offerUnproven(searching)) ?? trial;
  if (next) return next;
  if (recover) return extendMessage(move, describeSearch(step));
  // Only one that the `input` gate rejected could be mended by a mapping.
  const rejected = step.rejected.filter(({ gate }) => gate !== 'input');
  const tried = [...step.attempts, ...rejected].map(({ route }) => route);
  return extendMessage(move, describeNearRoutes(await findNearRoutes(state, world, step.contract, tried)));
}
