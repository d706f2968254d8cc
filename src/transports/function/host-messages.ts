// What Byway and the process that holds a module say to each other.
import type { Ending, ModuleCall } from './call.js';

/** A call is sent only after `prepare` has said `ready`, so whatever goes wrong before that has applied nothing. */
export type HostRequest = { id: number } & (
  | { type: 'prepare'; reference: string; isReused: boolean }
  | { type: 'call'; call: ModuleCall }
  | { type: 'abort' }
);

/** `missing` is said of the file or the export, and `broken` of a module that does not load. */
export interface ModuleProblem {
  state: 'missing' | 'broken';
  message: string;
}

export type Readiness = { state: 'ready' } | { state: 'edited' } | ModuleProblem;

export interface HostReply {
  id: number;
  value: Readiness | Ending;
}

/** How long a function whose signal has aborted gets to clean up, and a process to hand over what it printed. */
export const GRACE_MS = 250;

/** The function may have left something running, which must not land after Byway has looked for the write. */
export const mayGoOn = (ending: Ending, isWrite: boolean): boolean =>
  ending.kind === 'lost' || (isWrite && ending.kind === 'threw' && ending.mayHaveApplied);
