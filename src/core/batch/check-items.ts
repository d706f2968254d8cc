// Evaluates, shapes and prices every item of a step before the first is sent.

import { hashOf, type Json } from '../../base/json.js';
import { type Micros, toUsd } from '../../base/money.js';
import { APPROVE_BATCH, type Step } from '../../language/job.js';
import type { Contract } from '../ledger/contract.js';
import type { WriteIdentity } from '../ledger/events.js';
import { isWriteDone, writeState } from '../ledger/results.js';
import { findStep, type JobState, newEach, newStep, recordKey, type StepState } from '../ledger/state.js';
import { identifyItems } from '../ledger/step-keys.js';
import { isKept } from '../mend/kept.js';
import { findBatchRepeat, hashAlike } from '../once/batch-repeats.js';
import { compareHosts, readOwnKey } from '../once/own-keys.js';
import { getInputHash } from '../once/sent-write.js';
import { type Candidate, listCandidates, listDeclaredCandidates, type RoutingSubject } from '../routing/candidates.js';
import { findObjections } from '../routing/gates.js';
import { type Frozen, freezeStep, shouldRun } from '../steps/freeze.js';
import { catchExpressionError, createScope, show } from '../steps/scope.js';
import type { World } from '../world.js';
import { type BadItem, describeBadItems } from './bad-items.js';
import { type Figures, Sums } from './figures.js';

const ITEMS_BETWEEN_PAUSES = 200;
const MOST_ALIKE_SHOWN = 10;

export interface ItemsCheck {
  figures: Figures;
  bad: BadItem[];
  /** The items whose writes another batch has made. */
  repeats: BadItem[];
  price: Micros;
  /** What the undos of the items to send would keep back. */
  setAside: Micros;
  /** With `approve: batch`: what each item adds to the figures, as `markItem` gives it. Empty for one that adds nothing. */
  marks: string[];
}

const carriesInput = ({ mapped }: Candidate): boolean => 'input' in mapped;

function toSubject(state: JobState, world: World, { step: id, contract }: Frozen): RoutingSubject {
  return { state, world, step: { ...newStep(id), contract }, contract, confirms: false };
}

/** An item is evaluated again when its turn comes, and an approval covers it only if this is then the same. */
export async function markItem(state: JobState, world: World, frozen: Frozen): Promise<string> {
  const { input, key, account } = frozen.contract;
  const sums = new Sums();
  sums.add(input);
  const first = (await listDeclaredCandidates(toSubject(state, world, frozen))).find(carriesInput);
  return hashOf([sums.list(), key, account, first?.quote]).slice(0, 12);
}

/** What the item would cost on the route that is tried first. Null if that is unknown. */
async function quoteItem(subject: RoutingSubject, candidates: Candidate[]): Promise<Micros | null> {
  let heldBack: Candidate | undefined;
  for (const candidate of candidates) {
    const last = (await findObjections({ ...subject, candidate, replaces: undefined })).at(-1);
    if (!last) return candidate.quote;
    if (last.approvable || last.gate === 'ceiling') heldBack ??= candidate;
  }
  return heldBack ? heldBack.quote : 0;
}

/** Why no route can carry the item's input. A step that recovers may yet find one that can. */
async function findShapeProblem(subject: RoutingSubject, step: Step, declared: Candidate[]) {
  const [first] = declared;
  if (!first || 'input' in first.mapped || step.recover || declared.some(carriesInput)) return undefined;
  if ((await listCandidates(subject)).some(carriesInput)) return undefined;
  return `${first.route.id} was rejected at input: ${first.mapped.problem}`;
}

/** What the store knows of a write under the item's key. */
async function findEarlierWrite(world: World, { contract, write }: Frozen) {
  if (contract.key === undefined || !write) return undefined;
  const { holders = [] } = (await readOwnKey(world.entries, contract)) ?? {};
  return holders.find(({ hosts, done }) => done && compareHosts(hosts, write.hosts ?? []) === 'same');
}

/** By what it is, each item that ran before a `retry` and stays as it is. */
function listKeptItems(state: JobState, { id }: Step): Map<string, StepState> {
  const kept = new Map<string, StepState>();
  for (const [index, identity] of identifyItems(state.lists[recordKey(id)] ?? []).entries()) {
    const run = findStep(state, `${id}[${index}]`);
    if (run && isKept(state, run)) kept.set(identity, run);
  }
  return kept;
}

class Batch {
  readonly #counts = { toSend: 0, alreadyDone: 0, unknown: 0, skipped: 0, unpriced: 0 };
  readonly #totals = { price: 0, setAside: 0 };
  readonly #sums = new Sums();
  readonly #keys = new Map<string, number>();
  readonly #bad: BadItem[] = [];
  readonly #repeats: BadItem[] = [];
  readonly #firstAlike = new Map<string, { index: number; key?: string }>();
  readonly #alike: BadItem[] = [];
  readonly #marks: string[];
  /** The job as if the step had begun, and none of its items had. */
  readonly #trial: JobState;
  readonly #world: World;
  readonly #step: Step;

  constructor(state: JobState, world: World, step: Step, items: Json[]) {
    this.#trial = { ...state, each: newEach(step.id, items), steps: [], stepIndex: {} };
    this.#world = world;
    this.#step = step;
    this.#marks = step.approve === APPROVE_BATCH ? items.map(() => '') : [];
  }

  addKept(index: number, run: StepState): void {
    if (isWriteDone(run) || run.status === 'succeeded') this.#counts.alreadyDone += 1;
    else this.#counts[writeState(run) === 'unknown' ? 'unknown' : 'skipped'] += 1;
    if (!run.contract || run.status === 'skipped') return;
    this.#takeKey(index, run.contract);
    if (run.write) this.#findAlike(index, run.contract, run.write);
  }

  addGone(): void {
    this.#counts.skipped += 1;
  }

  async add(index: number): Promise<void> {
    const [trial, world, step] = [this.#trial, this.#world, this.#step];
    const id = `${step.id}[${index}]`;
    const evaluated = await catchExpressionError(async () =>
      (await shouldRun(step, createScope(trial, world, id))) ? freezeStep(trial, world, step, id) : undefined,
    );
    if ('problem' in evaluated) this.#bad.push({ index, problem: evaluated.problem });
    else if (!evaluated.value) this.#counts.skipped += 1;
    else if (this.#takeKey(index, evaluated.value.contract)) await this.#addFrozen(index, evaluated.value);
  }

  async #addFrozen(index: number, frozen: Frozen): Promise<void> {
    const { each } = this.#trial;
    for (const { name } of frozen.contract.files) if (each) each.fileNames[recordKey(name)] = true;
    const earlier = await findEarlierWrite(this.#world, frozen);
    const alike = frozen.write && this.#findAlike(index, frozen.contract, frozen.write);
    if (earlier && frozen.write) {
      const { job, input } = earlier;
      if (input === getInputHash(frozen.write)) this.#counts.alreadyDone += 1;
      else this.#bad.push({ index, job, problem: `the key was used with other input by job ${job}` });
      return;
    }
    const subject = toSubject(this.#trial, this.#world, frozen);
    const candidates = await listDeclaredCandidates(subject);
    const problem = await findShapeProblem(subject, this.#step, candidates);
    if (problem) {
      this.#bad.push({ index, problem });
      return;
    }
    const { step: id, contract, write: identity } = frozen;
    const repeat = identity && (await findBatchRepeat(this.#trial, this.#world.entries, id, { contract, identity }));
    if (repeat) this.#repeats.push({ index, job: repeat.job, problem: `job ${repeat.job} has sent ${repeat.what}` });
    if (alike) this.#alike.push(alike);
    const quote = await quoteItem(subject, candidates);
    this.#counts.toSend += 1;
    if (quote === null) this.#counts.unpriced += 1;
    this.#totals.price += quote ?? 0;
    this.#totals.setAside += frozen.setAside ?? 0;
    this.#sums.add(frozen.contract.input);
    if (index < this.#marks.length) this.#marks[index] = await markItem(this.#trial, this.#world, frozen);
  }

  /** Two such items may both be meant, so they are only pointed out. */
  #findAlike(index: number, contract: Contract, identity: WriteIdentity): BadItem | undefined {
    const [hash, { key }] = [hashAlike({ contract, identity }), contract];
    const first = this.#firstAlike.get(hash);
    if (!first) this.#firstAlike.set(hash, { index, key });
    const problem = key === undefined ? 'are equal' : `have the keys ${show(first?.key)} and ${show(key)}`;
    return first && { index, sameAs: first.index, problem: `${problem}, and count as two writes` };
  }

  /** False if an earlier item has it. */
  #takeKey(index: number, { key }: Contract): boolean {
    if (key === undefined) return true;
    const sameAs = this.#keys.get(key);
    if (sameAs === undefined) this.#keys.set(key, index);
    else this.#bad.push({ index, sameAs, problem: `both have the key ${show(key)}` });
    return sameAs === undefined;
  }

  async finish(state: JobState, items: Json[]): Promise<ItemsCheck> {
    const alike = await describeBadItems(state, this.#world, this.#step, items, this.#alike.slice(0, MOST_ALIKE_SHOWN));
    if (this.#alike.length > MOST_ALIKE_SHOWN) alike.push(`so do ${this.#alike.length - MOST_ALIKE_SHOWN} more pairs`);
    const priceUsd = toUsd(this.#totals.price);
    const figures = { items: items.length, ...this.#counts, sums: this.#sums.list(), priceUsd, alike };
    return { figures, bad: this.#bad, repeats: this.#repeats, ...this.#totals, marks: this.#marks };
  }
}

/** The items from `goneFrom` on are no longer in the job's file, and none of them is sent. */
export async function checkItems(
  state: JobState,
  world: World,
  step: Step,
  items: Json[],
  goneFrom = items.length,
): Promise<ItemsCheck> {
  const batch = new Batch(state, world, step, items);
  const kept = listKeptItems(state, step);
  const identities = kept.size > 0 ? identifyItems(items) : [];
  for (const index of items.keys()) {
    const run = kept.get(identities[index] ?? '');
    if (run) batch.addKept(index, run);
    else if (index >= goneFrom) batch.addGone();
    else await batch.add(index);
    if ((index + 1) % ITEMS_BETWEEN_PAUSES === 0) await world.pause?.();
  }
  return batch.finish(state, items);
}
