// What the core needs of a planner. A planner only makes requests and chooses words. It records no event itself, so
// every request passes the core's checks.

import type { Json, JsonObject } from '../../base/json.js';
import type { Failure } from '../../language/failure.js';
import type { Effect } from '../../language/fields.js';
import type { FileSpec } from '../../language/job.js';
import type { Route } from '../../language/route.js';
import type { Prompt } from '../ledger/model.js';
import type { PlannerState } from '../ledger/planner-state.js';
import type { FrozenStep, JobState, StepState } from '../ledger/state.js';

/** The parts of a contract that the planner may choose, whatever does the step. */
interface Terms {
  account?: string;
  effect?: Effect;
  output?: Json;
  files?: string[];
  /** Read again, although an equal call has succeeded. */
  fresh?: boolean;
}

export interface RequestArguments {
  search_routes: { query: string };
  inspect_route: { id: string };
  run_step: Terms & { do: string; input: JsonObject; only?: string[] };
  browse: Terms & { instruction: string; url: string; commits?: number };
  desktop: Terms & { instruction: string; url?: undefined; commits?: undefined };
  save_file: { name: string; content: Json };
  ask_person: { question: string };
  finish: { summary: string; output?: Json };
  give_up: { reason: string };
  use_route: { id: string; inputs: Record<string, string>; fixed: JsonObject; fields: Record<string, string> };
}
export type RequestName = keyof RequestArguments;
export type Request = { [Name in RequestName]: { name: Name; args: RequestArguments[Name] } }[RequestName];

/** A `refused` call is one that the job does not allow. An `invalid` one could not be understood. */
export type CallRefusal = { status: 'refused' | 'invalid'; reason: string; problems?: string[] };

export type CallOutcome =
  | CallRefusal
  | { status: 'ok'; step: StepState; isRepeat?: true }
  | { status: 'failed'; step: StepState; failure: Failure; recoveriesLeft?: number }
  | ({ status: 'told' } & ({ matches: Route[] } | { route: Route } | { answer: Json } | { job: 'done' | 'failed' }));

export interface PlannerView {
  state: JobState;
  planner: PlannerState;
  /** The declared step under recovery. Without one, the planner works on the goal. */
  step?: FrozenStep;
  /** False if the catalog is known to have no route that the job may use. */
  hasRoutes: boolean;
  /** The files that the job must make, with their names filled in. */
  files(): Promise<FileSpec[] | undefined>;
}

export type PlannerMove =
  /** Adds a message to the transcript, or with `restart` begins a new transcript with it. */
  | { kind: 'tell'; text: string; restart?: true }
  | { kind: 'turn'; instructions: Omit<Prompt, 'messages'> }
  /** The request made by the first tool call that has no answer yet. */
  | { kind: 'call'; request: Request | CallRefusal };

/** Each text is stored once, as it was given, so the transcript only grows. No state is ever read from one. */
export interface Planner {
  next(view: PlannerView): Promise<PlannerMove>;
  describeOutcome(outcome: CallOutcome): string;
  describeRecovery(state: JobState, step: FrozenStep, failure: Failure): string;
}
