// Makes a contract from a request of the planner's, unless the job does not allow it or has already made that write.

import type { JsonObject } from '../../base/json.js';
import { isPlainFileName } from '../../language/fields.js';
import { type FileSpec, stepSchema } from '../../language/job.js';
import { phraseKey } from '../../language/phrase.js';
import type { Route } from '../../language/route.js';
import { serves } from '../../language/route-fields.js';
import { shapeProblem } from '../../language/shape/shape.js';
import type { Contract } from '../ledger/contract.js';
import type { Proposal } from '../ledger/events.js';
import { isWriteDone } from '../ledger/results.js';
import { type FrozenStep, isFrozen, type JobState } from '../ledger/state.js';
import { listAccounts, listRoutes, mayUse } from '../routing/accounts.js';
import { hashAsSent } from '../routing/route-input.js';
import { isAllowed, isPastAllowance } from '../steps/allowance.js';
import { contractFrom } from '../steps/freeze.js';
import { jobFiles } from '../steps/judge.js';
import { catchExpressionError, createScope } from '../steps/scope.js';
import type { World } from '../world.js';
import { findAllowedRoute, invalid, proposeSandbox, refuseAccount, refused } from './allow.js';
import { buildOutput } from './output.js';
import type { CallRefusal, Request, RequestArguments } from './port.js';

export type StepRequest = Extract<Request, { name: 'run_step' | 'browse' | 'desktop' | 'save_file' }>;
type WantedStep = RequestArguments['run_step'];
type Plan = { contract: Contract; proposal?: Proposal } | { done: FrozenStep } | CallRefusal;

export async function planStep(state: JobState, world: World, { name, args }: StepRequest): Promise<Plan> {
  if (name === 'save_file') return planSave(state, args);
  return name === 'run_step' ? planCatalogStep(state, world, args) : planSandbox(state, world, args);
}

/** The files that the job must make, or undefined if their names cannot be evaluated. */
export async function askedFiles(state: JobState, world: World): Promise<FileSpec[] | undefined> {
  const files = await catchExpressionError(() => jobFiles(state, createScope(state, world)));
  return 'value' in files ? files.value : undefined;
}

/** A route's id stands for one of its phrases on that route alone: the phrase that `allow.writes` names, if any. */
async function resolveId(state: JobState, world: World, wanted: WantedStep): Promise<WantedStep> {
  const isPhrase = (await world.catalog.candidates(wanted.do, wanted.only)).length > 0;
  const route = isPhrase ? undefined : await findAllowedRoute(state, world, wanted.do);
  if (!route) return wanted;
  const allowed = route.does.find((phrase) => isAllowed(state.created.job.allow.writes, phrase, 0));
  return { ...wanted, do: allowed ?? route.does[0] ?? route.id, only: [route.id] };
}

async function planCatalogStep(state: JobState, world: World, asked: WantedStep): Promise<Plan> {
  const wanted = await resolveId(state, world, asked);
  const objection = await checkTerms(state, wanted);
  if (objection) return objection;
  const routes = await listRoutes(state, wanted, world.catalog);
  if (routes.length === 0) {
    const [other] = await world.catalog.candidates(wanted.do, wanted.only);
    if (other && !mayUse(state, other.account))
      return refused(`"${wanted.do}" needs an account that is not in the job's allow.accounts.`);
    return refused(
      `no route${wanted.only ? ' in `only`' : ''} does "${wanted.do}". Use a route's id, or one of its \`does\`, as search_routes shows them.`,
    );
  }
  const accounts = listAccounts(routes);
  if (wanted.account === undefined && accounts.length > 1)
    return invalid(`say which account: ${accounts.join(' or ')}.`);
  const isWrite = wanted.effect === 'write';
  // A repeat that leaves `effect` out is still that write, if no route could make a read of it.
  const mayRepeat = isWrite || !routes.some((route) => serves(route, 'read'));
  const done = mayRepeat && findSameWrite(state, wanted, routes);
  if (done) return { done };
  // Rule: a write of the planner's past `allow.writes` waits for a person.
  const needsApproval = isWrite && isPastAllowance(state, wanted.do);
  return { contract: await makeContract(state, world, wanted, accounts[0], needsApproval) };
}

async function planSandbox(state: JobState, world: World, args: RequestArguments['browse' | 'desktop']): Promise<Plan> {
  const { instruction, url } = args;
  const wanted: WantedStep =
    url === undefined
      ? { ...args, do: 'desktop', input: { instruction } }
      : { ...args, do: 'browse', input: { instruction, url } };
  const proposal = proposeSandbox(state, args);
  if ('status' in proposal) return proposal;
  const objection = await checkTerms(state, wanted);
  if (objection) return objection;
  const isWrite = wanted.effect === 'write';
  const done = isWrite && findSameWrite(state, wanted, []);
  if (done) return { done };
  const contract = await makeContract(state, world, wanted, undefined, isWrite);
  // A sub-agent that failed gets a new instruction from the planner, not the same one again.
  return { contract: { ...contract, attempts: 1 }, proposal };
}

function planSave(state: JobState, { name, content: written }: RequestArguments['save_file']): Plan {
  if (!isPlainFileName(name)) return invalid(`${JSON.stringify(name)} is not a plain file name.`);
  const built = buildOutput(state, written);
  if ('problem' in built) return invalid(`${built.problem}.`);
  const content = built.output;
  const isSheet = /\.(ods|xlsx|csv)$/i.test(name);
  // Text is saved byte for byte, and only rows can be kept from becoming formulas.
  if (isSheet && typeof content === 'string') return invalid(`give the content of ${name} as a list of rows.`);
  let input: JsonObject = { name, json: content };
  if (typeof content === 'string') input = { name, text: content };
  else if (isSheet) input = { name, rows: content };
  const step = stepSchema.parse({ id: 'call', save: { name } });
  return { contract: contractFrom(step, { input, account: undefined, files: [{ name, checks: [] }], approve: false }) };
}

async function checkTerms(
  state: JobState,
  { account, output, files = [] }: WantedStep,
): Promise<CallRefusal | undefined> {
  const refusal = refuseAccount(state, account);
  if (refusal) return refusal;
  const problem = output === undefined ? undefined : await shapeProblem(output);
  if (problem !== undefined) return invalid(`output is not a shape: ${problem}`);
  const name = files.find((one) => !isPlainFileName(one));
  return name === undefined ? undefined : invalid(`${JSON.stringify(name)} is not a plain file name.`);
}

/** A write in other words is the same write, if its routes can also be asked for by the words of the first. */
// Rule: a write that the planner asks for again, in any words, is not made again.
function findSameWrite(state: JobState, wanted: WantedStep, routes: Route[]): FrozenStep | undefined {
  const phrases = new Set([wanted.do, ...routes.flatMap(({ does }) => does)].map(phraseKey));
  const account = wanted.account ?? listAccounts(routes)[0] ?? null;
  const input = hashAsSent(routes, wanted.input);
  return state.steps
    .filter(isFrozen)
    .find(
      (step) =>
        isWriteDone(step) &&
        step.contract.account === account &&
        phrases.has(phraseKey(step.contract.do)) &&
        hashAsSent(routes, step.contract.input) === input,
    );
}

async function makeContract(
  state: JobState,
  world: World,
  { do: phrase, input, account, effect, only, output, files: names }: WantedStep,
  impliedAccount: string | undefined,
  approve = false,
): Promise<Contract> {
  const step = stepSchema.parse({ id: 'call', do: phrase, account, effect, only, output });
  // A file that the job asks for gets the job's checks now, so that a wrong one fails the attempt that made it.
  const asked = await askedFiles(state, world);
  const readsOnlyFile = (check: string): boolean => !/\$(output|writes|files)\b/.test(check);
  const files = [...new Set(names)].map((name) => ({
    name,
    checks: asked?.find((file) => file.name === name)?.checks.filter(readsOnlyFile) ?? [],
  }));
  return contractFrom(step, { input, account: impliedAccount, files, approve });
}
