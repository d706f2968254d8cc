// Items whose `confirm` cannot tell their writes apart. Once one has waited alone, it may find the other's write.

import { canonical, isObject, type Json, own } from '../../base/json.js';
import { readsOf } from '../../language/expression/evaluate.js';
import { mayHaveWritten } from '../ledger/results.js';
import { type FrozenStep, findStep, type JobState, recordKey, type StepState, splitId } from '../ledger/state.js';

/** All that the item's `confirm` knows of it. */
function describeSearch(step: StepState, item: Json | undefined, found: string): string {
  const { variables } = readsOf(found);
  const pick = (name: string, value: Json | undefined) => {
    const use = variables.get(name);
    if (!use) return null;
    return use.whole || !isObject(value) ? value : [...use.members].map((member) => own(value, member));
  };
  const asked = step.confirmations[step.baseline ?? -1]?.contract?.input;
  return canonical([pick('input', step.contract?.input), pick('item', item), asked]);
}

/** Another item that may have written the record which this one's `confirm` finds. */
export function findTwin(state: JobState, step: FrozenStep): string | undefined {
  const { name, index } = splitId(step.id);
  const items = state.lists[recordKey(name)];
  const found = step.contract.confirm?.found;
  if (!items || index === undefined || found === undefined) return undefined;
  // An item that never waited can meet only the late write of one that did.
  const others = step.wasHeldUnknown ? items.keys() : (state.each?.doubted ?? []);
  const search = describeSearch(step, items[index], found);
  for (const place of others) {
    const other = place === index ? undefined : findStep(state, `${name}[${place}]`);
    if (other && mayHaveWritten(other) && describeSearch(other, items[place], found) === search) return other.id;
  }
  return undefined;
}
