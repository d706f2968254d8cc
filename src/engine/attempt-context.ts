// What a driver gives to one attempt, or to one turn of the planner.

import type { Redactor } from '../base/redact.js';
import type { JobState } from '../core/ledger/state.js';
import type { PlannedAttempt } from '../core/move.js';
import type { World } from '../core/world.js';
import type { Originals } from './originals.js';
import type { Ports, Workspace } from './ports.js';
import type { Slot } from './slots.js';
import type { AttemptRequest, Meter } from './transport.js';

export interface AttemptContext {
  ports: Ports;
  state: JobState;
  world: Omit<World, 'now'>;
  redactor: Redactor;
  /** Missing where an attempt is made apart from a driver. */
  originals?: Originals;
  meter: Meter;
  slot?: Slot;
  /** Stores that the attempt waits between two of its requests. With `isRefusal`, other jobs keep off its route too. */
  announce?(delay: { until: number; reason: string; isRefusal: boolean }): void;
  recordWrite?: AttemptRequest['recordWrite'];
  /** Aborts with an `AbortError` when the driver gives the attempt up. */
  controller: AbortController;
}

/** An attempt that is under way. */
export interface OpenAttempt extends AttemptContext {
  planned: PlannedAttempt;
  /** Opens the attempt's folder on first use. */
  workspace(): Promise<Workspace>;
}
