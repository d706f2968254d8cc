// Finds the weak spots that the drill of one step has shown.
import type { Step } from '../language/job.js';
import type { Route } from '../language/route.js';
import type { DrillFinding, Ending, RouteDrill, StepDrill } from './report.js';

interface Drilled {
  declared: Step;
  drill: StepDrill;
  /** How it ended with nothing broken. */
  faultless: Ending;
  routes: Route[];
  /** A person is meant to do it. */
  isForPeople: boolean;
  /** The end of a message that names the routes which could be proven for it. */
  nearMatches: string;
}

const WHAT_FOLLOWS: Record<Ending['outcome'], string> = {
  recovered: 'recovers',
  waits: 'waits for a person',
  fails: 'fails',
  search: 'is left to a search',
  planner: 'is left to the planner',
  undetected: 'takes a wrong result',
};

function* findSinglePoint(
  { declared }: Drilled,
  routes: RouteDrill[],
  route: string | undefined,
  of: string,
  advice = '',
) {
  const down = routes.find((one) => one.route === route)?.trials.find(({ fault }) => fault === 'down');
  // The job is written to go on without this step.
  if (!down || down.outcome === 'recovered' || (down.outcome === 'fails' && declared.onFailure === 'continue')) return;
  const message = `${route} is a single point of failure of ${of}: when it is down, the step ${WHAT_FOLLOWS[down.outcome]}${advice}`;
  yield { kind: 'single point of failure', step: declared.id, route, message } satisfies DrillFinding;
}

export function* listFindings(drilled: Drilled): Generator<DrillFinding> {
  const { declared, drill, faultless, routes, isForPeople } = drilled;
  const step = declared.id;
  if (faultless.outcome !== 'recovered' && !isForPeople) {
    const message = `with nothing broken by the drill, step ${step} ${WHAT_FOLLOWS[faultless.outcome]}: ${faultless.reason}`;
    yield { kind: 'no working route', step, message };
  }
  yield* findSinglePoint(drilled, drill.routes, faultless.by, `step ${step}`, drilled.nearMatches);
  yield* findSinglePoint(drilled, drill.confirm?.routes ?? [], faultless.confirmedBy, `the confirm of step ${step}`);
  if (declared.effect !== 'write' || declared.confirm) return;
  const usable = drill.routes.filter(({ basis }) => basis !== 'rejected').map(({ route }) => route);
  for (const { id, idempotency } of routes) {
    if (idempotency || (usable.length > 0 && !usable.includes(id))) continue;
    const message = `the write of step ${step} by ${id} cannot be confirmed: the step has no \`confirm\`, and the route no \`idempotency\``;
    yield { kind: 'unconfirmable write', step, route: id, message };
  }
}
