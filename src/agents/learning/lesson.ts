// Works out whether a recipe can repeat a sub-agent's success without a model, and writes that recipe.
import { messageOf } from '../../base/errors.js';
import { canonical, type Json, type JsonObject } from '../../base/json.js';
import type { Lesson } from '../../core/ledger/learned.js';
import { REHEARSAL_MS } from '../../engine/rehearsal.js';
import type { AttemptRequest, Success } from '../../engine/transport.js';
import { kindOf, type Route, routeSchema, traitsOf } from '../../language/route.js';
import { isWrite } from '../../replies/reply.js';
import { evaluateResult, type Finished } from '../sub-agent/finish.js';
import { pickExpression } from '../sub-agent/pick.js';
import type { SandboxSession } from '../sub-agent/sandbox.js';
import { fillInstruction } from '../sub-agent/task.js';
import { Generalizer, Unlearnable } from './generalizer.js';

type Recipe = Extract<Lesson, { recipe: unknown }>;

/** A sandbox that records the sub-agent's actions. */
export interface RecordingSandboxSession extends SandboxSession {
  /** Throws `Unlearnable`. Only a recipe that will be `rehearsed` may leave out what seemed to lead nowhere. */
  recipe(generalizer: Generalizer, output: Json, rehearsed: boolean): object[];
}

/** The same route, with its hosts, account and effect, driven by a recipe alone. */
function withRecipe(route: Route, { recipe, result }: Recipe): Route {
  const kind = kindOf(route);
  const settings = { ...(route[kind] as object), recipe, instruction: undefined, maxTurns: undefined };
  const parsed = routeSchema.safeParse(JSON.parse(JSON.stringify({ ...route, [kind]: settings, result, fields: {} })));
  if (parsed.success) return parsed.data;
  throw new Unlearnable(`its actions make no valid recipe: ${parsed.error.issues[0]?.message}`);
}

/** A recovery's route knew its inputs only as words of its instruction. This one takes the contract's. */
function takeContractInputs({ route, contract }: AttemptRequest, generalizer: Generalizer): Route {
  const input = Object.fromEntries(Object.keys(contract.input).map((name) => [name, 'any']));
  const kind = kindOf(route);
  const { url } = traitsOf(route);
  return {
    ...route,
    does: [contract.do],
    input,
    [kind]: { ...(route[kind] as object), url: url && generalizer.generalizeStableUrl(url) },
  };
}

const isRound = (value: number): boolean => Number.isInteger(value * 2);

function writeResultExpression(
  session: SandboxSession,
  { claim }: Finished,
  request: AttemptRequest,
  generalizer: Generalizer,
  recipe: JsonObject[],
) {
  const body = session.lastRead();
  if (claim.output !== undefined && claim.output !== null) {
    throw new Unlearnable('its output was not read from the page or a file, but written by the model');
  }
  if (body === undefined) return undefined;
  if (Array.isArray(body) && body.length === 0)
    throw new Unlearnable('it read no rows, so nothing shows that it reads the right ones');
  for (const { is, value } of claim.pick?.where ?? []) {
    // A bound such as 4 or 4.5 is the model's reading of "well rated", while one such as 4.8 is taken from a row.
    if (typeof value === 'number' && (is === '=' || !isRound(value))) generalizer.requireGivenNumber(value);
  }
  const result = pickExpression(claim.pick ?? {}, request.contract.output, body, (value) =>
    generalizer.toExpression(value),
  );
  // A selector that matches nothing after a redesign looks just like an empty list.
  const guard = '$assert($count($body) > 0, "the list has no records, or is not where it was")';
  return recipe.some(({ readList }) => readList) ? `(${guard}; ${result})` : result;
}

/** The engine rehearses and keeps what this gives, once the sub-agent's result has passed its contract. */
export async function learnFrom(
  session: RecordingSandboxSession,
  finished: Finished,
  request: AttemptRequest,
): Promise<Pick<Success, 'lesson' | 'learned'>> {
  const author = request.subAgent?.author ?? 'catalog';
  const input = { catalog: request.input, recovery: request.contract.input, goal: {} }[author];
  const { sandbox } = traitsOf(request.route);
  const template = author === 'catalog' ? sandbox?.instruction : fillInstruction(request);
  // A write is never repeated to try it out, and neither is a read that costs money.
  const isFreeRead = sandbox?.rehearses === true && !isWrite(request) && request.quote === 0;
  const rehearsed = isFreeRead && request.deadline - Date.now() > REHEARSAL_MS + 10_000;
  const generalizer = new Generalizer(input, request.key, template ?? '', rehearsed);
  try {
    if (finished.claim.choseByData) throw new Unlearnable("what it did depended on that day's content");
    const partial = session.whyPartial?.(finished.claim.pick, finished.output);
    if (partial) throw new Unlearnable(partial);
    const recipe: JsonObject[] = JSON.parse(JSON.stringify(session.recipe(generalizer, finished.output, rehearsed)));
    const lesson = { recipe, result: writeResultExpression(session, finished, request, generalizer, recipe) };
    const route = withRecipe(author === 'recovery' ? takeContractInputs(request, generalizer) : request.route, lesson);
    generalizer.notePlaceholders(traitsOf(route).url ?? '');
    generalizer.requireAllInputs();
    if (request.redact(canonical(lesson)) !== canonical(lesson))
      throw new Unlearnable('its recipe would hold a secret');
    const again = { ...request, route, input };
    const read = lesson.result
      ? await evaluateResult(again, lesson.result, session.lastRead() ?? null)
      : { output: null };
    if (canonical(read.output) !== canonical(finished.output))
      throw new Unlearnable('its reading does not give its result again');
    return { lesson, learned: { route, rehearsalInput: rehearsed ? input : undefined } };
  } catch (error) {
    // The step is done, and nothing that goes wrong here may undo that.
    return { lesson: { reason: request.redact(messageOf(error)) } };
  }
}
