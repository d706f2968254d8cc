// A catalog of hand-written routes and of all that its sources add, with ranked search over both.

import { BywayError } from '../../base/errors.js';
import type { JsonObject } from '../../base/json.js';
import type { Catalog, McpTool, Source, SourceReport } from '../../language/catalog.js';
import { phraseKey } from '../../language/phrase.js';
import type { Route } from '../../language/route.js';
import { sourceHints } from '../near-matches.js';
import { buildSegment, rank, type Segment } from '../search/rank.js';
import { McpSource } from './mcp-source.js';
import { openApiIndex } from './openapi-source.js';
import { buildRoute, SourceRoutes, unlistedTool } from './source-routes.js';
import { narrowToTool, withEncodingsOf } from './tool-input.js';

export interface SourceOptions {
  cacheDir?: string;
  env?: Readonly<Record<string, string | undefined>>;
  /** No MCP server is asked for its tools: they are those in the cache. A function on AWS can start no server. */
  cachedOnly?: boolean;
  /** The modules that routes name run elsewhere, so they are not loaded here. */
  modulesElsewhere?: boolean;
}

type Written = Omit<Catalog, 'search'>;

interface OpenSource {
  source: Source;
  mcp?: McpSource;
  /** The routes that are known so far. It contacts no MCP server. */
  routes(): Promise<SourceRoutes>;
  files(): string[];
}

function openSource(source: Source, { dir, settings }: Written, { cacheDir, env }: SourceOptions): OpenSource {
  if (source.openapi === undefined) {
    const mcp = new McpSource(source, cacheDir, async (signal) =>
      (await import('../../transports/mcp/transport.js')).listTools(source, { dir, settings }, { env, signal }),
    );
    return { source, mcp, routes: async () => mcp.known, files: () => [] };
  }
  const { current, files } = openApiIndex(source.openapi, dir, cacheDir);
  let known: SourceRoutes | undefined;
  const routes = async () => {
    const index = await current();
    if (known?.index !== index) known = new SourceRoutes(source, index);
    return known;
  };
  return { source, routes, files };
}

/** Rejects if a description cannot be read, or its entry does not fit it. No server is started until it is needed. */
export async function withSources(base: Written, options: SourceOptions = {}): Promise<Catalog> {
  const sources = base.settings.sources.map((source) => openSource(source, base, options));
  const redefined = new Map<string, Route>();
  const current = (route: Route) => redefined.get(route.id) ?? route;
  const all = () => Promise.all(sources.map((one) => one.routes()));
  const ask = (need: 'spare' | 'needed', some = sources) =>
    Promise.all(options.cachedOnly ? [] : some.map((one) => one.mcp?.refresh(need)));
  const owners = (id: string) => sources.filter(({ source }) => id.startsWith(`${source.id}.`));
  let searchable: Segment | undefined;
  for (const { source, mcp, routes } of sources) {
    try {
      if (mcp) for (const name of Object.keys(source.overrides)) buildRoute(source, unlistedTool(name));
      else (await routes()).check();
    } catch (error) {
      if (!(error instanceof BywayError)) throw error;
      throw new BywayError(error.code, `${base.file ?? 'catalog'}: source ${source.id}: ${error.message}`);
    }
  }

  async function knownCandidates(phrase: string, only: readonly string[]): Promise<Route[]> {
    const routes = [...(await base.candidates(phrase, only))];
    if (sources.length === 0) return routes;
    for (const route of (await all()).flatMap((one) => one.candidates(phraseKey(phrase), only))) {
      if (!(await base.route(route.id))) routes.push(route);
    }
    return routes;
  }

  async function importedRoute(id: string, need?: 'spare'): Promise<Route | undefined> {
    for (const one of owners(id)) {
      const name = id.slice(one.source.id.length + 1);
      if (need) await ask(need, [one]);
      if (need && !(await one.routes()).route(name)) await ask('needed', [one]);
      const route = (await one.routes()).route(name);
      if (route) return route;
    }
    return undefined;
  }

  async function sawTools(route: Route, tools: McpTool[], input: JsonObject): Promise<Route | undefined> {
    const original = await base.route(route.id);
    if (!original) {
      for (const { mcp, source } of owners(route.id)) {
        // An override may have sent this one route to another server.
        const { tool: _, ...server } = route.mcp ?? {};
        if (JSON.stringify(server) === JSON.stringify(source.mcp)) mcp?.saw(tools);
      }
    }
    const listed = original ?? (await importedRoute(route.id));
    const tool = tools.find(({ name }) => name === route.mcp?.tool);
    const now = listed && tool && (await narrowToTool(tool, listed, input));
    if (now && now !== listed) redefined.set(route.id, now);
    else redefined.delete(route.id);
    return now && tool && withEncodingsOf(tool, now);
  }

  const catalog: Catalog = {
    ...base,
    sourceHints: (phrase) => sourceHints(catalog, phrase),
    async candidates(phrase, only = []) {
      const named = only.length > 0 ? [...new Set(only.flatMap(owners))] : sources;
      const usable = (routes: Route[]) => routes.some(({ id }) => only.length === 0 || only.includes(id));
      if (sources.some((one) => one.mcp)) {
        await ask('spare', named);
        if (!usable(await knownCandidates(phrase, only))) await ask('needed', named);
      }
      return (await knownCandidates(phrase, only)).map(current);
    },
    async route(id) {
      const route = (await base.route(id)) ?? (await importedRoute(id, 'spare'));
      return route && current(route);
    },
    async search(words, limit) {
      await ask('spare');
      searchable ??= buildSegment((base.written ?? []).map((route) => ({ id: route.id, entry: route })));
      return rank([searchable, ...(await all()).flatMap((one) => one.segments())], words, limit);
    },
    sawTools,
    async sources({ ask: asking = false } = {}) {
      if (asking) await ask('needed');
      const reports = sources.map(async ({ source, mcp, routes, files }): Promise<SourceReport> => {
        const { index } = await routes();
        const unknown = Object.keys(source.overrides).filter((name) => index.indexOf(name) === undefined);
        const problem =
          mcp?.problem ?? (unknown.length > 0 ? `it has no ${unknown.join(', ')} to override` : undefined);
        return { id: source.id, routes: index.size, skipped: index.skipped(), files: files(), problem };
      });
      return Promise.all(reports);
    },
  };
  return catalog;
}
