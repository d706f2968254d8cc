// Keeps and forgets what attempts learn, in the memory that outlives jobs.

import { hashOf, type JsonObject } from '../base/json.js';
import { isoTime } from '../base/time.js';
import { applyMapping } from '../core/discovery/mapping.js';
import type { Contract } from '../core/ledger/contract.js';
import type { Verdict } from '../core/ledger/events.js';
import { deriveReviewSlot, deriveSlot, hashBasis, type Learned, learnedSchema } from '../core/ledger/learned.js';
import { mayReplay } from '../core/ledger/replay.js';
import { getStep } from '../core/ledger/state.js';
import { allowsTakeover } from '../core/ledger/takeovers.js';
import { findAccount } from '../core/routing/accounts.js';
import { rebuildRoute } from '../core/routing/learned-candidates.js';
import { listInputsRead } from '../language/expression/evaluate.js';
import type { Failure } from '../language/failure.js';
import { hashedRoute, type Route, routeHash } from '../language/route.js';
import type { AttemptContext, OpenAttempt } from './attempt-context.js';
import type { Memory } from './ports.js';
import type { Outcome } from './transport.js';

export const KIND = 'learned';

export async function recall(memory: Memory, slot: string): Promise<Learned | undefined> {
  return learnedSchema.safeParse(await memory.get(KIND, slot)).data;
}

export const remember = (memory: Memory, slot: string, learned: Learned): Promise<void> =>
  memory.put(KIND, slot, JSON.parse(JSON.stringify(learned)));

/** The route as it served, and its definition in the catalog if it has one. */
export interface Found extends Pick<Learned, 'job' | 'discovered' | 'proof'> {
  contract: Pick<Contract, 'do' | 'effect'>;
  route: Route;
  definition?: Route;
  /** It is a catalog's route under other names, and no recipe. */
  isMapped?: boolean;
  approvedBy?: string;
}

type Keeper = Pick<AttemptContext, 'ports' | 'world' | 'redactor'>;

function listMappedInputs({ map }: Route): Record<string, string> {
  const pairs = Object.entries(map).flatMap(([name, source]) => listInputsRead(source).map((from) => [name, from]));
  return Object.fromEntries(pairs);
}

function describeLearned({ ports, world, redactor }: Keeper, slot: string, found: Found): Learned {
  const { contract, route, definition, job, discovered, proof, approvedBy } = found;
  const basis = hashBasis(definition && routeHash(definition), findAccount(world.catalog, route.account));
  const written: JsonObject = JSON.parse(JSON.stringify(hashedRoute(route)));
  const learnedAt = isoTime(ports.clock.now());
  return {
    format: 1,
    id: hashOf([slot, basis, hashedRoute(route)]).slice(0, 12),
    do: contract.do,
    account: route.account ?? null,
    effect: contract.effect,
    // A catalog's address may hold a token that came from a variable. A replay reads only the mapping from here.
    route: found.isMapped ? { ...redactor.value(written), map: route.map, fields: route.fields } : written,
    mapping: found.isMapped ? listMappedInputs(route) : undefined,
    discovered,
    proof,
    basis,
    learnedAt,
    job,
    approval: approvedBy === undefined ? undefined : { by: approvedBy, at: learnedAt },
  };
}

/** A route that is found again keeps all that speaks for it. */
function merge(known: Learned, fresh: Learned): Learned {
  if (!fresh.approval && !fresh.proof) return known;
  const { approval = fresh.approval, discovered = fresh.discovered } = known;
  return { ...fresh, approval, discovered, proof: fresh.proof ?? known.proof };
}

/** Whether the route that is known is worth more than another that was just found. */
async function outranks({ world }: Keeper, known: Learned, fresh: Learned): Promise<boolean> {
  if (mayReplay(fresh)) return false;
  // One that awaits approval is not replaced, since someone may be reading it.
  if (!mayReplay(known)) return known.basis === fresh.basis;
  // A read that is proven or approved may only have been down.
  return (
    known.effect === 'read' && known.mapping !== undefined && (await rebuildRoute(world.catalog, known)) !== undefined
  );
}

/** Gives what the slot holds afterwards, or nothing if another route keeps its place there. */
export async function keepLearned(keeper: Keeper, slot: string, found: Found): Promise<Learned | undefined> {
  const { memory } = keeper.ports;
  const [known, fresh] = [await recall(memory, slot), describeLearned(keeper, slot, found)];
  const isSame = known?.id === fresh.id;
  if (known && !isSame && (await outranks(keeper, known, fresh))) return mayReplay(known) ? undefined : known;
  const learned = isSame ? merge(known, fresh) : fresh;
  if (learned !== known) await remember(memory, slot, learned);
  return learned;
}

function noteLearned(learned: Learned | undefined): string {
  if (!learned) return 'Not learned: the step already has a learned route that is proven or approved.';
  const { id, effect, discovered } = learned;
  if (mayReplay(learned))
    return `Learned as ${id}: the next step that does this needs no ${discovered ? 'search' : 'model'}.`;
  const why = effect === 'write' ? 'It writes' : 'A model picked it';
  return `Learned as ${id}. ${why}, so it waits for \`byway routes learned approve ${id}\`.`;
}

/** Gives the note for the receipt. A site that is down, or that refuses, says nothing against what was learned. */
async function recordReplay(memory: Memory, slot: string, id: string, failure?: Failure): Promise<string> {
  if (!failure) return `Replayed the learned route ${id}, with no model.`;
  const isAtFault = ['route_unavailable', 'wrong_output', 'ambiguous_completion'].includes(failure.class);
  const known = await recall(memory, slot);
  // A mapped read fails for a record that is missing, as every route does, and its proof may not be had again.
  const isMappedRead = known?.mapping !== undefined && known.effect === 'read';
  const isForgotten = isAtFault && !isMappedRead;
  // Another job may have learned it anew meanwhile.
  if (isForgotten && known?.id === id) await memory.delete(KIND, slot);
  return isMappedRead
    ? `This is the learned route ${id}.`
    : `The learned route ${id} failed${isForgotten ? ', and is forgotten' : ''}: ${failure.message}`;
}

/** A person approved the tool as a read for this step, and need not do so for any other. */
async function keepReview(context: OpenAttempt): Promise<void> {
  const { state, world, planned } = context;
  const { id } = planned.route;
  const isGranted = getStep(state, planned.step).grants.some(
    ({ route, gates }) => route === id && gates.includes('effect'),
  );
  const definition = isGranted && (await world.catalog.route(id));
  if (!definition) return;
  await keepLearned(context, deriveReviewSlot(id), {
    contract: { do: definition.does[0] ?? id, effect: 'read' },
    route: { ...definition, reviewed: 'read' },
    definition,
    job: state.created.id,
    approvedBy: state.answers.findLast(({ step }) => step === planned.step)?.by,
  });
}

/** Keeps what a model or a search found, and forgets what no longer works. Gives the notes for the receipt. */
export async function learnFromAttempt(context: OpenAttempt, outcome: Outcome, verdict: Verdict): Promise<string[]> {
  const { state, world, planned } = context;
  const { memory } = context.ports;
  const { route, contract, intent, learned, learnedRecipe, subAgent } = planned;
  const { failure, match } = verdict;
  const keep = async (slot: string, found: Omit<Found, 'contract' | 'job'>) =>
    noteLearned(await keepLearned(context, slot, { ...found, contract, job: state.created.id }));
  const notes: string[] = [];
  await keepReview(context);

  if (intent.method === 'recipe' && failure) notes.push(`The route's recipe failed: ${failure.message}`);
  if (learnedRecipe) notes.push(await recordReplay(memory, deriveSlot(contract, route.id), learnedRecipe.id, failure));
  if (outcome.ok && !failure) {
    const { lesson, learned: found } = outcome;
    if (lesson && 'reason' in lesson) notes.push(`Not learned: ${lesson.reason}.`);
    if (found && subAgent?.author === 'catalog')
      notes.push(await keep(deriveSlot(contract, route.id), { route: found.route, definition: route }));
    if (found && subAgent?.author === 'recovery') notes.push(await keep(deriveSlot(contract), { route: found.route }));
  }

  // What the planner found is a whole route, which has not failed while another of its methods may take over.
  if (learned && !allowsTakeover(intent, verdict))
    notes.push(await recordReplay(memory, deriveSlot(contract), learned, failure));
  const definition = match && !failure && !learned && (await world.catalog.route(route.id));
  if (definition) {
    const { mapping, proof, approvedBy } = match;
    const found = { route: applyMapping(definition, mapping), definition, isMapped: true, proof, approvedBy };
    notes.push(await keep(deriveSlot(contract), { ...found, discovered: intent.trial }));
  }
  return notes;
}
