// The rows of the items that a person has to look at. An index says little to someone with a spreadsheet.
import { collectResults, writeState } from '../ledger/results.js';
import { findStep, isAsking, type JobState, recordKey, type StepState } from '../ledger/state.js';
import { locateItems } from '../steps/item-rows.js';
import type { FileReader } from '../world.js';

/** By the item's id, for those that have failed, wait, or have a write that is unknown. */
export async function locateTrouble(stored: JobState, reader: FileReader): Promise<Map<string, number>> {
  const state = stored.rewinds > 0 ? { ...stored, ...collectResults(stored) } : stored;
  const isTrouble = (run: StepState | undefined): boolean =>
    run !== undefined && (run.status === 'failed' || isAsking(state, run) || writeState(run) === 'unknown');
  const rows = new Map<string, number>();
  for (const step of state.created.job.steps) {
    const items = state.lists[recordKey(step.id)] ?? [];
    const indexes = [...items.keys()].filter((index) => isTrouble(findStep(state, `${step.id}[${index}]`)));
    const places = indexes.length > 0 ? await locateItems(state, reader, step, items) : [];
    for (const index of indexes) if (places[index]) rows.set(`${step.id}[${index}]`, places[index].row);
  }
  return rows;
}
