// Makes the reads that the core decides on, in real time and at their real price, for a job that is stored nowhere.
import { Redactor } from '../base/redact.js';
import { isPlainCall } from '../core/discovery/near-routes.js';
import type { NewEvent } from '../core/ledger/events.js';
import { apply } from '../core/ledger/fold.js';
import { getStep, type JobState } from '../core/ledger/state.js';
import type { Move, PlannedAttempt } from '../core/move.js';
import { overCeiling } from '../core/routing/budget.js';
import type { World } from '../core/world.js';
import { performAttempt } from '../engine/attempt.js';
import type { Ports } from '../engine/ports.js';
import type { Meter } from '../engine/transport.js';

/** Someone is waiting at a terminal. */
const LONGEST_SLEEP_MS = 10_000;

export class Reader {
  readonly redactor = new Redactor();

  constructor(
    readonly ports: Ports,
    readonly world: Omit<World, 'now'>,
    readonly state: JobState,
  ) {}

  now(): World {
    return { ...this.world, now: this.ports.clock.now() };
  }

  /** Follows `decide` until the step would end. Gives why it has no result, if it has none. */
  async read(decide: (world: World) => Promise<Move>): Promise<string | undefined> {
    for (;;) {
      const move = await decide(this.now());
      if (move.kind === 'fail') return move.failure.message;
      if (move.kind === 'ask') return `it needs a person: ${move.wait.question.split('\n', 2).join(' ')}`;
      if (move.kind === 'sleep') {
        const ms = move.until - this.ports.clock.now();
        if (ms > LONGEST_SLEEP_MS) return `it would wait for ${move.reason}`;
        await new Promise<void>((resolve) => this.ports.clock.after(ms, resolve));
      } else if (move.kind === 'attempt') {
        if (!isPlainCall(move.route)) return `${move.route.id} is a sandbox or a model, whose result is no evidence`;
        await this.#attempt(move);
      } else if (move.events.some(({ type }) => type === 'step.ended')) return undefined;
      else this.#record(...move.events);
    }
  }

  #record(...events: NewEvent[]): void {
    for (const event of events) apply(this.state, { ...event, at: this.ports.clock.now() });
  }

  async #attempt(planned: PlannedAttempt): Promise<void> {
    const { ports, state, world, redactor } = this;
    const { step, intent } = planned;
    const attempt = state.attemptCount;
    const meter: Meter = {
      reserve: async (micros) => {
        if (await overCeiling(state, this.now(), getStep(state, step), micros)) return undefined;
        const charge = state.chargeCount;
        this.#record({ type: 'charge.reserved', charge, micros, step, attempt });
        return { settle: async (cost) => this.#record({ type: 'charge.settled', charge, micros: cost }) };
      },
    };
    this.#record({ type: 'attempt.started', step, attempt, intent });
    const context = { ports, state, world, redactor, meter, controller: new AbortController() };
    this.#record({ type: 'attempt.ended', step, attempt, verdict: await performAttempt(context, planned) });
  }
}
