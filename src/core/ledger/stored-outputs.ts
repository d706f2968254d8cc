// A large output stays in the blob store. The ledger and the state hold a reference in its place.
import { isObject, type Json } from '../../base/json.js';
import type { Blob } from './contract.js';
import type { JobState } from './state.js';

export const STORED_OUTPUT_NAME = 'output.json';

export const toReference = ({ sha256 }: Blob): Json => ({ storedOutput: sha256 });

/** The hash in a value that has the form of a reference. */
export function readReference(value: Json | undefined): string | undefined {
  const hash = isObject(value) ? value.storedOutput : undefined;
  return typeof hash === 'string' ? hash : undefined;
}

/** The file that a value stands for. A reply that only looks like a reference names none that the job has stored. */
export function findStored({ storedBytes }: JobState, value: Json | undefined): Blob | undefined {
  const sha256 = storedBytes && readReference(value);
  const bytes = sha256 === undefined ? undefined : storedBytes?.[sha256];
  return sha256 !== undefined && typeof bytes === 'number' ? { name: STORED_OUTPUT_NAME, sha256, bytes } : undefined;
}

/** The files behind these outputs, each once. The output of a step with `each` is a list of its items' outputs. */
export function listStored(state: JobState, outputs: Json[]): Blob[] {
  const blobs = state.storedBytes ? outputs.flat().flatMap((value) => findStored(state, value) ?? []) : [];
  return [...new Map(blobs.map((blob) => [blob.sha256, blob])).values()];
}

/** The output with its references replaced by `values`, which are by hash. */
export function fillIn(output: Json, values: Map<string, Json>): Json {
  const fill = (value: Json): Json => values.get(readReference(value) ?? '') ?? value;
  return Array.isArray(output) && output.some(readReference) ? output.map(fill) : fill(output);
}
