// One step from its frozen contract to its end, as the core decides it, with at most one route broken. No time passes.

import { whyUndiscoverable } from '../core/discovery/evidence.js';
import type { NewEvent, Verdict } from '../core/ledger/events.js';
import { apply } from '../core/ledger/fold.js';
import { type FrozenStep, getStep, type JobState } from '../core/ledger/state.js';
import type { Ask, FailMove, PlannedAttempt } from '../core/move.js';
import { decideStep } from '../core/steps/decide-step.js';
import { type Baseline, type DrillContext, runAttempt } from './baseline.js';
import { injectFault } from './inject-fault.js';
import type { Ending, Fault } from './report.js';
import { makeSample, makeSampleResponse } from './samples.js';

/** Only a poll that is repeated very often gets this far. */
const MOST_MOVES = 5000;
const TEMPORARY_FAULTS: Fault[] = ['rate-limited', 'reply lost'];

type Outcome = Omit<Ending, 'seconds' | 'trail'>;

interface FaultTarget {
  route: string;
  confirms: boolean;
  fault: Fault;
}

/** A copy in which the step `id` can go on alone. Steps that have ended are shared, as nothing changes them. */
function fork(state: JobState, id: string): JobState {
  const { steps, active, fatal, artifacts, outputs, each } = state;
  return {
    ...state,
    steps: steps.map((step) => (step.id === id ? structuredClone(step) : step)),
    active: [...active],
    fatal: [...fatal],
    artifacts: [...artifacts],
    outputs: { ...outputs },
    statuses: { ...state.statuses },
    each: each && { ...each },
  };
}

export class Trial {
  readonly state: JobState;
  readonly step: FrozenStep;
  /** When the fault was first injected, if the step came to the broken route at all. */
  faultAt: number | undefined;
  #now: number;
  #isApplied = false;
  #tookWrongOutput = false;
  readonly #trail: string[] = [];

  constructor(
    private readonly context: DrillContext,
    private readonly baseline: Baseline,
    start: JobState,
    id: string,
    private readonly broken?: FaultTarget,
  ) {
    this.state = fork(start, id);
    this.step = getStep(this.state, id) as FrozenStep;
    this.#now = start.updatedAt;
    if (!broken) return;
    // A fallback is tried only after the routes before it have failed, so the broken route is moved to the front.
    const { contract } = this.step;
    const order = broken.confirms ? contract.confirm : contract;
    if (order) order.prefer = [broken.route, ...order.prefer];
  }

  async run(): Promise<Ending> {
    const startedAt = this.#now;
    const ending = await this.#play();
    return { ...ending, seconds: Math.round((this.#now - startedAt) / 100) / 10, trail: this.#trail.slice(0, 20) };
  }

  async #play(): Promise<Outcome> {
    for (let moves = 0; moves < MOST_MOVES; moves++) {
      const move = await decideStep(this.state, { ...this.context.world, now: this.#now }, this.step);
      if (move.kind === 'ask' || move.kind === 'fail') return this.#stopped(move);
      if (move.kind === 'sleep') this.#now = move.until;
      else if (move.kind === 'attempt') await this.#attempt(move);
      else if (move.events.some(({ type }) => type === 'step.ended')) return this.#done();
      else this.#record(...move.events);
    }
    return { outcome: 'fails', reason: 'it polls without end' };
  }

  #record(...events: NewEvent[]): void {
    for (const event of events) apply(this.state, { ...event, at: this.#now });
  }

  #done(): Outcome {
    const by = this.step.attempts.at(-1)?.route;
    const confirmedBy = this.step.confirmations.at(-1)?.attempts.at(-1)?.route;
    if (!this.#tookWrongOutput || confirmedBy !== undefined) return { outcome: 'recovered', by, confirmedBy };
    return {
      outcome: 'undetected',
      by,
      reason: 'nothing in `output` or `checks` refuses an unrelated text as the result',
    };
  }

  #stopped(move: Ask | FailMove): Outcome {
    const { job } = this.state.created;
    if (move.kind === 'fail') {
      const recover = move.exhausted && !move.fatal ? job.steps[this.state.cursor]?.recover : undefined;
      const searches = recover === 'search' && !whyUndiscoverable(this.step.contract);
      return { outcome: recover === 'model' ? 'planner' : searches ? 'search' : 'fails', reason: move.failure.message };
    }
    const [first = '', ...rest] = move.wait.question.split('\n');
    const reason = [first, ...rest.filter((text) => move.wait.about === 'route' && / gate\b/.test(text))].join(' ');
    return job.ask ? { outcome: 'waits', reason } : { outcome: 'fails', reason: `the job says ask: false. ${reason}` };
  }

  async #attempt(planned: PlannedAttempt): Promise<void> {
    const { step, confirms, route } = planned;
    // A drill breaks a route with all its methods, so none takes over from another.
    const intent = { ...planned.intent, method: undefined };
    const attempt = this.state.attemptCount;
    this.#record({ type: 'attempt.started', step, attempt, intent, confirms: confirms || undefined });
    const verdict = (await this.#brokenVerdict(planned)) ?? (await this.#baselineVerdict(planned));
    this.#record({ type: 'attempt.ended', step, attempt, verdict });
    this.#trail.push(verdict.outcome === 'ok' ? route.id : `${route.id}-${verdict.outcome.toUpperCase()}`);
  }

  async #brokenVerdict(planned: PlannedAttempt): Promise<Verdict | undefined> {
    const { broken, context } = this;
    if (broken?.route !== planned.route.id || broken.confirms !== planned.confirms) return undefined;
    // A temporary fault would be over after the `confirm` read before the write, and so miss the read after it.
    const isBeforeWrite = planned.confirms && this.step.confirmations.at(-1)?.before !== undefined;
    if (isBeforeWrite && TEMPORARY_FAULTS.includes(broken.fault)) return undefined;
    const injected = injectFault(broken.fault, planned, this.#now, this.faultAt);
    if (!injected) return undefined;
    this.faultAt ??= this.#now;
    const clock = { now: () => this.#now, after: () => () => {} };
    const ports = { ...context.ports, clock, transport: async () => injected.transport };
    const verdict = await runAttempt({ ...context, ports }, this.state, planned);
    this.#now = injected.endsAt;
    this.#isApplied ||= injected.applies && !planned.confirms;
    this.#tookWrongOutput ||= verdict.outcome === 'ok' && !verdict.pending && !planned.confirms;
    return verdict;
  }

  async #baselineVerdict(planned: PlannedAttempt): Promise<Verdict> {
    const { verdict } = await this.baseline.learn(this.state, planned);
    if (verdict && (verdict.outcome !== 'ok' || !planned.confirms)) return verdict;
    const { output: shape, confirm } = this.step.contract;
    const output = makeSample(shape);
    if (planned.confirms) {
      return {
        outcome: 'ok',
        output: null,
        finding: this.#isApplied ? { result: 'found', output } : { result: 'absent' },
      };
    }
    this.#isApplied = true;
    return { outcome: 'ok', output, response: confirm && makeSampleResponse(confirm.input) };
  }
}
