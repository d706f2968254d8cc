// What each route of a step does with no fault injected. A harmless read runs once, and the rest are assumed to pass.

import { Redactor } from '../base/redact.js';
import type { Verdict } from '../core/ledger/events.js';
import type { JobState } from '../core/ledger/state.js';
import type { PlannedAttempt } from '../core/move.js';
import type { World } from '../core/world.js';
import { performAttempt } from '../engine/attempt.js';
import type { Ports } from '../engine/ports.js';
import type { Meter } from '../engine/transport.js';
import { timeoutMs, traitsOf } from '../language/route.js';
import type { RouteDrill } from './report.js';

const TIMEOUT_MS = { sandbox: 60_000, other: 5000 };
const FREE_ONLY: Meter = { reserve: async (micros) => (micros === 0 ? { settle: async () => {} } : undefined) };

export interface DrillContext {
  ports: Ports;
  world: Omit<World, 'now'>;
}

/** With no `verdict`, the route is assumed to pass. */
type BaselineResult = Pick<RouteDrill, 'basis' | 'reason'> & { verdict?: Verdict };

export function runAttempt({ ports, world }: DrillContext, state: JobState, planned: PlannedAttempt): Promise<Verdict> {
  const attemptContext = { ports, state, world, redactor: new Redactor(), meter: FREE_ONLY };
  return performAttempt({ ...attemptContext, controller: new AbortController() }, planned);
}

function whyNotRun({ route, contract, intent }: PlannedAttempt): string | undefined {
  // A route that is labelled `write` is not run even where a review lets it serve a read.
  if (contract.effect === 'write' || route.effect === 'write') return 'it writes';
  if (intent.quote !== 0) return 'it costs money';
  const { sandbox, model } = traitsOf(route);
  return model || (sandbox && !sandbox.recipe) ? 'it needs a model' : undefined;
}

/** Whether the failure shows a broken route. With no network, a command or a sandbox fails just as a broken one does. */
function isAtFault({ route }: PlannedAttempt, verdict: Exclude<Verdict, { outcome: 'ok' }>): boolean {
  const { sandbox, drillTrustsFailure } = traitsOf(route);
  if (verdict.failure.class === 'transient' || sandbox?.instruction) return false;
  if (verdict.failure.class !== 'route_unavailable' || drillTrustsFailure === 'always') return true;
  return drillTrustsFailure === 'ifNothingWasSent' && verdict.unsent === true;
}

export class Baseline {
  readonly #known = new Map<string, BaselineResult>();

  /** `withheld` says why an attempt may not be real. `afterWrite`: a read may fail for want of an earlier write. */
  constructor(
    private readonly context: DrillContext,
    private readonly withheld: (planned: PlannedAttempt) => string | undefined,
    private readonly afterWrite: boolean,
  ) {}

  lookUp(route: string, confirms: boolean): BaselineResult | undefined {
    return this.#known.get(`${confirms} ${route}`);
  }

  async learn(state: JobState, planned: PlannedAttempt): Promise<BaselineResult> {
    const known = this.lookUp(planned.route.id, planned.confirms) ?? (await this.#find(state, planned));
    this.#known.set(`${planned.confirms} ${planned.route.id}`, known);
    return known;
  }

  async #find(state: JobState, planned: PlannedAttempt): Promise<BaselineResult> {
    const reason = whyNotRun(planned) ?? this.withheld(planned);
    if (reason !== undefined) return { basis: 'assumed', reason };
    const { route } = planned;
    const patience = TIMEOUT_MS[traitsOf(route).sandbox ? 'sandbox' : 'other'];
    const deadline = Date.now() + Math.min(patience, timeoutMs(route));
    const verdict = await runAttempt(this.context, state, { ...planned, intent: { ...planned.intent, deadline } });
    if (verdict.outcome === 'ok') {
      return verdict.pending ? { basis: 'assumed', reason: '`until` does not hold yet' } : { basis: 'ran', verdict };
    }
    const { message } = verdict.failure;
    const mayLackWrite = this.afterWrite && !planned.confirms;
    if (!mayLackWrite && isAtFault(planned, verdict)) return { basis: 'broken', reason: message, verdict };
    const caveat = mayLackWrite ? 'perhaps for want of an earlier write' : 'perhaps only from here or for now';
    return { basis: 'assumed', reason: `it was tried and failed, ${caveat}: ${message}` };
  }
}
