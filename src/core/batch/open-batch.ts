// Begins a step with `each`: checks all its items, and prepares the one question that approves them all.

import type { Json } from '../../base/json.js';
import type { Failure } from '../../language/failure.js';
import { APPROVE_BATCH, type Step } from '../../language/job.js';
import type { NewEventOf } from '../ledger/events.js';
import type { FaultyRows } from '../ledger/input-files.js';
import { mayHaveWritten } from '../ledger/results.js';
import { type JobState, recordKey, type StepState, splitId } from '../ledger/state.js';
import { keepWrittenItems } from '../mend/written-items.js';
import { listAccounts, listRoutes } from '../routing/accounts.js';
import { listHosts } from '../routing/destinations.js';
import { evaluateItems, type Frozen } from '../steps/freeze.js';
import { createScope, show } from '../steps/scope.js';
import type { World } from '../world.js';
import { describeBadItems, listFaultyRows } from './bad-items.js';
import { checkItems, type ItemsCheck, markItem } from './check-items.js';
import { explainOverspend, explainRepeats } from './refusals.js';
import { describeFigures } from './wording.js';

type Opened = NewEventOf<'each.opened'>;

/** With `isFatal`, it fails the job whatever `onFailure` says. */
export interface Refusal {
  failure: Failure;
  isFatal?: boolean;
  relatedJob?: string;
  faultyRows?: FaultyRows[];
}

export function findWrittenItems(state: JobState, { id }: Step): StepState[] {
  return state.rewinds === 0 ? [] : state.steps.filter((one) => splitId(one.id).name === id && mayHaveWritten(one));
}

export async function openEach(state: JobState, world: World, step: Step): Promise<Opened | Refusal> {
  const earlier = state.lists[recordKey(step.id)];
  const isSame = earlier !== undefined && !state.rewind?.relist.includes(step.id);
  const listed = isSame ? earlier : await evaluateItems(step, createScope(state, world, step.id));
  const writes = findWrittenItems(state, step);
  const kept = await keepWrittenItems(state, world, step, { writes, before: earlier ?? [], items: listed });
  if (!('items' in kept)) {
    const had = kept.why ? 'had' : 'no longer has';
    const cause = `its list ${had} the item ${show(kept.item)}, whose write was applied or may have been`;
    const remedy = kept.why ? 'put its row back as it was' : 'mend `each` so that it has the item, as with $append';
    const message = `${cause}${kept.why ? `, and ${kept.why}` : ''}. To keep that and send the rest, ${remedy}`;
    return { failure: { class: 'state_conflict', message } };
  }
  const { items, goneFrom } = kept;
  const opened: Opened = { type: 'each.opened', step: step.id, items: isSame ? undefined : items, goneFrom };
  if (step.effect !== 'write' && (step.maxUsd === undefined || state.created.maxUsdPerItem)) return opened;
  const check = await checkItems(state, world, step, items, isSame ? state.goneFrom?.[recordKey(step.id)] : goneFrom);
  const refusal = await findRefusal(state, world, step, items, check);
  if (refusal) {
    const bad = step.effect === 'write' ? [...check.bad, ...check.repeats] : [];
    return bad.length > 0 ? { ...refusal, faultyRows: await listFaultyRows(state, world, step, items, bad) } : refusal;
  }
  if (step.approve !== APPROVE_BATCH || check.figures.toSend === 0) return opened;
  return { ...opened, approval: { question: await askForBatch(state, world, step, check), marks: check.marks } };
}

async function findRefusal(
  state: JobState,
  world: World,
  step: Step,
  items: Json[],
  check: ItemsCheck,
): Promise<Refusal | undefined> {
  // A read changes nothing, so an item of it that is faulty fails by itself when its turn comes.
  const isWrite = step.effect === 'write';
  const lines = isWrite ? await describeBadItems(state, world, step, items, check.bad) : [];
  const causes = lines.length === 1 ? ` ${lines[0]}` : ['', ...lines].join('\n  ');
  const message = `nothing was sent${lines.length === 1 ? ':' : `, because ${check.bad.length} items are faulty:`}${causes}`;
  const relatedJob = [...check.bad, ...check.repeats].find(({ job }) => job !== undefined)?.job;
  const cause = check.bad.every(({ job }) => job !== undefined) ? 'state_conflict' : 'invalid_input';
  // Rule: no item of a write is sent if one of them is faulty.
  if (lines.length > 0) return { failure: { class: cause, message }, isFatal: true, relatedJob };
  const repeats = await explainRepeats(state, world, step, items, check);
  if (repeats !== undefined)
    return { failure: { class: 'state_conflict', message: repeats }, isFatal: true, relatedJob };
  const overspend = await explainOverspend(state, world, step, check);
  return overspend === undefined ? undefined : { failure: { class: 'budget', message: overspend }, isFatal: isWrite };
}

async function askForBatch(state: JobState, { catalog }: World, step: Step, { figures }: ItemsCheck): Promise<string> {
  const routes = await listRoutes(state, { do: step.do ?? '', only: step.only }, catalog);
  const account = step.account ?? listAccounts(routes)[0];
  const hosts = listHosts(routes);
  return [
    `Approve the batch "${step.do}" (step ${step.id}${account === undefined ? '' : `, account ${account}`})?`,
    ...describeFigures(figures),
    ...(hosts.length > 0 ? [`It goes to ${hosts.join(' or ')}.`] : []),
  ].join('\n');
}

/** Marks an item as approved if its batch was. One that is not asks for itself. */
export async function coverByApproval(state: JobState, world: World, frozen: Frozen): Promise<Frozen> {
  const { approval } = state.each ?? {};
  const { index } = splitId(frozen.step);
  if (!approval?.isGiven || index === undefined || state.undo) return frozen;
  // Rule: the approval of a batch covers an item only with the figures that were shown.
  if (approval.marks[index] !== (await markItem(state, world, frozen))) return frozen;
  return { ...frozen, approved: true };
}
