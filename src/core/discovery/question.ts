// Shows a person a route that could not be proven.
import { describeTarget, type Route, routeHash } from '../../language/route.js';
import type { Match } from '../ledger/match.js';
import type { Attempt, FrozenStep } from '../ledger/state.js';
import type { Ask } from '../move.js';
import { mapInput } from '../routing/route-input.js';
import { ask, describeStep } from '../steps/questions.js';
import { show } from '../steps/scope.js';
import { describeMapping } from './describe.js';

/** `route` has the match's mapping. The approval is a grant, as at a gate, and so holds for exactly that route. */
export async function askAboutMatch(step: FrozenStep, route: Route, { quote }: Attempt, match: Match): Promise<Ask> {
  const mapped = await mapInput(route, step.contract.input);
  const input = 'input' in mapped ? mapped.input : {};
  const granted = step.grants.filter((grant) => grant.route === route.id && grant.quote === quote);
  const gates = ['verify' as const, ...granted.flatMap((grant) => grant.gates)];
  const grant = { route: route.id, routeHash: routeHash(route), quote, gates };
  return ask(step, { about: 'route', choices: ['approve', 'deny'], cause: 'approval', grant }, [
    `Does the route ${route.id} (${route.does.at(-1)}) do the same as ${describeStep(step)}?`,
    `The step's own routes failed, and this one is not proven: ${match.doubts?.join('; ')}.`,
    `It read ${describeTarget(route, input)} with ${show(input, 2000)}`,
    ...describeMapping(match.mapping),
    `It gave: ${match.records}`,
    'If you approve, it is read again, and from then on serves such steps with any input and no question.',
  ]);
}
