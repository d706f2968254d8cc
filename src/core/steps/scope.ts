// The variables that a job's expressions see.

import { clip, type Json, type JsonObject, listOf } from '../../base/json.js';
import { ExpressionError, evaluate, readsOf, type Vars } from '../../language/expression/evaluate.js';
import type { Blob } from '../ledger/contract.js';
import { listInputs } from '../ledger/input-files.js';
import { collectResults, getOutput, isWriteDone } from '../ledger/results.js';
import { type FrozenStep, isFrozen, type JobState, recordKey, splitId } from '../ledger/state.js';
import { deriveKey } from '../ledger/step-keys.js';
import { findUndoneWrite } from '../ledger/undone.js';
import type { FileReader, Scope } from '../world.js';
import { readFiles } from './file-values.js';
import { loadOutput, loadStepOutput } from './outputs.js';

/** The scope of a step, or with no `id` of the job itself. It refuses an expression that redaction would mislead. */
export function createScope(state: JobState, world: FileReader, id?: string): Scope {
  return world.guard?.(state, id) ?? createStoredScope(state, world, id);
}

/** The values as the ledger has them. `made` are files that are not published yet. */
export function createStoredScope(state: JobState, world: FileReader, id?: string, made: Blob[] = []): Scope {
  const write = findUndoneWrite(state, id);
  const { name, index } = splitId(write?.id ?? id ?? '');
  const items = write ? state.lists[recordKey(name)] : state.each?.items;
  const item = index === undefined ? undefined : items?.[index];
  const ofWrite = write && { input: write.contract?.input, output: getOutput(write) };
  return {
    async vars(sources, more) {
      const vars: Vars = { params: state.created.params, item, ...ofWrite, ...more };
      const named = (variable: string): Set<string> | 'all' | undefined => membersRead(sources, variable);
      if (id !== undefined && named('key')) vars.key ??= deriveKey(state, id);
      for (const name of ['output', 'response'] as const) {
        const value = vars[name];
        if (value && state.storedBytes && named(name)) vars[name] = await loadOutput(state, world, value);
      }
      if (named('writes')) vars.writes = await listAppliedWrites(state, world);
      const results = () => (write?.pendingAfterRewind ? collectResults(state) : state);
      const [steps, status] = [named('steps'), named('status')];
      if (steps) {
        const outputs = pickByStep(results().outputs, steps);
        for (const [name, output] of Object.entries(outputs))
          outputs[name] = await loadStepOutput(state, world, output);
        vars.steps = outputs;
      }
      if (status) vars.status = pickByStep(results().statuses, status);
      const files = named('files');
      if (files) {
        const all = [...listInputs(state.created), ...state.artifacts, ...made];
        vars.files = await readFiles(world, files === 'all' ? all : all.filter(({ name }) => files.has(name)), sources);
      }
      return vars;
    },
  };
}

/** Which members of `$variable` the expressions read. Undefined if none of them reads it. */
export function membersRead(sources: readonly string[], variable: string): Set<string> | 'all' | undefined {
  const uses = sources.map((source) => readsOf(source).variables.get(variable)).filter((use) => use !== undefined);
  if (uses.length === 0) return undefined;
  return uses.some(({ whole }) => whole) ? 'all' : new Set(uses.flatMap(({ members }) => [...members]));
}

function pickByStep(values: Record<string, Json>, names: Set<string> | 'all'): JsonObject {
  const ids = names === 'all' ? Object.keys(values).map((key) => key.slice(1)) : [...names];
  return Object.fromEntries(
    ids.filter((id) => recordKey(id) in values).map((id) => [id, values[recordKey(id)] ?? null]),
  );
}

export function appliedSteps({ steps }: JobState): FrozenStep[] {
  return steps.filter(isFrozen).filter(isWriteDone);
}

async function listAppliedWrites(state: JobState, reader: FileReader): Promise<Json> {
  const steps = appliedSteps(state);
  const outputs = listOf(
    await loadOutput(
      state,
      reader,
      steps.map(({ output }) => output),
    ),
  );
  return steps.map(({ contract }, index) => ({
    do: contract.do,
    input: contract.input,
    output: outputs[index] ?? null,
  }));
}

/** Evaluates one expression over the scope's variables and `more`. */
export async function evaluateIn(scope: Scope, source: string, more?: Vars, options?: Parameters<typeof evaluate>[2]) {
  return evaluate(source, await scope.vars([source], more), options);
}

/** Runs `work`, and gives the message of an expression that fails in it as a value. */
export async function catchExpressionError<T>(work: () => Promise<T>): Promise<{ value: T } | { problem: string }> {
  try {
    return { value: await work() };
  } catch (error) {
    if (error instanceof ExpressionError) return { problem: error.message };
    throw error;
  }
}

/** A value as short JSON, for a message. */
export function show(value: Json | undefined, length = 200): string {
  return value === undefined ? 'nothing' : clip(JSON.stringify(value), length);
}

/** The checks that do not give `true`, each with what it gave. */
export async function failedChecks(checks: readonly string[], scope: Scope, more: Vars): Promise<string[]> {
  const failed: string[] = [];
  for (const check of checks) {
    const result = await catchExpressionError(() => evaluateIn(scope, check, more));
    if ('problem' in result) failed.push(`the check ${check} could not be evaluated: ${result.problem}`);
    else if (result.value !== true) failed.push(`the check ${check} gave ${show(result.value)}`);
  }
  return failed;
}
