// Gives the event that begins a declared step or one of its items. A batch that cannot go through is refused whole.

import type { Json } from '../../base/json.js';
import { formatUsd, type Micros, toUsd } from '../../base/money.js';
import { ExpressionError } from '../../language/expression/evaluate.js';
import type { Failure } from '../../language/failure.js';
import type { Step } from '../../language/job.js';
import { freezeCall } from '../guard/freeze-call.js';
import type { NewEvent } from '../ledger/events.js';
import { mayHaveWritten } from '../ledger/results.js';
import {
  findStep,
  hasResult,
  type JobState,
  newEach,
  newStep,
  recordKey,
  type StepState,
  splitId,
} from '../ledger/state.js';
import { identifyItems } from '../ledger/step-keys.js';
import { findDroppedWrite } from '../mend/plan.js';
import { readOwnKey } from '../once/own-keys.js';
import { stepMoneyLeft } from '../routing/budget.js';
import { listDeclaredCandidates } from '../routing/candidates.js';
import { findObjections } from '../routing/gates.js';
import type { World } from '../world.js';
import { evaluateItems, type Frozen, freezeStep, shouldRun } from './freeze.js';
import { catchExpressionError, createScope, show } from './scope.js';

/** Whether a step that began before the job was mended keeps its contract and its result. */
function isKept({ rewind }: JobState, step: StepState | undefined): boolean {
  if (!step?.pendingAfterRewind) return false;
  // Rule: a mend keeps a write that was applied, or may have been.
  if (mayHaveWritten(step)) return true;
  return hasResult(step) && !rewind?.redo.includes(splitId(step.id).name);
}

/** `id` is the step's own, or that of one of its items. */
export async function beginStep(state: JobState, world: World, step: Step, id: string): Promise<NewEvent> {
  const opensEach = step.each !== undefined && id === step.id;
  if (!opensEach && isKept(state, findStep(state, id))) return { type: 'step.kept', step: id };
  const begun = await catchExpressionError(async (): Promise<NewEvent | Failure> => {
    if (opensEach) return openEach(state, world, step);
    if (!(await shouldRun(step, createScope(state, world, id))))
      return { type: 'step.ended', step: id, status: 'skipped' };
    return (state.created.tool ? freezeCall : freezeStep)(state, world, step, id);
  });
  if ('value' in begun && 'type' in begun.value) return begun.value;
  const failure =
    'value' in begun ? (begun.value as Failure) : { class: 'invalid_input' as const, message: begun.problem };
  // The job must not go on past items that have written.
  const isFatal = step.onFailure === 'fail' || (opensEach && findWrittenItems(state, step).length > 0);
  return { type: 'step.ended', step: id, status: 'failed', failure, fatal: isFatal || undefined };
}

function findWrittenItems(state: JobState, { id }: Step): StepState[] {
  return state.rewinds === 0 ? [] : state.steps.filter((one) => splitId(one.id).name === id && mayHaveWritten(one));
}

async function openEach(state: JobState, world: World, step: Step): Promise<NewEvent | Failure> {
  const earlier = state.lists[recordKey(step.id)];
  const isSame = earlier !== undefined && !state.rewind?.relist.includes(step.id);
  const items = isSame ? earlier : await evaluateItems(step, createScope(state, world, step.id));
  const dropped = earlier && findDroppedWrite(findWrittenItems(state, step), earlier, items);
  if (dropped) {
    const message = `its list no longer has the item ${show(dropped.item)}, whose write was applied or may have been. To keep that and send the rest, mend \`each\` so that it has the item, as with $append`;
    return { class: 'state_conflict', message };
  }
  const checksPrice = step.maxUsd !== undefined && !state.created.maxUsdPerItem;
  const refusal = step.key !== undefined || checksPrice ? await checkItems(state, world, step, items) : undefined;
  return refusal ?? { type: 'each.opened', step: step.id, items: isSame ? undefined : items };
}

/** Why no item may be sent: a key is faulty, two items have the same key, or the quotes do not fit `maxUsd`. */
async function checkItems(state: JobState, world: World, step: Step, items: Json[]): Promise<Failure | undefined> {
  const trial: JobState = { ...state, each: newEach(step.id, items), steps: [], stepIndex: {} };
  const earlier = identifyItems(state.lists[recordKey(step.id)] ?? []);
  const kept = new Set(earlier.filter((_, index) => isKept(state, findStep(state, `${step.id}[${index}]`))));
  const keys = new Map<string, number>();
  let total: Micros = 0;
  for (const index of items.keys()) {
    const id = `${step.id}[${index}]`;
    let frozen: Frozen;
    try {
      if (!(await shouldRun(step, createScope(trial, world, id)))) continue;
      frozen = await freezeStep(trial, world, step, id);
    } catch (error) {
      if (!(error instanceof ExpressionError)) throw error;
      // An item that is faulty in another way fails by itself, when its turn comes.
      if (!error.message.startsWith('key: ')) continue;
      return { class: 'invalid_input', message: `nothing was sent, because of item ${index}: ${error.message}` };
    }
    const { key } = frozen.contract;
    if (key !== undefined && keys.has(key)) {
      const message = `nothing was sent, because items ${keys.get(key)} and ${index} both have the key ${show(key)}`;
      return { class: 'invalid_input', message };
    }
    if (key !== undefined) keys.set(key, index);
    if (step.maxUsd !== undefined && !kept.has(identifyItems(items)[index] ?? ''))
      total += await quoteItem(trial, world, frozen);
  }
  const left = step.maxUsd === undefined ? total : stepMoneyLeft(state, step.id, step.maxUsd);
  if (total <= left) return undefined;
  const [cost, room] = [total, left].map((micros) => formatUsd(toUsd(micros)));
  return {
    class: 'budget',
    message: `no item ran: together they cost ${cost}, and ${room} is left of the step's maxUsd`,
  };
}

/** What the item would cost on the route that is tried first. */
async function quoteItem(state: JobState, world: World, { step: id, contract }: Frozen): Promise<Micros> {
  const known = contract.key === undefined ? undefined : await readOwnKey(world.entries, contract);
  if (known?.holders.some(({ done }) => done)) return 0;
  const step = { ...newStep(id), contract };
  const subject = { state, world, step, contract, confirms: false };
  for (const candidate of await listDeclaredCandidates(subject)) {
    const objections = await findObjections({ ...subject, candidate, replaces: undefined });
    if (objections.length === 0) return candidate.quote ?? 0;
  }
  return 0;
}
