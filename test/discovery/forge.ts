// A small code host for the tests of discovery: one route written by hand, and a description that is imported.
import type { Receipt } from '../../src/core/receipt/schema.js';
import { discover } from '../../src/drill/discover.js';
import { learnedRoutes } from '../../src/engine/learned-service.js';
import { jobFrom } from '../../src/load/load-job.js';
import { embedded } from '../support/engine.js';
import { folder } from '../support/folder.js';
import { serve } from '../support/server.js';

export interface Pull {
  id: number;
  number: number;
  title: string;
  state: string;
  created_at: string;
  updated_at: string;
}

/** Its id equals its number, and it was never changed. */
export function youngPull(number: number, state = 'open'): Pull {
  const time = `2030-01-0${number}T00:00:00Z`;
  return { id: number, number, title: `Change ${number}`, state, created_at: time, updated_at: time };
}

export type Operation = [summary: string, answer: (selected: Pull[], all: Pull[]) => unknown];
export const RIGHT: Operation = ["List a repo's pull requests", (selected) => selected];

export const pullsStep = (more = {}) => ({
  id: 'pulls',
  do: 'list pull requests',
  input: { state: 'open', limit: 3 },
  output: [{ number: 'integer', title: 'string', updated: 'string' }],
  ...more,
});

export const asOutput = (pulls: Pull[]) =>
  pulls.map(({ number, title, updated_at }) => ({ number, title, updated: updated_at }));

export const trailOf = (receipt: Receipt) => receipt.steps[0].trail;

const parameters = [
  { name: 'state', in: 'query', schema: { type: 'string', enum: ['open', 'closed', 'all'] } },
  { name: 'per_page', in: 'query', schema: { type: 'integer' } },
];

interface Extras {
  catalog?: object;
  old?: object;
  source?: object;
  /** Those of the imported operations, beside or in place of the usual ones. */
  parameters?: object[];
  /** Added to the address of the route that is written by hand. */
  query?: string;
  /** Paths that go before that route's, and before those of the imported ones. */
  scope?: string;
  sourceScope?: string;
}

/** An answer that is a number is sent as that status. */
export async function openForge(operations: Record<string, Operation>, extras: Extras = {}) {
  const data = { pulls: [3, 2, 1].map((number) => youngPull(number)), oldStatus: 200 };
  const site = await serve(({ path: whole, url }, response) => {
    const path = whole.slice(whole.lastIndexOf('/'));
    const query = new URL(url, 'http://forge').searchParams;
    const state = query.get('state') ?? 'open';
    const limit = Number(query.get('limit') ?? query.get('per_page') ?? 100);
    const selected = data.pulls.filter((pull) => state === 'all' || pull.state === state).slice(0, limit);
    const old = data.oldStatus === 200 ? asOutput(selected) : data.oldStatus;
    const answer = path === '/old' ? old : (operations[path.slice(1)]?.[1](selected, data.pulls) ?? { id: 1 });
    return typeof answer === 'number' ? response.writeHead(answer).end() : answer;
  });
  const paths = Object.entries(operations).map(([name, [summary]]) => [
    `/${name}`,
    { get: { operationId: name, summary, parameters: [...parameters, ...(extras.parameters ?? [])] } },
  ]);
  const free = { effect: 'read', priceUsd: 0 };
  const input = { 'state?': 'string', 'limit?': 'integer' };
  const http = { url: `${site.url}${extras.scope ?? ''}/old${extras.query ?? ''}` };
  const catalog = {
    routes: [
      { id: 'old', does: 'list pull requests', ...free, input, http, ...extras.old },
      {
        id: 'merge',
        does: 'merge pull request',
        ...free,
        effect: 'write',
        http: { method: 'POST', url: `${site.url}/merge` },
      },
    ],
    sources: [
      { id: 'api', openapi: 'api.json', baseUrl: site.url + (extras.sourceScope ?? ''), priceUsd: 0, ...extras.source },
    ],
    ...extras.catalog,
  };
  const dir = folder({ 'api.json': { openapi: '3.1.0', paths: Object.fromEntries(paths) }, 'byway.yaml': catalog });
  const engine = await embedded(catalog, dir);
  const { ports } = engine.service.engine;
  return {
    ...engine,
    dir,
    data,
    ports,
    learned: learnedRoutes(ports),
    /** The paths that were asked for since the last call. */
    takePaths: () => site.requests.splice(0).map(({ path }) => path),
    discover: async (job: object, saves = true) =>
      discover(ports, { job: await jobFrom(job, await ports.catalog(undefined)) }, saves),
  };
}
