// Reads the outputs that are in the blob store, when an expression or a test needs them.
import type { Json } from '../../base/json.js';
import { ExpressionError } from '../../language/expression/evaluate.js';
import type { JobState } from '../ledger/state.js';
import { fillIn, listStored } from '../ledger/stored-outputs.js';
import type { FileReader } from '../world.js';

/** Throws `ExpressionError` if it does not fit in memory. */
export async function loadOutput(state: JobState, reader: FileReader, output: Json): Promise<Json> {
  const blobs = listStored(state, [output]);
  if (blobs.length === 0) return output;
  const read = await reader.readOutputs(blobs);
  if ('problem' in read) throw new ExpressionError(read.problem);
  return fillIn(output, read.values);
}

const kept = new WeakMap<JobState['outputs'], { cursor: number; outputs: Map<Json, Promise<Json>> }>();

/** As `loadOutput`, for a member of `$steps`. Every item of a step may read it, so it is kept until that step ends. */
export function loadStepOutput(state: JobState, reader: FileReader, output: Json): Json | Promise<Json> {
  if (!state.storedBytes) return output;
  let ofStep = kept.get(state.outputs);
  if (ofStep?.cursor !== state.cursor) {
    ofStep = { cursor: state.cursor, outputs: new Map() };
    kept.set(state.outputs, ofStep);
  }
  const loaded = ofStep.outputs.get(output) ?? loadOutput(state, reader, output);
  ofStep.outputs.set(output, loaded);
  return loaded;
}
