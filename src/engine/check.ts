// `byway check`: lists each step's routes with their gates and quotes, and runs nothing.

import { isObject, type Json, type JsonObject, mapValues, own } from '../base/json.js';
import { toUsd } from '../base/money.js';
import { resolveBudget } from '../core/admission.js';
import { confirmContract } from '../core/ledger/contract.js';
import type { Gate } from '../core/ledger/events.js';
import { apply, begin } from '../core/ledger/fold.js';
import { getStep, type JobState } from '../core/ledger/state.js';
import { deriveKey } from '../core/ledger/step-keys.js';
import { findUndoneWrite } from '../core/ledger/undone.js';
import { listAccounts, listRoutes } from '../core/routing/accounts.js';
import { listCandidates, type RoutingSubject } from '../core/routing/candidates.js';
import { findObjections } from '../core/routing/gates.js';
import { mapInput } from '../core/routing/route-input.js';
import { contractFrom, freezeContract } from '../core/steps/freeze.js';
import { catchExpressionError } from '../core/steps/scope.js';
import type { Catalog } from '../language/catalog.js';
import { listInputsRead, readsOf } from '../language/expression/evaluate.js';
import type { Job, Step } from '../language/job.js';
import { type Route, tierOf } from '../language/route.js';
import type { Tier } from '../language/route-fields.js';
import { fieldNames } from '../language/shape/shape.js';
import { expressionsIn, fill } from '../language/template.js';
import { isUndoId, withUndoSteps } from '../language/undo.js';
import { type BatchCheck, checkBatch } from './check-batch.js';
import { EntryTransaction } from './entries.js';
import { foreseeRefusal, isSaidToBeNew } from './file-runs.js';
import { admitInputs } from './inputs.js';
import type { Ports } from './ports.js';
import type { Submission } from './service.js';
import { createWorld } from './world.js';

export interface RouteCheck {
  route: Route;
  tier: Tier;
  quoteUsd: number | null;
  /** Its id as a learned route. */
  learned?: string;
  /** The first gate that it fails. Each route after the first that passes is judged as a replacement for that one. */
  rejected?: { gate: Gate; reason: string; approvable: boolean };
  /** Gates that depend on a value which only the run will have. */
  undecided: Gate[];
}

export interface StepCheck {
  id: string;
  do: string;
  account: string | null;
  effect: 'read' | 'write';
  /** The inputs that only the run will have. */
  unknownInputs: string[];
  routes: RouteCheck[];
  confirm?: StepCheck;
  batch?: BatchCheck;
}

/** Stands for a value that comes from an earlier step, an item, or a param that must be given. */
const UNKNOWN = '(known when it runs)';

async function previewInput(
  state: JobState,
  step: Step,
  template: JsonObject,
  more: JsonObject,
): Promise<[JsonObject, string[]]> {
  const vars: JsonObject = { params: state.created.params, key: deriveKey(state, step.id), ...more };
  const isKnown = (source: string): boolean =>
    [...readsOf(source).variables].every(([name, { members }]) => {
      const value = own(vars, name);
      if (!['params', 'key', 'input', 'output', 'steps', 'status', 'item', 'files', 'response'].includes(name))
        return true;
      return (
        value !== undefined &&
        [...members].every((member) => !isObject(value) || (value[member] !== null && value[member] !== UNKNOWN))
      );
    });
  const entries: [string, Json][] = [];
  const unknown: string[] = [];
  for (const [name, value] of Object.entries(template)) {
    const filled = expressionsIn(value).every(isKnown)
      ? await catchExpressionError(() => fill(Object.fromEntries([[name, value]]), vars))
      : undefined;
    if (filled && 'value' in filled && isObject(filled.value)) entries.push(...Object.entries(filled.value));
    else {
      const field = name.replace(/\?$/, '');
      unknown.push(field);
      entries.push([field, UNKNOWN]);
    }
  }
  return [Object.fromEntries(entries), unknown];
}

async function checkRoutes(subject: RoutingSubject, unknownInputs: string[]): Promise<StepCheck> {
  const { step, contract } = subject;
  const hasUnknowns = unknownInputs.length > 0;
  const routes: RouteCheck[] = [];
  for (const found of await listCandidates(subject)) {
    const { route, mapped } = found;
    const undecided: Gate[] = [];
    let candidate = found;
    if (hasUnknowns && 'problem' in mapped && !(await dropsAnInput(route, contract.input))) {
      undecided.push('input');
      candidate = { ...candidate, mapped: { input: {} } };
    }
    const priceReadsInput = String(route.priceUsd).includes('$input');
    if (hasUnknowns && found.quote === null && priceReadsInput) {
      undecided.push('ceiling', 'price');
      candidate = { ...candidate, quote: 0 };
    }
    const replaces = routes.find(({ rejected }) => !rejected)?.route.id;
    const objections = await findObjections({ ...subject, candidate, replaces });
    const rejected = objections[0] && {
      ...objections[0],
      approvable: objections.every(({ approvable }) => approvable),
    };
    routes.push({
      route,
      tier: tierOf(route),
      quoteUsd: found.quote === null ? null : toUsd(found.quote),
      learned: found.learned,
      rejected,
      undecided,
    });
  }
  return { id: step.id, do: contract.do, account: contract.account, effect: contract.effect, unknownInputs, routes };
}

/** The route, taking its inputs by name whatever their values are. No `map` is evaluated over a value that `isUnknown`. */
export function acceptAnyValues(route: Route, isUnknown: (name: string) => boolean): Route {
  const names = fieldNames(route.input);
  const map = mapValues(route.map, (source) => {
    const members = listInputsRead(source);
    return members.some(isUnknown) ? `[${members.map((name) => `$input.\`${name}\``)}]` : source;
  });
  return { ...route, input: names && Object.fromEntries(names.map((name) => [`${name}?`, 'any'])), map };
}

/** Whether the route refuses the inputs by their names alone, whatever their values turn out to be. */
async function dropsAnInput(route: Route, input: JsonObject): Promise<boolean> {
  const lenient = acceptAnyValues(route, (name) => input[name] === UNKNOWN);
  return 'problem' in (await mapInput(lenient, input));
}

export async function checkJob(
  ports: Ports,
  job: Job,
  catalog: Catalog,
  given: JsonObject = {},
  submission: Omit<Submission, 'job'> = {},
): Promise<StepCheck[]> {
  const now = ports.clock.now();
  const params = { ...job.params, ...given };
  const { files: inputs, reader } = await admitInputs(ports, catalog, { job, given: submission.inputs, mayLack: true });
  const { named, file } = submission;
  const checksRepeats = (!!inputs?.length && !isSaidToBeNew({ ...submission, job })) || undefined;
  const budget = resolveBudget(job);
  const state = begin({ type: 'job.created', at: now, id: 'check', job, params, inputs, budget, named, checksRepeats });
  const world = { ...createWorld(ports, 'check', catalog), ...reader, now };
  const checks: StepCheck[] = [];
  for (const step of withUndoSteps(job.steps)) {
    if (step.do === undefined) continue;
    const [input, unknown] = await previewInput(state, step, step.input, {});
    const accounts = listAccounts(await listRoutes(state, { do: step.do, only: step.only }, catalog));
    const ofWrite = findUndoneWrite(state, step.id)?.contract?.account;
    const account = accounts.find((name) => name === ofWrite) ?? accounts[0];
    const contract = contractFrom(step, { input, account, files: step.files, approve: false });
    apply(state, { ...(await freezeContract(state, world, step.id, contract)), at: now });
    const subject = { state, world, step: getStep(state, step.id) };
    const check = await checkRoutes({ ...subject, contract, confirms: false }, unknown);
    if (step.confirm) {
      const [readInput, readUnknown] = await previewInput(state, step, step.confirm.input, { input });
      const read = confirmContract(contract, step.confirm, readInput);
      check.confirm = await checkRoutes({ ...subject, contract: read, confirms: true }, readUnknown);
    }
    if (!isUndoId(step.id)) check.batch = await checkBatch(state, world, step);
    checks.push(check);
  }
  const refusal = await foreseeRefusal(ports, new EntryTransaction(ports), state.created, file?.path);
  const write = refusal && checks.find(({ effect }) => effect === 'write');
  if (write) write.batch = { ...write.batch, problems: [refusal] };
  return checks;
}
