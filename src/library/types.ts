// Jobs, catalogs and receipts as a TypeScript program writes and reads them.
import type * as z from 'zod';
import type { Json } from '../base/json.js';
import type { Status } from '../core/ledger/state.js';
import type { Receipt as StoredReceipt } from '../core/receipt/schema.js';
import type { catalogSchema } from '../language/catalog.js';
import type { inputSchema } from '../language/inputs.js';
import type { jobSchema, stepSchema } from '../language/job.js';
import type { routeSchema } from '../language/route.js';
import type { Data } from '../load/data.js';

/** A zod 4 schema, from whichever copy of zod the program has. */
interface Schema<Value = unknown> {
  _zod: { input: Value };
}

type Shape = Schema | string | readonly unknown[] | { readonly [key: string]: unknown };
type Shaped<Base, Key extends string> = Omit<Base, Key> & { [Name in Key]?: Shape };

/** A value in which any part may be marked with `data`. */
type Markable<Value> = Data | (Json extends Value ? AnyMarkable : MarkableParts<Value>);
type MarkableParts<Value> = Value extends object ? { [Name in keyof Value]: Markable<Value[Name]> } : Value;
type AnyMarkable = Json | Data | readonly AnyMarkable[] | { readonly [key: string]: AnyMarkable };
type MarkableAt<Base, Key extends keyof Base> = Omit<Base, Key> & MarkableParts<Pick<Base, Key>>;

type StepValues = 'input' | 'key' | 'each' | 'if' | 'approve' | 'save' | 'files' | 'confirm';
export type StepDefinition = Shaped<MarkableAt<z.input<typeof stepSchema>, StepValues>, 'output'>;
type JobFields = MarkableAt<
  Omit<z.input<typeof jobSchema>, 'steps' | 'inputs'>,
  'name' | 'key' | 'params' | 'goal' | 'files'
>;
type AnyRoute = Shaped<z.input<typeof routeSchema>, 'input'>;
type ModelRoute = Omit<AnyRoute, 'effect' | 'priceUsd'> & Required<Pick<AnyRoute, 'model'>>;
type RouteDefinition = AnyRoute | ModelRoute;

/**
 * A job, as steps or as a goal. It has the keys of a job's file, and an `output` may be a zod 4 schema.
 *
 * @example
 * ```ts
 * import type { JobDefinition } from 'byway';
 *
 * export const job = {
 *   params: { state: 'open' },
 *   steps: [{ id: 'tasks', do: 'list tasks', input: { state: '{% $params.state %}' }, output: [{ id: 'integer' }] }],
 * } satisfies JobDefinition;
 * ```
 */
export type JobDefinition = Shaped<JobFields, 'output'> & {
  inputs?: readonly Shaped<z.input<typeof inputSchema>, 'records'>[];
  steps?: readonly StepDefinition[];
};
/**
 * The routes by which steps can be done. It has the keys of `byway.yaml`, and a route may be a function.
 *
 * @example
 * ```ts
 * import type { CatalogDefinition } from 'byway';
 *
 * export const catalog: CatalogDefinition = {
 *   routes: [{ id: 'clock', does: 'get time', effect: 'read', priceUsd: 0, run: () => ({ now: Date.now() }) }],
 * };
 * ```
 */
export type CatalogDefinition = Omit<z.input<typeof catalogSchema>, 'routes'> & { routes?: readonly RouteDefinition[] };

/** Nothing is coerced or transformed, so a value has the type that its schema takes. */
export type ValueOf<Holder> = Holder extends { output: Schema<infer Value> } ? Value : Json;

type StepOutput<Step> = Step extends { if: unknown } | { onFailure: unknown }
  ? Json
  : Step extends { each: unknown }
    ? ValueOf<Step>[]
    : ValueOf<Step>;

/** Typed when the last step always runs and its `output` is a zod schema, or when a goal's is. */
export type OutputOf<Job> = Job extends { steps: readonly [...unknown[], infer Last] }
  ? StepOutput<Last>
  : ValueOf<Job>;

/** What a job did: its status and output, each attempt, its writes and its cost. Check `status` for a typed `output`. */
export type Receipt<Output = Json> = Omit<StoredReceipt, 'status' | 'output'> &
  ({ status: 'succeeded'; output: Output } | { status: Exclude<Status, 'succeeded'>; output: Json });
