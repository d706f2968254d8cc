// The fields that every route has, whatever its kind.
import * as z from 'zod';
import { failureClasses } from './failure.js';
import {
  type Effect,
  effect,
  expression,
  keyword,
  positiveSeconds,
  scalarText,
  seconds,
  shape,
  text,
  usd,
} from './fields.js';
import { fieldNames } from './shape/shape.js';

export const tiers = ['api', 'connector', 'browser', 'desktop', 'model', 'human'] as const;
export type Tier = (typeof tiers)[number];

export const routeFieldsSchema = z.strictObject({
  id: text.describe('Unique in the catalog; receipts, `prefer` and `only` name it'),
  does: z.union([text.transform((phrase) => [phrase]), z.array(text).min(1)]).describe('Verb and object'),
  description: z.string().optional().describe('For search, and for the planner'),
  account: text.optional().describe('The account that it acts as'),
  effect: effect.describe('`write` if it changes, sends or buys anything'),
  priceUsd: z.union([usd, expression]).describe('Per request: a number, an expression over $input, or `unknown`'),
  tier: keyword(tiers).optional().describe('Routes are tried in this order; default: by its kind'),
  input: shape.optional().describe('The shape of its inputs, after `map`'),
  map: z.record(text, expression).default({}).describe("This route's inputs, from the contract's $input"),
  result: expression.optional().describe('Where the result is; default $body'),
  fields: z.record(text, expression).default({}).describe("Per record: the contract's names, from this route's"),
  failures: z
    .array(
      z.strictObject({
        when: expression.describe('Sees $body, $status, $headers, $input, $exitCode and $stderr'),
        class: keyword(failureClasses).describe('The class of a reply that matches'),
        applied: z.boolean().optional().describe('For a write, only false says that nothing happened'),
      }),
    )
    .default([])
    .describe('Tried in order before the built-in classes, on successes too'),
  plainData: z
    .array(scalarText)
    .optional()
    .describe('Fields, headers or statuses that are no sign of an error, of more pages or of "not yet" here'),
  timeoutSeconds: positiveSeconds
    .max(86_400)
    .optional()
    .describe('For each page of a read, or for a write; default 30, 120 for a model, and 900 in a sandbox'),
  staleSeconds: seconds.default(0).describe('How old its data may be'),
  risk: z.number().default(0).describe("Compared with a step's `maxRisk`"),
  reviewed: keyword(['read']).optional().describe('Lets a route labelled `write` serve a read'),
  idempotency: z
    .strictObject({
      header: text.optional().describe('Carries the key; with none, the route must place the key itself'),
      seconds: positiveSeconds.describe('How long the provider remembers a key'),
    })
    .optional()
    .describe('Your word that the provider applies one $key at most once'),
});
export type RouteFields = z.output<typeof routeFieldsSchema>;

export function serves(route: RouteFields, wanted: Effect): boolean {
  return route.effect === wanted || (wanted === 'read' && route.reviewed === 'read');
}

/** The inputs that a route names in its `input` and its `map`. */
export function listDeclaredInputs(route: RouteFields): string[] {
  return [...(fieldNames(route.input) ?? []), ...Object.keys(route.map)];
}
