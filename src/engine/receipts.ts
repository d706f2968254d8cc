// A job's receipt, with what only the blob store has: the places of its files, and its large outputs.
import { refuseWithoutRoom } from '../base/heap.js';
import { LIMITS } from '../base/limits.js';
import type { Blob } from '../core/ledger/contract.js';
import type { JobState } from '../core/ledger/state.js';
import { fillIn, listStored } from '../core/ledger/stored-outputs.js';
import { buildReceipt } from '../core/receipt/receipt.js';
import type { Receipt, StepReceipt } from '../core/receipt/schema.js';
import { locateTrouble } from '../core/receipt/trouble-rows.js';
import type { Ports } from './ports.js';
import { readOutputs, sumBytes } from './stored-outputs.js';
import { createFileReader } from './world.js';

/** About what a step or an attempt takes on a receipt. */
const ENTRY_BYTES = 300;

type Places = Map<Blob, { path: string } | { url: string }>;

function buildIfItFits({ clock }: Ports, state: JobState, places?: Places): Receipt {
  refuseWithoutRoom(`the receipt of job ${state.created.id}`, (state.steps.length + state.attemptCount) * ENTRY_BYTES);
  return buildReceipt(state, clock.now(), (artifact) => places?.get(artifact) ?? {});
}

const listSteps = ({ steps, earlierSteps = [] }: Receipt): StepReceipt[] => [...steps, ...earlierSteps];

const listStoredOutputs = (state: JobState, receipt: Receipt): Blob[] =>
  listStored(state, [receipt.output, ...listSteps(receipt).map(({ output }) => output)]);

/** It reads the input, so it is not done for a running job, whose receipt is polled. A lost file only costs the rows. */
async function addRows(ports: Ports, state: JobState, { id, inputs, status, paused, steps }: Receipt): Promise<void> {
  if (!inputs || (status === 'running' && !paused)) return;
  const rows = await locateTrouble(state, createFileReader(ports, id)).catch(() => undefined);
  for (const step of steps) if (rows?.has(step.id)) step.row = rows.get(step.id);
}

/** If the outputs are too large together, it lists their files and holds only references. */
export async function readReceipt(ports: Ports, { state }: { state: JobState }): Promise<Receipt> {
  const { id } = state.created;
  const places: Places = new Map();
  for (const artifact of state.artifacts) places.set(artifact, await ports.blobs.locate(id, artifact));
  const receipt = buildIfItFits(ports, state, places);
  await addRows(ports, state, receipt);
  if (!state.storedBytes) return receipt;
  const storedOutputs = listStoredOutputs(state, receipt);
  // Equal outputs are stored once, and each is written out.
  const bytes = sumBytes(listSteps(receipt).flatMap(({ output }) => listStored(state, [output])));
  const read = bytes <= LIMITS.responseBytes ? await readOutputs(ports.blobs, id, storedOutputs) : undefined;
  if (!read || 'problem' in read) return { ...receipt, storedOutputs };
  for (const holder of [receipt, ...listSteps(receipt)]) holder.output = fillIn(holder.output, read.values);
  return receipt;
}

const hasTrace = ({ attempts, confirmations = [] }: StepReceipt): boolean =>
  [...attempts, ...confirmations].some(({ trace }) => trace);

/** Only so much of the receipt as `findReceiptFile` looks at, which is small enough to keep. */
export function listJobFiles(ports: Ports, state: JobState): Receipt {
  const receipt = buildIfItFits(ports, state);
  const storedOutputs = listStoredOutputs(state, receipt);
  return { ...receipt, output: null, writes: [], steps: receipt.steps.filter(hasTrace), storedOutputs };
}
