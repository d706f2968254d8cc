// What a job must have before it is stored: its params, its key, and no more than the policy allows.

import { BywayError } from '../base/errors.js';
import { hostAllowed } from '../base/hosts.js';
import { canonical, hashOf, type Json, type JsonObject, own } from '../base/json.js';
import { LIMITS } from '../base/limits.js';
import type { Catalog, Policy } from '../language/catalog.js';
import { evaluate, expressionError, isExpression } from '../language/expression/evaluate.js';
import { type Allow, type Budget, DEFAULT_BUDGET, type Job } from '../language/job.js';
import { phraseKey } from '../language/phrase.js';
import { withUndoSteps } from '../language/undo.js';
import { catchExpressionError, show } from './steps/scope.js';

/** The job's default params with the given ones on top. Throws for an unknown param or a missing value. */
export function resolveParams(job: Job, given: JsonObject = {}): JsonObject {
  const known = Object.keys(job.params);
  const unknown = Object.keys(given).find((name) => !known.includes(name));
  if (unknown !== undefined) {
    const takes = known.length === 0 ? 'takes none' : `takes ${known.join(', ')}`;
    throw new BywayError('bad_input', `the job has no param "${unknown}"; it ${takes}`);
  }
  const params = { ...job.params, ...given };
  const missing = known.filter((name) => params[name] === null && job.params[name] === null);
  if (missing.length > 0)
    throw new BywayError('bad_input', `the job needs a value for the param ${missing.join(', ')}`);
  return params;
}

/** The params that a job was given, as far as they differ from its defaults. */
export function explicitParams({ job, params }: { job: Job; params: JsonObject }): JsonObject {
  const isDefault = (name: string): boolean => canonical([params[name]]) === canonical([own(job.params, name)]);
  return Object.fromEntries(Object.entries(params).filter(([name]) => !isDefault(name)));
}

/** A key that lacks a part would be the same for jobs that differ. */
async function evaluateWholeKey(source: string, params: JsonObject): Promise<Json> {
  const key = await evaluate(source, { params }, { whole: true });
  if (key === undefined) throw expressionError(source, 'it gives nothing');
  return key;
}

/** A job's own `key` wins over the caller's. */
export async function evaluateJobKey(
  job: Job,
  params: JsonObject,
  given: string | undefined,
): Promise<string | undefined> {
  const { key: source } = job;
  const key =
    source !== undefined && isExpression(source)
      ? await catchExpressionError(() => evaluateWholeKey(source, params))
      : { value: source ?? given };
  if ('problem' in key) throw new BywayError('bad_input', `the job's key could not be evaluated: ${key.problem}`);
  if (key.value === undefined) return undefined;
  const text = typeof key.value === 'number' ? String(key.value) : key.value;
  if (typeof text === 'string' && text !== '' && text.length <= LIMITS.keyLength) return text;
  throw new BywayError('bad_input', `a key is text of 1 to 1,000 characters, and this is ${show(key.value)}`);
}

/** A keyed job's id follows from its key, so the store's first append is all it takes to make one key one job. */
export function deriveJobId(key: string, named: string | undefined): string {
  return hashOf(['job', named ?? null, key]).slice(0, 20);
}

const budgetNames = Object.keys(DEFAULT_BUDGET) as (keyof Budget)[];

/** Where the policy states no ceiling, a job that it binds gets the default one, and the owner's own job has none. */
export function refuseBudgetPast(asked: Partial<Budget>, policy: Policy, isBound: boolean): void {
  for (const name of budgetNames) {
    const cap = policy.budget[name] ?? (isBound ? DEFAULT_BUDGET[name] : Number.POSITIVE_INFINITY);
    const amount = asked[name] ?? 0;
    if (amount > cap) throw forbidden(`budget.${name} is ${amount}, and the policy allows ${cap}`);
  }
}

export function resolveBudget(job: Job, policy?: Policy): Budget {
  if (policy) refuseBudgetPast(job.budget, policy, true);
  const budget: Budget = { ...DEFAULT_BUDGET };
  for (const name of budgetNames) {
    budget[name] = job.budget[name] ?? Math.min(DEFAULT_BUDGET[name], policy?.budget[name] ?? DEFAULT_BUDGET[name]);
  }
  return budget;
}

function forbidden(reason: string): BywayError {
  return new BywayError('forbidden', `the job asks for more than the catalog's policy allows: ${reason}`);
}

/** Whether every host that `entry` lets in is let in by `hosts` too. */
function covers(hosts: string[], entry: string): boolean {
  if (hosts.some((host) => host.toLowerCase() === entry.toLowerCase())) return true;
  if (entry.includes('://')) return false;
  const url = `https://${entry.replace(/^\*\./, 'any-name.')}/`;
  const candidates = entry.startsWith('*.') ? hosts.filter((host) => host.startsWith('*.')) : hosts;
  const matching = /:\d+$/.test(entry) ? candidates : candidates.filter((host) => !/:\d+$/.test(host));
  return hostAllowed(url, matching);
}

function findAllowProblem(asked: Allow, cap: Allow): string | undefined {
  const account = asked.accounts.find((name) => !cap.accounts.includes(name));
  if (account !== undefined) return `allow.accounts has ${account}`;
  const host = asked.hosts.find((entry) => !covers(cap.hosts, entry));
  if (host !== undefined) return `allow.hosts has ${host}`;
  if (asked.desktop && !cap.desktop) return 'allow.desktop is true';
  const caps = Object.fromEntries(Object.entries(cap.writes).map(([phrase, count]) => [phraseKey(phrase), count]));
  const write = Object.entries(asked.writes).find(([phrase, count]) => count > (own(caps, phraseKey(phrase)) ?? 0));
  return write && `allow.writes has ${write[1]} of "${write[0]}"`;
}

/** Refuses a job, sent whole, that asks for more than the catalog's `policy`. */
export async function enforcePolicy(job: Job, catalog: Catalog, byModel: boolean): Promise<void> {
  const { policy } = catalog.settings;
  if (policy.namedOnly) throw forbidden('only named jobs may be started (namedOnly)');
  const problem = findAllowProblem(job.allow, policy.allow);
  if (problem !== undefined) throw forbidden(problem);

  const isOutside = (account: string | undefined): boolean =>
    account !== undefined &&
    (policy.accounts?.includes(account) === false || (byModel && !policy.allow.accounts.includes(account)));
  const listed = job.allow.accounts.find(isOutside);
  if (listed !== undefined) throw forbidden(`allow.accounts has ${listed}`);
  for (const step of withUndoSteps(job.steps)) {
    const routes = step.do === undefined ? [] : await catalog.candidates(step.do, step.only);
    const implied = routes.every((route) => isOutside(route.account)) ? routes[0]?.account : undefined;
    const account = step.account ?? implied;
    if (isOutside(account)) throw forbidden(`step ${step.id} is on the account ${account}`);
  }
}
