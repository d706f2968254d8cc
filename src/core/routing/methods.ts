// A sandbox route with an `instruction` has up to three methods: its own recipe, a learned one, and its sub-agent.

import { type Route, routeHash, traitsOf } from '../../language/route.js';
import type { Intent } from '../ledger/events.js';
import { deriveSlot, hashBasis, type Learned } from '../ledger/learned.js';
import { mayReplay } from '../ledger/replay.js';
import { type Attempt, isDeclared } from '../ledger/state.js';
import type { PlannedAttempt, SubAgentBrief } from '../move.js';
import { findAccount } from './accounts.js';
import type { RoutingSubject } from './candidates.js';

type Method = Pick<Intent, 'method'> & Pick<PlannedAttempt, 'learnedRecipe' | 'subAgent'>;

/** The route's first method, or the one that follows that of the attempt `failed`. */
export async function chooseMethod(subject: RoutingSubject, route: Route, failed?: Attempt): Promise<Method> {
  const { sandbox } = traitsOf(route);
  if (!sandbox?.instruction) return {};
  if (sandbox.recipe && !failed) return { method: 'recipe' };
  const author = findAuthor(subject);
  const learnedRecipe = author === 'catalog' && failed?.method !== 'learned' && (await findRecipe(subject, route));
  if (learnedRecipe) return { method: 'learned', learnedRecipe };
  return { method: 'sub-agent', subAgent: { author, recipeFailure: failed?.verdict?.failure?.message } };
}

function findAuthor({ state, step, confirms }: RoutingSubject): SubAgentBrief['author'] {
  if (confirms || !step.proposal || 'route' in step.proposal) return 'catalog';
  return isDeclared(state, step) ? 'recovery' : 'goal';
}

async function findRecipe({ world, contract }: RoutingSubject, route: Route): Promise<Learned | undefined> {
  // If the memory cannot be read, the sub-agent does the work.
  const learned = await world.learned?.(deriveSlot(contract, route.id)).catch(() => undefined);
  if (learned?.basis !== hashBasis(routeHash(route), findAccount(world.catalog, route.account))) return undefined;
  // Rule: a learned write is replayed only once a person has approved it.
  if (!mayReplay(learned)) return undefined;
  return learned;
}
