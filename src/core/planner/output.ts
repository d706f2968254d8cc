// Builds a goal's output from its steps' results, so that the planner need retype no value.
import * as z from 'zod';
import { canonical, isObject, type Json, mapOf, mapValues, own } from '../../base/json.js';
import { conform } from '../../language/shape/shape.js';
import { areRivals, rateName } from '../discovery/names.js';
import { findStep, type JobState, type StepState } from '../ledger/state.js';
import { show } from '../steps/scope.js';
import { comparesWithData } from '../steps/typed-output.js';

const referenceSchema = z.strictObject({
  $step: z.string(),
  path: z.string().optional(),
  fields: z.record(z.string(), z.string()).optional(),
});

class BadReference extends Error {}

/** A file that the planner saved holds what the planner typed. */
const gaveData = ({ status, contract }: StepState): boolean => status === 'succeeded' && !contract?.save;

function follow(value: Json, path: string): Json {
  let reached = value;
  for (const name of path === '' ? [] : path.split('.')) {
    const next =
      Array.isArray(reached) && /^\d+$/.test(name)
        ? reached[Number(name)]
        : isObject(reached)
          ? own(reached, name)
          : undefined;
    if (next === undefined) throw new BadReference(`there is no ${path} in ${show(value)}`);
    reached = next;
  }
  return reached;
}

function resolve(state: JobState, written: Json): Json {
  const reference = referenceSchema.safeParse(written).data;
  if (!reference)
    throw new BadReference(`${show(written)} is no reference: it has $step, and may have path and fields`);
  const { $step: id, path = '', fields } = reference;
  const step = findStep(state, id);
  if (!step || !gaveData(step)) throw new BadReference(`no step ${id} gave a result`);
  const value = follow(step.output, path);
  if (!fields) return value;
  const rename = (record: Json): Json => mapValues(fields, (from) => follow(record, from));
  return Array.isArray(value) ? value.map(rename) : rename(value);
}

const isReference = (value: Json): boolean => isObject(value) && Object.hasOwn(value, '$step');

function fillReferences(state: JobState, written: Json): Json {
  if (isReference(written)) return resolve(state, written);
  if (Array.isArray(written)) return written.map((item) => fillReferences(state, item));
  return isObject(written) ? mapValues(written, (field) => fillReferences(state, field)) : written;
}

export function buildOutput(state: JobState, written: Json): { output: Json } | { problem: string } {
  try {
    return { output: fillReferences(state, written) };
  } catch (error) {
    if (error instanceof BadReference) return { problem: error.message };
    throw error;
  }
}

/** The values of `kept`, which is the output cut to the job's shape, that came by no reference. An empty list is one. */
function listTyped(written: Json, kept: Json): Json[] {
  if (isReference(written)) return [];
  const parts = typeof kept === 'object' && kept !== null ? Object.entries(kept) : [];
  if (parts.length === 0) return [kept];
  return parts.flatMap(([name, part]) => listTyped(own(Object(written), name) ?? null, part));
}

const listNames = (path: string): string[] => path.split('.').filter((name) => !/^\d*$/.test(name));

/** Whether the record has another value under a name that fits `field` better than `path` does. */
function hasBetterField(record: Json, field: string, path: string): boolean {
  const [rating, taken] = [rateName(field, listNames(path)), canonical(follow(record, path))];
  return Object.entries(mapOf(record)).some(
    ([name, value]) => rateName(field, [name]) > rating && canonical(value) !== taken,
  );
}

/** `field` is the name that the reference stands under, which may be the job's own word, as `first` is for a title. */
function listReferenceRenamings(state: JobState, written: Json, kept: Json, field: string): string[] {
  const { $step, path = '', fields } = referenceSchema.parse(written);
  if (!fields) {
    const names = path.split('.');
    const last = names.pop() ?? '';
    const record = resolve(state, { $step, path: names.join('.') });
    const isWrong = areRivals(field, last) || hasBetterField(record, field, last);
    return isWrong && last !== '' ? [`${field} from ${path}`] : [];
  }
  const records = [resolve(state, { $step, path })].flat();
  const isKept = (name: string) => [kept].flat().some((record) => own(mapOf(record), name) !== undefined);
  const isBorneOut = (name: string, from: string) =>
    rateName(name, listNames(from)) > 0 && !records.some((record) => hasBetterField(record, name, from));
  return Object.entries(fields)
    .filter(([name, from]) => isKept(name) && name !== from && !isBorneOut(name, from))
    .map(([name, from]) => `${name} from ${from}`);
}

/** The renamings in `kept` that the names do not bear out. Any text fits where a text is wanted. */
function listRenamings(state: JobState, written: Json, kept: Json, field = ''): string[] {
  if (isReference(written)) return listReferenceRenamings(state, written, kept, field);
  const parts = typeof kept === 'object' && kept !== null ? Object.entries(kept) : [];
  return parts.flatMap(([name, part]) =>
    listRenamings(state, own(Object(written), name) ?? null, part, Array.isArray(kept) ? field : name),
  );
}

/** Why the output is not verified. Typed values could each be true and still be paired wrongly. */
export async function doubtOutput(state: JobState, written: Json, output: Json): Promise<string | undefined> {
  const { job } = state.created;
  const [renaming] = listRenamings(state, written, output);
  if (renaming) return `the planner took the output's ${renaming}, which the names do not bear out`;
  const typed = output === null ? [] : listTyped(written, output);
  if (typed.length === 0) return undefined;
  const results = state.steps.filter(gaveData).map((step) => step.output);
  for (const result of results) {
    const shaped = await conform(job.output, result);
    if ('value' in shaped && canonical(shaped.value) === canonical(output)) return undefined;
  }
  const given = new Set(results.flatMap((result) => listTyped(null, result)).map(canonical));
  const madeUp = typed.find((value) => !given.has(canonical(value)));
  if (madeUp !== undefined) return `the planner typed the output itself, and no step gave ${show(madeUp, 80)}`;
  if (job.checks.some(comparesWithData)) return undefined;
  return "the planner typed the output itself: it is no step's output, and no check compares it with `$writes`";
}
