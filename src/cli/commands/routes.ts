// `byway routes` searches and shows the catalog's routes.
import type { Command } from 'commander';
import { BywayError } from '../../base/errors.js';
import { describeRouteById, type RouteView } from '../../catalog/compare.js';
import type { Context } from '../context.js';
import { examples, requireNonEmpty, wholeNumber } from '../flags.js';
import { routeLines, sourceLines } from '../view/routes.js';
import { line } from '../view/style.js';
import { table } from '../view/table.js';
import { discover } from './routes-discover.js';
import { health } from './routes-health.js';
import { learned } from './routes-learned.js';

export function define(command: Command, context: Context): void {
  command
    .description("search the catalog's routes, and compare them")
    .addHelpText('after', examples('routes search list pull requests', 'routes show github.pulls/list'));
  for (const add of [search, show, sources, discover, health, learned]) add(command, context);
}

function search(routes: Command, context: Context): void {
  routes
    .command('search')
    .description('find routes by verb and object, best first')
    .argument('<words...>', 'such as: list pull requests')
    .option('--limit <n>', 'how many at most', wholeNumber(1, 1000), 10)
    .action(async (words: string[], { limit }: { limit: number }) => {
      const remote = await context.remote();
      const query = words.join(' ');
      const hits = await (remote ? remote.searchRoutes(query, limit) : (await context.catalog()).search(query, limit));
      // With no indentation: whoever reads this may pay by the token.
      if (context.flags.json) return context.printJson(hits, 0);
      const rows = hits.map(({ id, does }) => [line(id), line(does)]);
      const lines = hits.length <= 20 ? table(rows) : rows.map((row) => row.join('  '));
      context.print(hits, () => lines.join('\n') || 'No route has any of these words.');
    });
}

function show(routes: Command, context: Context): void {
  routes
    .command('show')
    .description("show a route's inputs, beside the routes that can replace it")
    .argument('<id>', 'from a search', requireNonEmpty)
    .action(async (id: string) => {
      const remote = await context.remote();
      const route = (await (remote ? remote.route(id) : describeRouteById(await context.catalog(), id))) as RouteView;
      context.print(route, (style) => routeLines(route, style).join('\n'));
    });
}

function sources(routes: Command, context: Context): void {
  routes
    .command('sources')
    .description('read each source again, and list what could not be imported')
    .action(async () => {
      if (context.flags.url !== undefined)
        throw new BywayError('bad_input', 'Run this beside the catalog, without --url.');
      const reports = (await (await context.catalog()).sources?.({ ask: true })) ?? [];
      context.print(reports, (style) => sourceLines(reports, style).join('\n') || 'The catalog has no sources.');
    });
}
