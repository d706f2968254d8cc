// Tests a result against its frozen contract.

import { isObject, type Json, type JsonObject } from '../../base/json.js';
import type { Vars } from '../../language/expression/evaluate.js';
import type { Confirm, FileSpec } from '../../language/job.js';
import { conform } from '../../language/shape/shape.js';
import { expressionsIn, fill } from '../../language/template.js';
import type { Blob, Contract } from '../ledger/contract.js';
import type { Finding } from '../ledger/events.js';
import type { JobState } from '../ledger/state.js';
import type { FileReader, Judgement, Scope } from '../world.js';
import { loadOutput } from './outputs.js';
import { catchExpressionError, createScope, evaluateIn, failedChecks, membersRead, show } from './scope.js';

/** Tests the shape first, then `until`, then the checks, which see only what the shape kept. */
export async function judgeOutput(contract: Contract, result: Json, scope: Scope): Promise<Judgement> {
  if (scope.judgeStored)
    return scope.judgeStored(result, contract.output, (output, view) => judgeOutput(contract, output, view.scope()));
  const shaped = await conform(contract.output, result);
  // Rule: a result must pass its step's contract.
  if ('problem' in shaped) return { problems: [`the result does not fit output: ${shaped.problem}`] };
  const vars = { input: contract.input, output: shaped.value };
  if (contract.until) {
    const { check } = contract.until;
    const holds = await catchExpressionError(() => evaluateIn(scope, check, vars));
    if ('problem' in holds) return { problems: [`until.check could not be evaluated: ${holds.problem}`] };
    if (holds.value !== true) return { output: null, pending: true };
  }
  const problems = await failedChecks(contract.checks, scope, vars);
  // Rule: a result must pass its step's contract.
  if (problems.length > 0) return { problems };
  return { output: shaped.value };
}

function describeContent({ rows, text }: JsonObject): string {
  if (rows) return ` (its rows are ${show(rows, 400)})`;
  return text === undefined ? '' : ` (its text is ${show(text, 400)})`;
}

/** Opens each file and runs its checks. */
export async function judgeFiles(
  specs: FileSpec[],
  artifacts: Blob[],
  reader: FileReader,
  scope: Scope,
  more: Vars,
): Promise<string[]> {
  const problems: string[] = [];
  for (const { name, checks } of specs) {
    const artifact = artifacts.find((one) => one.name === name);
    const withBase64 = membersRead(checks, 'base64') !== undefined;
    const read = artifact
      ? await reader.readFile({ ...artifact, withBase64 })
      : { problem: `the file ${name} was not made` };
    if ('problem' in read) problems.push(read.problem);
    else if (
      read.unread &&
      ['rows', 'json', 'text', 'base64'].some((part) => membersRead(checks, part) && !(part in read.content))
    )
      problems.push(read.unread);
    else {
      const failed = await failedChecks(checks, scope, { ...more, ...read.content });
      if (failed.length > 0) problems.push(`${name}: ${failed.join('; ')}${describeContent(read.content)}`);
    }
  }
  return problems;
}

/** The job's own `files`, with their names evaluated. */
export async function jobFiles(state: JobState, scope: Scope): Promise<FileSpec[]> {
  const specs: FileSpec[] = [];
  for (const { name, checks } of state.created.job.files) {
    const value = await fill(name, await scope.vars(expressionsIn(name)));
    specs.push({ name: typeof value === 'string' ? value : show(value), checks });
  }
  return specs;
}

/** Tests the job's own `output`, `checks` and `files`. */
export async function judgeJob(state: JobState, reader: FileReader, output: Json): Promise<Judgement> {
  const { job } = state.created;
  if (job.output === undefined && job.checks.length === 0 && job.files.length === 0) return { output };
  const checks = [...job.checks, ...job.files.flatMap((file) => file.checks)];
  const isRead = job.output !== undefined || membersRead(checks, 'output') !== undefined;
  const loaded = isRead ? await catchExpressionError(() => loadOutput(state, reader, output)) : { value: output };
  if ('problem' in loaded) return { problems: [`the output could not be tested: ${loaded.problem}`] };
  const result = loaded.value;
  const scope = createScope(state, reader);
  if (!scope.judgeStored) return testJob(state, result, scope, reader);
  return scope.judgeStored(result, job.output, (output, view) => testJob(state, output, view.scope(), view));
}

async function testJob(state: JobState, result: Json, scope: Scope, reader: FileReader): Promise<Judgement> {
  const { job } = state.created;
  const shaped = await conform(job.output, result);
  const specs = await catchExpressionError(() => jobFiles(state, scope));
  const vars = { output: 'value' in shaped ? shaped.value : undefined };
  const problems = [
    ...('problem' in shaped
      ? [`the output does not fit: ${shaped.problem}`]
      : await failedChecks(job.checks, scope, vars)),
    ...('problem' in specs ? [specs.problem] : await judgeFiles(specs.value, state.artifacts, reader, scope, vars)),
  ];
  return problems.length > 0 ? { problems } : { output: vars.output ?? null };
}

/** What a `confirm` read shows of the write, or why it is a failed read. A wrong "absent" could cost a duplicate. */
export async function judgeConfirmation(
  write: Contract,
  confirm: Confirm,
  read: { result: Json; response: Json | undefined; partial?: string },
  scope: Scope,
): Promise<Finding | { problems: string[] }> {
  const { result, response } = read;
  const hasShape = confirm.output !== undefined && confirm.output !== 'any';
  const shaped = hasShape ? await conform(confirm.output, result) : { value: result };
  if ('problem' in shaped) return { problems: [`the result does not fit confirm.output: ${shaped.problem}`] };

  const vars = { input: write.input, output: result, response };
  const find = (options: { strict?: true; sameTypes?: true }) =>
    catchExpressionError(() => evaluateIn(scope, confirm.found, vars, { list: true, ...options }));
  const found = await find({});
  if ('problem' in found) return { problems: [`found could not be evaluated: ${found.problem}`] };
  const records = found.value === undefined ? [] : [found.value].flat();
  if (!records.every(isObject))
    return { problems: [`found must give records or nothing, and gave ${show(found.value)}`] };

  const [only] = records;
  if (records.length > 1)
    return {
      result: 'unclear',
      reason: `${records.length} records were found: ${show(records, 600)}`,
      matched: records.length,
    };
  if (only) {
    const judged = await judgeOutput(write, only, scope);
    if ('output' in judged) return { result: 'found', output: judged.output };
    return {
      result: 'unclear',
      reason: `${show(only, 600)} was found, but ${judged.problems.join('; ')}`,
      matched: 1,
    };
  }
  // Rule: only a whole reply proves that a write is absent.
  if (read.partial !== undefined) return { result: 'absent', doubt: read.partial };
  if (hasShape) {
    const typed = await find({ sameTypes: true });
    return 'problem' in typed ? { result: 'absent', doubt: typed.problem } : { result: 'absent' };
  }
  // Rule: a reply that is not the list that was expected proves no absence.
  if (!Array.isArray(result))
    return { problems: [`the result is no list, and confirm has no output shape: ${show(result)}`] };
  const strictly = await find({ strict: true });
  // Rule: a reply that is not the list that was expected proves no absence.
  if ('problem' in strictly) return { result: 'absent', doubt: strictly.problem };
  return { result: 'absent' };
}
