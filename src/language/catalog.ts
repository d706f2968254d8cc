// `byway.yaml` as a user writes it, and the view of it that the engine works with.
import * as z from 'zod';
import { isLoopback } from '../base/hosts.js';
import { type JsonObject, jsonObjectSchema } from '../base/json.js';
import { browserBackendSchema } from '../transports/browser/schema.js';
import { mcpServerSchema } from '../transports/mcp/definition.js';
import { authSchema } from './auth.js';
import { expression, secretReference, text, usd } from './fields.js';
import { allowSchema, budgetSchema } from './job.js';
import { modelsSchema } from './model.js';
import { type Route, routeSchema } from './route.js';
import { signInSchema } from './sign-in.js';
import type { Variables } from './variables.js';

const PER_SECOND = 'expected a positive number of requests a second, such as 10, or 0.5 for one every two seconds';
const CONCURRENT = 'expected a whole number from 1 to 100; leave it out for no limit';

const rateSchema = z
  .strictObject(
    {
      perSecond: z
        .number({ error: PER_SECOND })
        .min(1 / 86_400, PER_SECOND)
        .optional()
        .describe('Requests a second; 0.5 is one every two seconds'),
      concurrent: z
        .int({ error: CONCURRENT })
        .min(1, CONCURRENT)
        .max(100, CONCURRENT)
        .optional()
        .describe('Attempts at a time'),
    },
    { error: ({ code }) => (code === 'invalid_type' ? 'expected a map, such as { perSecond: 10 }' : undefined) },
  )
  .refine(
    ({ perSecond, concurrent }) => (perSecond ?? concurrent) !== undefined,
    'give `perSecond`, `concurrent` or both',
  );

export const accountSchema = z.strictObject({
  owner: text.optional().describe('Whose it is; a stand-in has the same owner'),
  scopes: z.array(text).default([]).describe('What it may do; a stand-in has no further scope'),
  secret: secretReference.optional().describe('env:NAME, file:PATH or secretsmanager:NAME'),
  auth: authSchema.default('bearer').describe('How a request carries the secret'),
  hosts: z.array(text).default([]).describe('The only places its secret goes: host, host:port or *.host'),
  signIn: signInSchema.optional().describe('How a browser signs in, with the secret as the password'),
  standIns: z.array(text).default([]).describe('Accounts that may replace it: the same owner, no further scope'),
  rate: rateSchema.optional().describe('The most that all jobs together send; without it, Byway learns from refusals'),
});

export const sourceSchema = z.strictObject({
  id: text.describe('Its routes are named ID.OPERATION'),
  openapi: text.optional().describe('An OpenAPI or Swagger file'),
  baseUrl: text.optional().describe("Replaces the description's server"),
  mcp: mcpServerSchema.optional().describe('In place of `openapi`: an MCP server'),
  account: text.optional().describe('The account of all its routes'),
  priceUsd: z.union([usd, expression]).default('unknown').describe('The price of each request, as on a route'),
  overrides: z.record(text, jsonObjectSchema).default({}).describe('Route keys, by operation'),
});

const policySchema = z.strictObject({
  budget: budgetSchema.default({}).describe('The highest budget that such a job may have'),
  accounts: z.array(text).optional().describe('The accounts that it may use; default: all'),
  allow: allowSchema.prefault({}).describe('The most that it may allow a model'),
  namedOnly: z.boolean().default(false).describe('Refuses every job that is sent whole'),
});

const isSafeUrl = (url: string): boolean =>
  URL.canParse(url) && (url.startsWith('https://') || (url.startsWith('http://') && isLoopback(new URL(url))));

const webhookSchema = z.strictObject({
  url: text
    .refine(isSafeUrl, 'expected an https URL, or an http one on loopback')
    .describe('Gets a POST when a job waits or ends'),
  secret: secretReference.describe('Signs each request, as Standard Webhooks lays down'),
});

export const catalogSchema = z.strictObject({
  $schema: z.string().optional().describe('For editors; Byway ignores it'),
  accounts: z
    .record(text, accountSchema)
    .default({})
    .describe('By name: whose they are, their secrets, and where those may go'),
  routes: z.array(routeSchema).default([]).describe('The ways to do a step'),
  sources: z.array(sourceSchema).default([]).describe('OpenAPI files and MCP servers, whose operations become routes'),
  models: modelsSchema
    .default({})
    .describe('The models, by role, and under further names that a `model` route may `use`'),
  browser: browserBackendSchema.optional().describe('Where browser routes run; default: Chromium on this machine'),
  webhook: webhookSchema.optional().describe('Where to tell of jobs that wait or end'),
  publicUrl: text
    .refine(isSafeUrl, 'expected an https URL, or an http one on loopback')
    .refine((url) => !/[?#@\s]/.test(url), 'expected a URL with no query, fragment, user or space')
    .optional()
    .describe('Where others reach `serve --callback-port`; a deployment on AWS uses its own address'),
  policy: policySchema.prefault({}).describe('Caps what a job sent whole by request, event or MCP may ask for'),
});

export type Account = z.output<typeof accountSchema>;
export type Rate = z.output<typeof rateSchema>;
export type Source = z.output<typeof sourceSchema>;
export type Policy = z.output<typeof policySchema>;
export type CatalogSettings = Omit<z.output<typeof catalogSchema>, 'routes'>;

export interface RouteHit {
  id: string;
  does: string;
}

/** A tool as its MCP server lists it. */
export interface McpTool {
  name: string;
  title?: string;
  description?: string;
  inputSchema: JsonObject;
  /** The server's own claim that the tool changes nothing. */
  readOnlyHint?: boolean;
}

export interface SourceReport {
  id: string;
  routes: number;
  /** The operations that could not be imported. */
  skipped: { operation: string; reason: string }[];
  /** The absolute paths of its description and of what that refers to. */
  files: string[];
  problem?: string;
}

export interface Catalog {
  /** Its absolute path; a catalog given as an object has none. */
  file: string | undefined;
  /** Where relative paths and commands start. */
  dir: string;
  /** Everything in the file but its routes. */
  settings: CatalogSettings;
  /** The routes written in the file, without those that its sources add. */
  written?: readonly Route[];
  /** The variables that say where requests go or as whom, and which of them a route depends on. */
  destinations?: { variables: Variables; of(route: Route): string[] };
  /** The tokens inside URLs that came from variables, each with its variable's name. They are redacted as secrets. */
  urlTokens?: ReadonlyMap<string, string>;
  /** Loads the module that the route names, if it names one and that can be done here. */
  examineModule?(route: Route): Promise<{ state: 'missing' | 'broken'; message: string } | undefined>;
  /** The names of the jobs in `jobs/`. */
  jobNames?(): Promise<string[]>;
  /** The routes that do `phrase`, in the file's order. `only` lets in those whose source has the phrase twice. */
  candidates(phrase: string, only?: readonly string[]): Promise<Route[]>;
  route(id: string): Promise<Route | undefined>;
  /** Ranked search, best first. It is for people and the planner; nothing runs by it. */
  search(words: string, limit: number): Promise<RouteHit[]>;
  /** What each source added. An MCP server is asked only with `ask`. */
  sources?(options?: { ask?: boolean }): Promise<SourceReport[]>;
  /** What the sources offer for a phrase that no route does, as the end of an error message. */
  sourceHints?(phrase: string): Promise<string>;
  /** The route's server has just listed its tools, for an attempt with `input`. Gives the route as it is from now on. */
  sawTools?(route: Route, tools: McpTool[], input: JsonObject): Promise<Route | undefined>;
}
