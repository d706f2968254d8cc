// What a new list of items means for those that have written. A person who mends a file often takes out the rows that
// are done, and that must never be confused with an edit of such a row, which would be sent as a new one.

import { hashOf, type Json } from '../../base/json.js';
import type { Step } from '../../language/job.js';
import { expressionsIn, fill } from '../../language/template.js';
import { type JobState, newEach, type StepState, splitId } from '../ledger/state.js';
import { identifyItems } from '../ledger/step-keys.js';
import { catchExpressionError, createScope, membersRead, show } from '../steps/scope.js';
import type { Reader, Scope } from '../world.js';

interface Lists {
  /** The step's items that were applied, or may have been. */
  writes: StepState[];
  before: Json[];
  items: Json[];
}

interface Dropped {
  write: StepState;
  item: Json;
}

/** `why` says, of a job with input files, why the row does not count as one that was only taken out. */
export type Conflict = Dropped & { why?: string };

function listDropped({ writes, before, items }: Lists): Dropped[] {
  const kept = new Set(identifyItems(items));
  const identities = identifyItems(before);
  return writes.flatMap((write) => {
    const index = splitId(write.id).index ?? -1;
    // Rule: a mend may not drop an item that has written.
    return kept.has(identities[index] ?? '') ? [] : { write, item: before[index] ?? null };
  });
}

/** Equal rows are told apart only by their count, so with fewer of them there is no saying which are left. */
function findFewerEqual(dropped: Dropped[], { writes, before }: Lists): Conflict | undefined {
  const written = new Set(writes.map(({ id }) => splitId(id).index));
  const unsent = new Set(before.filter((_, index) => !written.has(index)).map(hashOf));
  const found = dropped.find(({ item }) => unsent.has(hashOf(item)));
  return found && { ...found, why: 'the file has fewer of those equal rows than before, and not all were sent' };
}

async function evaluateKey({ key = '', input: template }: Step, scope: Scope): Promise<string> {
  const sources = expressionsIn(key);
  const input = membersRead(sources, 'input') && (await fill(template, await scope.vars(expressionsIn(template))));
  return String(await fill(key, await scope.vars(sources, { input })));
}

async function findEdited(state: JobState, reader: Reader, step: Step, dropped: Dropped[], { before, items }: Lists) {
  const known = new Set(identifyItems(before));
  const byKey = new Map(dropped.map((one) => [one.write.contract?.key, one]));
  const trial = { ...state, each: newEach(step.id, items), steps: [], stepIndex: {} };
  for (const [index, identity] of identifyItems(items).entries()) {
    if (known.has(identity)) continue;
    const row = show(items[index]);
    if (step.key === undefined)
      return {
        ...(dropped[0] as Dropped),
        why: `with no \`key\` on the step, the new row ${row} may be an edit of it`,
      };
    // A row that cannot be evaluated stops the batch before anything is sent.
    const key = await catchExpressionError(() => evaluateKey(step, createScope(trial, reader, `${step.id}[${index}]`)));
    const edited = 'value' in key ? byKey.get(key.value) : undefined;
    if (edited) return { ...edited, why: `the row with its key is now ${row}` };
  }
  return undefined;
}

/** The list to go on with. Rows that have written and are gone from a job's file stay in it, at its end. */
export async function keepWrittenItems(
  state: JobState,
  reader: Reader,
  step: Step,
  lists: Lists,
): Promise<{ items: Json[] } | Conflict> {
  const dropped = listDropped(lists);
  const [first] = dropped;
  if (!first) return { items: lists.items };
  if (!state.created.inputs) return first;
  const conflict = findFewerEqual(dropped, lists) ?? (await findEdited(state, reader, step, dropped, lists));
  return conflict ?? { items: [...lists.items, ...dropped.map(({ item }) => item)] };
}
