// What a corrected job keeps of the work that is done, and whether it would change a write that stands.
import { BywayError } from '../../base/errors.js';
import { canonical, type Json, type JsonObject } from '../../base/json.js';
import type { Job, Step } from '../../language/job.js';
import { expressionsIn } from '../../language/template.js';
import type { Rewind } from '../ledger/events.js';
import type { InputFile } from '../ledger/input-files.js';
import { collectResults, groupRunsByStep, mayHaveWritten } from '../ledger/results.js';
import {
  type FrozenStep,
  hasResult,
  type JobState,
  newEach,
  recordKey,
  type StepState,
  splitId,
} from '../ledger/state.js';
import { evaluateItems, findWriteChange } from '../steps/freeze.js';
import { catchExpressionError, createScope, membersRead, show } from '../steps/scope.js';
import type { Reader } from '../world.js';
import { hasTakenFile, listMendedInputs, mayOpenFiles } from './mended-inputs.js';
import { keepWrittenItems } from './written-items.js';

type Field = keyof Step;

/** What decides whether a write is sent, and what it is. */
const REQUEST: Field[] = ['do', 'save', 'account', 'effect', 'if', 'input', 'key'];
/** A read that has run would give the same result unless one of these changes. */
const RESULT: Field[] = [...REQUEST, 'output', 'checks', 'files', 'until', 'wait'];

export interface Mend {
  job: Job;
  params: JsonObject;
  inputs?: InputFile[];
}

function listExpressions(step: Step, fields: Field[]): string[] {
  return fields.flatMap((field) => {
    const value = step[field];
    if (field === 'checks') return step.checks;
    if (field === 'output' || value === undefined) return [];
    if (field === 'until') return step.until?.check ?? [];
    if (field === 'files') return step.files.flatMap(({ name, checks }) => [...expressionsIn(name), ...checks]);
    return (field === 'if' || field === 'each') && typeof value === 'string' ? value : expressionsIn(value as Json);
  });
}

/** Finds a step in `earlier` whose result the fields read. A route can send any earlier file without naming it. */
function findDependency(step: Step, fields: Field[], earlier: Step[]): Step | undefined {
  const sources = listExpressions(step, fields);
  const named = ['steps', 'status'].map((variable) => membersRead(sources, variable));
  const readsWrites = membersRead(sources, 'writes') !== undefined;
  const readsFiles = (fields.includes('input') && !step.wait) || membersRead(sources, 'files') !== undefined;
  return earlier.find(
    ({ id, save, files, effect }) =>
      named.some((steps) => steps === 'all' || steps?.has(id)) ||
      (readsWrites && effect === 'write') ||
      (readsFiles && (save !== undefined || files.length > 0)),
  );
}

function refusal(write: StepState, cause: string, remedy = 'Leave that edit out, and keep the others'): BywayError {
  const stands = `the write of step ${write.id} was applied or may have been, so it stays as it is`;
  return new BywayError('conflict', `${stands}, but ${cause}; nothing changed. ${remedy}`);
}

/** Goes through the corrected job's steps in order, and collects those that must run again. */
class Plan {
  readonly redo: string[] = [];
  readonly relist: string[] = [];
  readonly outdated: NonNullable<Rewind['outdated']> = [];
  /** Steps whose result the edit changes, and those whose result may change only because something runs again. */
  readonly #edited: Step[] = [];
  readonly #repeated: Step[] = [];
  readonly #state: JobState;
  readonly #mended: JobState;
  readonly #reader: Reader;
  readonly #params: Set<string>;
  readonly #files: string[];

  constructor(state: JobState, reader: Reader, { job, params, inputs }: Mend) {
    this.#state = state;
    this.#reader = reader;
    // A step that is still pending after an earlier rewind has no entry in `outputs`.
    this.#mended = { ...state, created: { ...state.created, job, params, inputs }, ...collectResults(state) };
    this.#files = listMendedInputs(state.created, this.#mended.created);
    const before = state.created.params;
    const names = Object.keys({ ...before, ...params });
    this.#params = new Set(names.filter((name) => canonical([before[name]]) !== canonical([params[name]])));
  }

  async add(step: Step, runs: StepState[]): Promise<void> {
    const before = this.#state.created.job.steps.find(({ id }) => id === step.id);
    const fields = step.effect === 'write' ? REQUEST : RESULT;
    const isEdited = this.#isEdited(step, before, fields) || this.#readsMendedFile(step, fields);
    const isListEdited = this.#isEdited(step, before, ['each']);
    const writes = runs.filter(mayHaveWritten) as FrozenStep[];
    // Other rows in a file are other items, and the items that stay keep their results.
    const hasOtherList = isListEdited || this.#readsMendedFile(step, ['each']);
    if (writes[0] && (isEdited || hasOtherList)) await this.#check(step, writes, isEdited, hasOtherList);
    if (
      writes[0] &&
      this.#files.length > 0 &&
      (await hasTakenFile(this.#state, this.#reader, step, writes, this.#files))
    )
      throw refusal(writes[0], 'it was given the file that the edit replaces');
    const mayOpenFile =
      this.#files.length > 0 && (await mayOpenFiles(this.#state, this.#reader, step, runs, this.#files));

    // What an earlier rewind asked for, and the job has not come to yet.
    const { redo = [], relist = [] } = this.#state.rewind ?? {};
    const isPending = redo.includes(step.id) && runs.some(({ pendingAfterRewind }) => pendingAfterRewind);
    const hasOtherForm = (step.each === undefined) !== (before?.each === undefined);
    const readsRepeated = (some: Field[]): boolean => findDependency(step, some, this.#repeated) !== undefined;
    const isRedone = isEdited || mayOpenFile || readsRepeated(fields) || isPending || hasOtherForm;
    const isRelisted = hasOtherList || readsRepeated(['each']) || relist.includes(step.id);
    if (isRedone) this.redo.push(step.id);
    if (isRelisted) this.relist.push(step.id);
    const saw =
      runs.some(hasResult) || writes[0] ? findDependency(step, [...fields, 'each'], this.#repeated) : undefined;
    if (saw) this.outdated.push({ step: step.id, saw: saw.id, isKept: writes.length > 0 });

    if (step.each === undefined && writes[0]?.status === 'succeeded') return;
    const isComplete = runs.length > 0 && runs.every(hasResult);
    if (isEdited || isListEdited) this.#edited.push(step);
    else if (isRedone || isRelisted || !isComplete) this.#repeated.push(step);
  }

  #readsMendedFile(step: Step, fields: Field[]): boolean {
    const files = membersRead(listExpressions(step, fields), 'files');
    return this.#files.some((name) => files === 'all' || files?.has(name));
  }

  #isEdited(step: Step, before: Step | undefined, fields: Field[]): boolean {
    if (!before || fields.some((field) => canonical([step[field]]) !== canonical([before[field]]))) return true;
    const params = membersRead(listExpressions(step, fields), 'params');
    if ([...this.#params].some((name) => params === 'all' || params?.has(name))) return true;
    return findDependency(step, fields, this.#edited) !== undefined;
  }

  /** Evaluates the edited step over the stored results, and refuses unless it gives each of these writes again. */
  async #check(step: Step, writes: FrozenStep[], isEdited: boolean, isListEdited: boolean): Promise<void> {
    const first = writes[0] as FrozenStep;
    const source = findDependency(step, [...REQUEST, 'each'], this.#edited);
    if (source) throw refusal(first, `it rests on step ${source.id}, whose result the edit changes`);
    if ((splitId(first.id).index === undefined) !== (step.each === undefined))
      throw refusal(first, `the edit ${step.each === undefined ? 'takes away its' : 'gives it an'} \`each\``);
    const items = this.#state.lists[recordKey(step.id)] ?? [];
    if (step.each !== undefined && isListEdited) await this.#checkItems(step, writes, items);
    if (!isEdited) return;
    const each = newEach(step.id, items);
    for (const write of writes) {
      const now = await catchExpressionError(() =>
        findWriteChange({ ...this.#mended, each }, this.#reader, step, write),
      );
      if ('problem' in now) throw refusal(write, `it can no longer be evaluated: ${now.problem}`);
      // Rule: a mend may not change a write that stands.
      if (now.value !== undefined) throw refusal(write, `the edit changes ${now.value}`);
    }
  }

  async #checkItems(step: Step, writes: FrozenStep[], before: Json[]): Promise<void> {
    const list = await catchExpressionError(() =>
      evaluateItems(step, createScope(this.#mended, this.#reader, step.id)),
    );
    if ('problem' in list) throw refusal(writes[0] as FrozenStep, `its list cannot be evaluated: ${list.problem}`);
    const kept = await keepWrittenItems(this.#mended, this.#reader, step, { writes, before, items: list.value });
    if ('items' in kept) return;
    if (kept.why === undefined) throw refusal(kept.write, `the edit changes or drops its item ${show(kept.item)}`);
    throw refusal(kept.write, `its row was ${show(kept.item)}, and ${kept.why}`, 'Put that row back as it was');
  }
}

/** Throws a `BywayError` that names the step if the mend would change or drop a write that stands. */
export async function planRewind(state: JobState, reader: Reader, mend: Mend): Promise<Rewind> {
  const runs = groupRunsByStep(state);
  const names = new Set(mend.job.steps.map(({ id }) => id));
  const dropped = state.steps.find((step) => mayHaveWritten(step) && !names.has(splitId(step.id).name));
  // Rule: a mend may not drop or rename a step that has written.
  if (dropped) throw refusal(dropped, 'the edit drops or renames that step');
  const plan = new Plan(state, reader, mend);
  for (const step of mend.job.steps) await plan.add(step, runs.get(step.id) ?? []);
  return { redo: plan.redo, relist: plan.relist, outdated: plan.outdated.length > 0 ? plan.outdated : undefined };
}
