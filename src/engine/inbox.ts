// Where work in flight leaves its results and requests for the driver. Only the driver's loop touches the state, so nothing needs a lock.

import type { Micros } from '../base/money.js';
import type { NewEvent, NewEventOf } from '../core/ledger/events.js';
import type { Clock } from './ports.js';
import type { Meter } from './transport.js';

/** Something that happened. Unlike a decision, it stays true when its commit loses a race, and is recorded again. */
export interface Fact {
  event: NewEvent;
  at: number;
}

export interface Payer {
  step?: string;
  attempt?: number;
}

export interface MoneyRequest extends Payer {
  micros: Micros;
  model?: string;
  provider?: string;
  /** Called with the charge's number once it is stored, or with undefined if it is refused. */
  answer(charge: number | undefined): void;
}

/** A request of a write, which leaves only once it is on record. */
export interface SendRequest {
  event: NewEventOf<'write.sending'>;
  /** Called with true once it is stored, or with undefined if it is refused. */
  answer(isStored: true | undefined): void;
}

export class Inbox {
  facts: Fact[] = [];
  requests: (MoneyRequest | SendRequest)[] = [];
  readonly #clock: Clock;
  #isClosed = false;
  #hasNews = false;
  #wake: (() => void) | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  post(event: NewEvent): void {
    this.facts.push({ event, at: this.#clock.now() });
  }

  /** Wakes the driver. */
  notify(): void {
    this.#hasNews = true;
    this.#wake?.();
  }

  /** Says whether `notify` was called since the last call. */
  takeNews(): boolean {
    const hasNews = this.#hasNews;
    this.#hasNews = false;
    return hasNews;
  }

  /** Resolves when `notify` is called, or after `ms`. */
  async wait(ms: number): Promise<void> {
    if (this.#hasNews) return;
    let cancel: (() => void) | undefined;
    await new Promise<void>((resolve) => {
      this.#wake = resolve;
      cancel = this.#clock.after(ms, resolve);
    });
    this.#wake = undefined;
    cancel?.();
  }

  meter(payer: Payer): Meter {
    return {
      reserve: async (micros, model, provider) => {
        const charge = await new Promise<number | undefined>((answer) => {
          if (this.#isClosed) return answer(undefined);
          this.requests.push({ ...payer, micros, model, provider, answer });
          this.notify();
        });
        if (charge === undefined) return undefined;
        return {
          // This does not wake the driver, so that a settlement shares its commit with the reply that it paid for.
          settle: async (spent, usage) => this.post({ type: 'charge.settled', charge, micros: spent, usage }),
          noteThrottled: (message, retryAt) => {
            this.post({ type: 'job.delayed', step: payer.step, until: retryAt, reason: `its model (${message})` });
            this.notify();
          },
        };
      },
    };
  }

  /** Rejects if the request must not leave. */
  async recordWrite(event: SendRequest['event']): Promise<void> {
    const isStored = await new Promise<true | undefined>((answer) => {
      if (this.#isClosed) return answer(undefined);
      this.requests.push({ event, answer });
      this.notify();
    });
    if (!isStored) throw new Error('it was not sent, because the job has stopped');
  }

  /** Refuses all money and all writes from now on. */
  close(): void {
    this.#isClosed = true;
    for (const request of this.requests.splice(0)) request.answer(undefined);
  }
}
