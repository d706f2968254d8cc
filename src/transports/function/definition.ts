// A route that is a function: the export of a module, or one of the program that uses Byway as a library.
import * as z from 'zod';
import type { JsonObject } from '../../base/json.js';
import { defineKind, limitPagesByInput } from '../../language/route-kind.js';

/** The second argument of a route's function. */
export interface RouteContext {
  /** The step's `$key`, to pass on as an idempotency key. */
  key: string;
  secret: string | undefined;
  /** Aborts at the attempt's deadline. */
  signal: AbortSignal;
}
export type RouteFunction = (input: JsonObject, context: RouteContext) => unknown;

const REFERENCE = /^(.+\.[cm]?[jt]sx?)#([A-Za-z_$][\w$]*)$/;
const EXPECTED = 'expected a module and its export, such as ./tools.ts#comment, or in the library a function';

export function parseReference(reference: string): { path: string; name: string } {
  const [, path = '', name = ''] = REFERENCE.exec(reference) ?? [];
  return { path, name };
}

const referenceSchema = z.string().regex(REFERENCE, EXPECTED);
const functionSchema = z.custom<RouteFunction>((value) => typeof value === 'function', EXPECTED);

export const run = defineKind({
  schema: z
    .union([referenceSchema, functionSchema], { error: EXPECTED })
    .describe('It is a function of yours: FILE#EXPORT, or in the library the function itself'),
  tier: 'api',
  folder: 'function',
  placeholderFields: [],
  secretFields: [],
  check() {},
  describe: (run, route) => ({
    timeoutSeconds: 30,
    listCarriedInputs: ({ input }) => Object.keys(input),
    passesWholeInput: true,
    pageLimit: limitPagesByInput(route),
    carriesKey: () => true,
    adviseOnKey: () => undefined,
    getsSecret: 'always',
    describeTarget: () => `the function ${typeof run === 'string' ? run : route.id}`,
    module: typeof run === 'string' ? run : undefined,
    url: undefined,
    runsOn: 'function',
    drillTrustsFailure: 'ifNothingWasSent',
  }),
});
