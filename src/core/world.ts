// The questions that deciding may ask. None of them changes anything.

import type { Json, JsonObject } from '../base/json.js';
import type { Catalog } from '../language/catalog.js';
import type { Vars } from '../language/expression/evaluate.js';
import type { Effect } from '../language/fields.js';
import type { Route } from '../language/route.js';
import type { Table, TableOptions } from '../language/table.js';
import type { Blob } from './ledger/contract.js';
import type { Uptime } from './ledger/events.js';
import type { Learned } from './ledger/learned.js';
import type { JobState } from './ledger/state.js';
import type { EntryReader } from './once/entries.js';
import type { Planner } from './planner/port.js';

export type Judgement = { output: Json; pending?: true } | { problems: string[] };

/** Evaluates expressions with a step's variables and, beside them, `more`. */
export interface Scope {
  /** Only the earlier outputs and files that `sources` name are gathered, so that a late step costs no more. */
  vars(sources: readonly string[], more?: Vars): Promise<Vars>;
  /** Runs a test of a stored output over the true values, and gives its judgement redacted. */
  judgeStored?(output: Json, shape: Json | undefined, test: Test): Promise<Judgement>;
}

/** The values that a result is tested with: the stored ones, or those from before redaction. */
export interface View extends Pick<World, 'readFile' | 'readOutputs'> {
  result(value: Json): Json;
  /** `made` are the attempt's own files. */
  scope(made?: Blob[]): Scope;
}

export type Test = (output: Json, view: View) => Promise<Judgement>;

/** Stored values have had secrets removed, and a password can also be a word of honest data. */
export type RedactionGuard = (state: JobState, id: string | undefined) => Scope;

/** What other jobs have learned of a route. */
export interface RouteHealth {
  /** It keeps failing, and goes to the back of the order. */
  ailing: boolean;
  /** A `Retry-After` that still holds for this route and account. */
  notBefore?: number;
}

/** An artifact or an input to be read. */
export interface FileRequest extends Blob {
  /** Its base64 is a third larger than it is, and so is made only on request. */
  withBase64?: boolean;
  /** Gives `records` in place of `rows` or `text`. */
  asRecords?: boolean;
  /** What the job's `inputs` say of it. */
  table?: TableOptions;
}

/** `unread` says why it has only `bytes`. The rest comes with `records`. */
export type FileContent = { content: JsonObject; unread?: string } & Partial<Pick<Table, 'rowNumbers' | 'leftOut'>>;

export interface World {
  now: number;
  uptime?: Uptime;
  catalog: Catalog;
  /** The store's entries, with this job's unsaved changes on top. */
  entries: EntryReader;
  hasSecret(reference: string): Promise<boolean>;
  readFile(artifact: FileRequest): Promise<FileContent | { problem: string }>;
  /** The outputs that these files hold, by hash. */
  readOutputs(blobs: Blob[]): Promise<{ values: Map<string, Json> } | { problem: string }>;
  healthOf(route: Route, effect: Effect): Promise<RouteHealth>;
  /** Whether another job was left by a process that is known to have ended. */
  hasDeadDriver?(job: string): Promise<boolean>;
  planner(): Promise<Planner>;
  guard?: RedactionGuard;
  /** Called now and then in a long decision, so that the driver keeps its lease and other jobs get their turn. */
  pause?(): Promise<void>;
  learned?(slot: string): Promise<Learned | undefined>;
}

/** The part of the world that evaluating an expression needs. */
export type FileReader = Pick<World, 'readFile' | 'readOutputs' | 'guard'>;
/** The part of the world that evaluating a step needs. */
export type Reader = FileReader & Pick<World, 'catalog'>;
