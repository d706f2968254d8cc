// A guarded call as a job of one step, and the catalog that it brings with it.
import { BywayError } from '../../base/errors.js';
import { hashOf, mapOf } from '../../base/json.js';
import { lazily } from '../../base/lazily.js';
import { type Catalog, catalogSchema } from '../../language/catalog.js';
import { type Job, jobSchema } from '../../language/job.js';
import { type Route, routeSchema } from '../../language/route.js';
import type { Created } from '../ledger/events.js';
import type { Call, Run, Tool } from './protocol.js';

export const CALL_STEP = 'call';
export const TOOLS_ACCOUNT = 'tools';
/** A tool gets this many tries, which take about a second, and each fallback one. A model waits meanwhile. */
const TRIES = 3;
/** The call may wait for its program for any time, and each run of a function has its own timeout. */
const BUDGET_SECONDS = 1e9;
const MOST_CATALOGS = 1000;

const confirmPhrase = (tool: string): string => `confirm ${tool}`;
const fallbackId = (tool: string, number: number): string => `${tool} fallback ${number}`;

/** The input is the param `input`, so that nothing in it is ever read as an expression. */
export function buildJob({ tool, key, approve }: Omit<Call, 'input'>, sessionId: string): Job {
  const { name, effect, output, checks, fallbacks, confirm } = tool;
  const step = {
    id: CALL_STEP,
    do: name,
    effect,
    // A step's key holds in the whole store, and a tool's only in its session.
    key: key === undefined || effect === 'read' ? undefined : `${key} (${hashOf([sessionId, name]).slice(0, 20)})`,
    output,
    checks,
    approve,
    attempts: TRIES + fallbacks,
    onFailedWrite: 'switch',
    confirm: confirm && { ...confirm, do: confirmPhrase(name), found: '$output', attempts: TRIES },
  };
  return jobSchema.parse({ name, params: { input: null }, budget: { seconds: BUDGET_SECONDS }, steps: [step] });
}

export const storeTool = ({ guard, fallbacks, priceUsd, timeoutSeconds }: Tool): Created['tool'] => ({
  guard,
  fallbacks,
  priceUsd,
  timeoutSeconds,
});

export const readCallInput = ({ params }: Created) => mapOf(params.input);

/** Which of the program's functions a route stands for. */
export function identifyFunction({ job, tool }: Created, route: string): Run['function'] {
  const name = job.name ?? '';
  const ids = Array.from({ length: (tool?.fallbacks ?? 0) + 1 }, (_, n) => (n === 0 ? name : fallbackId(name, n)));
  return ids.includes(route) ? ids.indexOf(route) : 'confirm';
}

const settings = lazily(() => catalogSchema.parse({ accounts: { [TOOLS_ACCOUNT]: {} } }));
const catalogs = new Map<string, Catalog>();

function runElsewhere(): never {
  throw new BywayError('bad_input', 'a guarded tool runs only in the program that has it');
}

/** The tool, its fallbacks and its `confirm` as routes. They are planned and judged here, and run by the program. */
export function openToolCatalog({ job, tool }: Pick<Created, 'job' | 'tool'>): Catalog {
  const [step] = job.steps;
  if (!tool || step?.do === undefined) throw new Error('the job is no guarded call');
  const { do: name, effect } = step;
  const { fallbacks, priceUsd, timeoutSeconds } = tool;
  const id = JSON.stringify([name, effect, fallbacks, priceUsd, timeoutSeconds]);
  const known = catalogs.get(id);
  if (known) return known;

  const define = (id: string, fields: object): Route =>
    routeSchema.parse({ id, account: TOOLS_ACCOUNT, timeoutSeconds, run: runElsewhere, ...fields });
  const ids = [name, ...Array.from({ length: fallbacks }, (_, index) => fallbackId(name, index + 1))];
  const routes = [
    ...ids.map((id) => define(id, { does: name, effect, priceUsd })),
    define(confirmPhrase(name), { does: confirmPhrase(name), effect: 'read', priceUsd: 0 }),
  ];
  const catalog: Catalog = {
    file: undefined,
    dir: '.',
    settings: settings(),
    written: routes,
    candidates: async (phrase) => routes.filter(({ does }) => does.includes(phrase)),
    route: async (id) => routes.find((route) => route.id === id),
    search: async () => [],
  };
  if (catalogs.size >= MOST_CATALOGS) catalogs.clear();
  catalogs.set(id, catalog);
  return catalog;
}
