// The blocked requests to the site that stop a write if an action caused them, and whether one did.
import { describePlace } from './error.js';
import { identifyRequest, type Outgoing } from './outgoing.js';

interface Blocked {
  message: string;
  reads: boolean;
}

export class BlockedWrites {
  /** `loading` lasts from a page's arrival to the first action on it. */
  #phase: 'loading' | 'acting' | 'resting' = 'loading';
  /** What pages sent as they loaded, such as a count of views: each request, and each place. */
  readonly #unprompted = new Set<string>();
  #caused: Blocked | undefined;

  notePageArrived(): void {
    this.#phase = 'loading';
  }

  noteActionBegan(): void {
    this.#phase = 'acting';
  }

  noteActionEnded(): void {
    if (this.#phase === 'acting') this.#phase = 'resting';
  }

  /** A request between two actions counts as caused too, since a page may save a field a moment after it is filled. */
  add(request: Outgoing, blocked: Blocked): void {
    const place = describePlace(request.url);
    const identity = identifyRequest(request);
    if (this.#phase === 'loading') this.#unprompted.add(place).add(identity);
    // One endpoint may take both a page's heartbeat and its changes, so during an action the place is not enough.
    const mayBeRoutine = this.#phase === 'resting' || request.type === 'Ping';
    if (!this.#unprompted.has(mayBeRoutine ? place : identity)) this.#caused ??= blocked;
  }

  /** The first request that an action caused, since the last call. */
  takeCaused(): Blocked | undefined {
    const caused = this.#caused;
    this.#caused = undefined;
    return caused;
  }
}
