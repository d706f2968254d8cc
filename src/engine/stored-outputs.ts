// Moves large outputs from events to the blob store, and reads them back.
import { BywayError } from '../base/errors.js';
import { describeNoRoom, hasRoomFor, hasRoomToParse } from '../base/heap.js';
import { type Json, sha256 } from '../base/json.js';
import type { Blob } from '../core/ledger/contract.js';
import type { NewEvent } from '../core/ledger/events.js';
import type { JobState } from '../core/ledger/state.js';
import { fillIn, listStored, STORED_OUTPUT_NAME, toReference } from '../core/ledger/stored-outputs.js';
import type { Change } from '../core/once/track.js';
import type { FileReader } from '../core/world.js';
import { damagedError } from './commits.js';
import type { Blobs } from './ports.js';

/** A step's items share `ofStep` characters of JSON in the ledger, and each has between `least` and `most`. */
const INLINE = { ofStep: 16 * 1024 * 1024, least: 1024, most: 64 * 1024 };

export const sumBytes = (blobs: Blob[]): number => blobs.reduce((sum, { bytes }) => sum + bytes, 0);

/** Gives the event with references for its large outputs. They have had their secrets removed by now. */
export async function storeLargeOutputs<Event extends NewEvent>(
  blobs: Blobs,
  state: JobState,
  given: Event,
): Promise<Event> {
  // The planner is shown each result, and picks from it.
  if (state.created.job.goal !== undefined) return given;
  const share = INLINE.ofStep / (state.each?.items.length ?? 1);
  const limit = Math.min(INLINE.most, Math.max(INLINE.least, share));
  const stored: Blob[] = [];
  const store = async <Part extends object>(part: Part, field: keyof Part): Promise<Part> => {
    const json = JSON.stringify(part[field]) ?? '';
    if (json.length <= limit) return part;
    // A write's reply must not be lost here. Left in its event, it is kept until the store takes it.
    const blob = await blobs.put(state.created.id, STORED_OUTPUT_NAME, Buffer.from(json)).catch(() => undefined);
    if (!blob) return part;
    stored.push(blob);
    return { ...part, [field]: toReference(blob) };
  };
  let event: NewEvent = given;
  if (event.type === 'job.ended') event = await store(event, 'output');
  else if (event.type === 'write.found') event = { ...event, done: await store(event.done, 'output') };
  else if (event.type === 'attempt.ended' && event.verdict.outcome === 'ok') {
    const { finding } = event.verdict;
    const verdict = await store(await store(event.verdict, 'output'), 'response');
    event = {
      ...event,
      verdict: finding?.result === 'found' ? { ...verdict, finding: await store(finding, 'output') } : verdict,
    };
  } else if (event.type === 'attempt.ended') event = { ...event, verdict: await store(event.verdict, 'response') };
  return stored.length > 0 ? ({ ...event, stored } as Event) : given;
}

export async function readOutputs(blobs: Blobs, job: string, wanted: Blob[]): ReturnType<FileReader['readOutputs']> {
  const bytes = sumBytes(wanted);
  const noRoom = () => ({
    problem: `the outputs that it reads have ${Math.ceil(bytes / 2 ** 20)} MB, which is ${describeNoRoom()}`,
  });
  if (!hasRoomFor(2 * bytes)) return noRoom();
  const values = new Map<string, Json>();
  for (const blob of wanted) {
    const content = await blobs.get(job, blob);
    if (sha256(content) !== blob.sha256) throw damagedError(job, `the output ${blob.sha256} does not match its hash`);
    const text = new TextDecoder().decode(content);
    if (!hasRoomToParse(text)) return noRoom();
    values.set(blob.sha256, JSON.parse(text));
  }
  return { values };
}

/** A key or a session remembers a write's output after its job is pruned, so it gets the value itself. */
export async function fillInChange(blobs: Blobs, state: JobState, change: Change): Promise<Change> {
  const after = 'after' in change ? change.after : undefined;
  if (!after?.done || (after.contract.key === undefined && !state.created.session)) return change;
  const wanted = listStored(state, [after.done.output]);
  if (wanted.length === 0) return change;
  const read = await readOutputs(blobs, state.created.id, wanted);
  if ('problem' in read) throw new BywayError('storage', `step ${after.step} cannot be recorded: ${read.problem}`);
  const write = { ...after, done: { ...after.done, output: fillIn(after.done.output, read.values) } };
  return { ...change, write, after: write };
}
