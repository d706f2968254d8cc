// Evaluates a step's expressions once, and freezes the result as its contract.

import { hashOf, isObject, type Json, type JsonObject, own } from '../../base/json.js';
import { LIMITS } from '../../base/limits.js';
import type { Catalog } from '../../language/catalog.js';
import { ExpressionError, isExpression } from '../../language/expression/evaluate.js';
import { isPlainFileName } from '../../language/fields.js';
import { APPROVE_BATCH, type FileSpec, type Step } from '../../language/job.js';
import { phraseKey } from '../../language/phrase.js';
import type { Route } from '../../language/route.js';
import { fieldShape, isList } from '../../language/shape/shape.js';
import { expressionsIn, fill } from '../../language/template.js';
import { findWaitTimeProblem, readWaitTime, waitTimes } from '../../language/wait.js';
import type { Contract } from '../ledger/contract.js';
import type { NewEventOf, WriteIdentity } from '../ledger/events.js';
import { type FrozenStep, findStep, type JobState, recordKey } from '../ledger/state.js';
import { ANY_KEY, deriveKey, deriveKeyFromOwnKey, deriveUnusedKey } from '../ledger/step-keys.js';
import { nextGeneration, readOwnKey } from '../once/own-keys.js';
import { listAccounts, listRoutes } from '../routing/accounts.js';
import { listHosts } from '../routing/destinations.js';
import { hashAsSent } from '../routing/route-input.js';
import { findUndoProblem } from '../undo/routes.js';
import { quoteUndo } from '../undo/set-aside.js';
import type { Reader, Scope, World } from '../world.js';
import { isPastAllowance } from './allowance.js';
import { findCallbacks } from './callbacks.js';
import { catchExpressionError, createScope, evaluateIn, membersRead, show } from './scope.js';

export type Frozen = NewEventOf<'step.frozen'>;

/** Freezes a ready contract that has no `key` and whose input does not read `$key`, such as the planner's. */
export async function freezeContract(state: JobState, world: Reader, id: string, contract: Contract): Promise<Frozen> {
  const write =
    contract.effect === 'write'
      ? identifyWrite(state, world, contract, await listRoutes(state, contract, world.catalog))
      : undefined;
  return { type: 'step.frozen', step: id, contract, hash: hashOf(contract), key: deriveKey(state, id), write };
}

type Request = Pick<Contract, 'do' | 'account' | 'input' | 'key'>;

/** The hosts of the write's account, or else of its routes, and the values of the variables that place those routes. */
export function listPlaces(catalog: Catalog, account: string | null, routes: Route[]): string[] {
  const listed = own(catalog.settings.accounts, account ?? '')?.hosts ?? [];
  const hosts =
    listed.length > 0 ? listed.map((host) => host.toLowerCase().replace(/^\w+:\/\//, '')) : listHosts(routes);
  const { destinations } = catalog;
  const names = routes.flatMap((route) => destinations?.of(route) ?? []);
  const values = names.flatMap((name) => destinations?.variables[name] ?? []);
  return [...hosts, ...new Set(values.map(({ shown, hash }) => `${shown} (${hash.slice(0, 6)})`))];
}

/** The caller has put `ANY_KEY` in place of `$key` in `write.input`, so that equal writes get equal hashes. */
function identifyWrite({ created }: JobState, { catalog }: Reader, write: Request, routes: Route[]): WriteIdentity {
  const input = hashOf(write.input);
  const asSent = hashAsSent(routes, write.input);
  const inputAsSent = asSent === input ? undefined : asSent;
  if (!created.session && write.key === undefined) return { input, inputAsSent };
  const phrases = [write.do, ...routes.flatMap(({ does }) => does)].map(phraseKey);
  return {
    input,
    inputAsSent,
    hosts: listPlaces(catalog, write.account, routes),
    phrases: created.session && [...new Set(phrases)],
  };
}

export const shouldRun = (step: Step, scope: Scope): Promise<boolean> =>
  evaluateCondition('if', step.if ?? true, scope);

export async function evaluateItems({ each = [] }: Step, scope: Scope): Promise<Json[]> {
  const items =
    typeof each === 'string'
      ? await evaluateIn(scope, each, undefined, { list: true })
      : await fillTemplate(each, scope);
  if (!Array.isArray(items)) throw new ExpressionError(`each must give a list, and gave ${show(items)}`);
  if (items.length > LIMITS.items) {
    throw new ExpressionError(
      `each gave ${items.length.toLocaleString('en')} items, and the limit is ${LIMITS.items.toLocaleString('en')}`,
    );
  }
  return items;
}

async function evaluateCondition(
  field: string,
  source: string | boolean,
  scope: Scope,
  input?: JsonObject,
): Promise<boolean> {
  const value = typeof source === 'boolean' ? source : await evaluateIn(scope, source, { input });
  if (typeof value !== 'boolean')
    throw new ExpressionError(`${field} must give true or false, and gave ${show(value)}`);
  return value;
}

async function fillTemplate(template: Json, scope: Scope, wanted?: () => Json): Promise<Json> {
  const sources = expressionsIn(template);
  return sources.length === 0 ? fill(template, {}) : fill(template, await scope.vars(sources), wanted?.());
}

/** A shape that names the inputs for which a candidate wants a list. */
function listsWanted(input: JsonObject, routes: Route[]): Json {
  const names = Object.keys(input).map((name) => name.replace(/\?$/, ''));
  const shapes = names.flatMap((name) => {
    const all = routes.map((route) => fieldShape(route.input, name));
    const shape = all.find((one) => isList(one)) ?? all.find((one) => one !== undefined);
    return shape === undefined ? [] : [[`${name}?`, shape] as const];
  });
  return Object.fromEntries(shapes);
}

function checkFileName(state: JobState, id: string, name: Json | undefined): string {
  if (typeof name !== 'string' || !isPlainFileName(name))
    throw new ExpressionError(`${show(name)} is not a plain file name`);
  const earlier = findStep(state, id);
  const isOwn = !earlier?.pendingAfterRewind && earlier?.contract?.files.some((file) => file.name === name);
  if (state.each?.fileNames[recordKey(name)] && !isOwn)
    throw new ExpressionError(`another item already makes the file ${name}`);
  return name;
}

const withKey = (scope: Scope, key: string): Scope => ({
  vars: (sources, more) => scope.vars(sources, { ...more, key }),
});

async function evaluateInput(step: Step, scope: Scope, routes: Route[]): Promise<JsonObject> {
  const input = step.save
    ? await fillTemplate(step.save as JsonObject, scope, () => ({ 'rows?': [['any']] }))
    : await fillTemplate(step.input, scope, () => listsWanted(step.input, routes));
  if (!isObject(input)) throw new ExpressionError(`input must give a map, and gave ${show(input)}`);
  return input;
}

/** A key that lacks a part would be the same for writes that differ, and all but the first would be taken for done. */
async function evaluateOwnKey(source: string, scope: Scope, input: JsonObject): Promise<string> {
  const evaluated = isExpression(source)
    ? await catchExpressionError(() => evaluateIn(scope, source, { input }, { whole: true }))
    : { value: source };
  if ('problem' in evaluated) throw new ExpressionError(`key: ${evaluated.problem}`);
  const key = typeof evaluated.value === 'number' ? String(evaluated.value) : evaluated.value;
  if (typeof key === 'string' && key.trim() !== '' && key.length <= LIMITS.keyLength) return key;
  throw new ExpressionError(`key: a key is text of 1 to 1,000 characters, and this is ${show(evaluated.value)}`);
}

async function evaluateWait(wait: NonNullable<Step['wait']>, scope: Scope): Promise<Contract['wait']> {
  const evaluated = (await fillTemplate(wait as JsonObject, scope)) as JsonObject;
  for (const field of waitTimes) {
    const value = evaluated[field];
    if (value === undefined) continue;
    const time = readWaitTime(field, value);
    const problem = findWaitTimeProblem(field, time);
    if (problem) throw new ExpressionError(`wait.${field}: ${problem}, and it gave ${show(value)}`);
    evaluated[field] = time;
  }
  return evaluated;
}

/** What the step asks for, with `ANY_KEY` for its `$key`, and the routes that could do it. */
async function evaluateRequest(state: JobState, world: Reader, step: Step, id: string): Promise<[Request, Route[]]> {
  const routes = step.do === undefined ? [] : await listRoutes(state, { do: step.do, only: step.only }, world.catalog);
  const scope = createScope(state, world, id);
  const input = await evaluateInput(step, withKey(scope, ANY_KEY), routes);
  const accounts = listAccounts(routes);
  if (step.account === undefined && accounts.length > 1) {
    throw new ExpressionError(`its routes are on the accounts ${accounts.join(' and ')}, and the step names none`);
  }
  const key = step.key === undefined ? undefined : await evaluateOwnKey(step.key, scope, input);
  return [{ do: step.do ?? 'save file', account: step.account ?? accounts[0] ?? null, input, key }, routes];
}

/** Names the first part in which the request differs from the one that the write was frozen with. */
function findDifference(request: Request, { contract, write }: FrozenStep): string | undefined {
  if (phraseKey(request.do) !== phraseKey(contract.do)) return 'its `do`';
  if (request.account !== contract.account) return 'its account';
  if (request.key !== contract.key) return 'its `key`';
  return hashOf(request.input) === write?.input ? undefined : `its input, which was ${show(contract.input)}`;
}

/** What an edited step would change of a write that is frozen, if anything. */
export async function findWriteChange(state: JobState, world: Reader, step: Step, write: FrozenStep) {
  if (step.effect !== 'write') return 'its `effect`';
  if (!(await shouldRun(step, createScope(state, world, write.id)))) return 'its `if`, so that it would be skipped';
  return findDifference((await evaluateRequest(state, world, step, write.id))[0], write);
}

/** A write keeps its `$key` for as long as it is the same write. */
function chooseKey(state: JobState, id: string, request: Request, write: WriteIdentity | undefined): string {
  if (write?.generation !== undefined) return deriveKeyFromOwnKey(request, write.generation);
  const earlier = findStep(state, id);
  if (!write || earlier?.key === undefined) return deriveKey(state, id);
  return earlier.contract && findDifference(request, earlier as FrozenStep) === undefined
    ? earlier.key
    : deriveUnusedKey(state, id);
}

/** Throws `ExpressionError` if the step cannot be evaluated. */
export async function freezeStep(state: JobState, world: World, step: Step, id: string): Promise<Frozen> {
  const [request, routes] = await evaluateRequest(state, world, step, id);
  const write = step.effect === 'write' ? identifyWrite(state, world, request, routes) : undefined;
  if (write && request.key !== undefined) write.generation = nextGeneration(await readOwnKey(world.entries, request));
  const key = chooseKey(state, id, request, write);
  const scope = withKey(createScope(state, world, id), key);
  const readsKey = membersRead(expressionsIn((step.save as JsonObject | undefined) ?? step.input), 'key') !== undefined;
  const input = readsKey ? await evaluateInput(step, scope, routes) : request.input;
  const evaluate = (over: Scope) => evaluateInput(step, over, routes);
  const callbacks = await findCallbacks(state, { id, step, input, scope, evaluate });

  const files: FileSpec[] = [];
  for (const { name, checks } of step.files)
    files.push({ name: checkFileName(state, id, await fillTemplate(name, scope)), checks });
  if (step.save && !files.some(({ name }) => name === input.name))
    files.push({ name: checkFileName(state, id, input.name), checks: [] });
  // A session counts a model's writes itself, across its jobs.
  const { byModel, session } = state.created;
  const isUnallowed = byModel === true && !session && write !== undefined && isPastAllowance(state, request.do, id);
  const condition = step.approve === APPROVE_BATCH || step.approve;
  const approve = (await evaluateCondition('approve', condition, scope, input)) || isUnallowed;
  const contract = contractFrom(step, {
    input,
    account: request.account ?? undefined,
    files,
    approve,
    key: request.key,
    wait: step.wait && (await evaluateWait(step.wait, scope)),
  });
  if (callbacks) contract.callbacks = callbacks;
  const undoProblem = await findUndoProblem(state, world, step);
  if (undoProblem) throw new ExpressionError(`nothing was sent, because its undo could not run: ${undoProblem}`);
  const setAside = await quoteUndo(state, world.catalog, step);
  return { type: 'step.frozen', step: id, contract, hash: hashOf(contract), key, write, ...(setAside && { setAside }) };
}

/** What is evaluated for a step. `account` is that of its routes, for a step that names none. */
type Evaluated = Pick<Contract, 'input' | 'files' | 'approve' | 'key' | 'wait'> & { account: string | undefined };

export function contractFrom(step: Step, { input, account, files, approve, key, wait }: Evaluated): Contract {
  return {
    do: step.do ?? (wait ? 'wait' : 'save file'),
    account: step.account ?? account ?? null,
    accountImplied: step.account === undefined || step.save !== undefined || undefined,
    effect: step.effect,
    input,
    output: step.output,
    checks: step.checks,
    files,
    maxUsd: step.maxUsd,
    maxAgeSeconds: step.maxAgeSeconds,
    maxRisk: step.maxRisk,
    attempts: step.attempts,
    prefer: step.prefer,
    only: step.only,
    approve,
    onFailedWrite: step.onFailedWrite,
    confirm: step.confirm,
    until: step.until,
    key,
    save: step.save && true,
    wait,
  };
}
