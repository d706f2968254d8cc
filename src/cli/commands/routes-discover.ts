// `byway routes discover` finds and proves other routes for a job's reads.
import type { Command } from 'commander';
import { BywayError } from '../../base/errors.js';
import type { Context } from '../context.js';
import { examples, repeated } from '../flags.js';
import { type InputFlag, inputOption, readInputs } from '../inputs.js';
import { prepareLocalJob } from '../job-argument.js';
import { renderDiscovery } from '../view/discovery.js';

interface Flags extends InputFlag {
  param?: string[];
  save?: boolean;
}

export function discover(routes: Command, context: Context): void {
  routes
    .command('discover')
    .description("find other routes for a job's reads, and prove them beside its own; sends no write")
    .argument('<job>', "a job's file, or the name of one in jobs/")
    .option('--param <name=value>', 'as for `run`', repeated)
    .addOption(inputOption('as for `run`'))
    .option('--save', "keep each step's best proven route, to serve when its own routes fail")
    .addHelpText('after', '\nExits 1 if no route is proven.')
    .addHelpText('after', examples('routes discover jobs/pulls.yaml', 'routes discover pulls --save'))
    .action(async (argument: string, { param = [], input = [], save = false }: Flags) => {
      if (context.flags.url !== undefined)
        throw new BywayError(
          'bad_input',
          'Run this beside the catalog, without --url. On a server, use `recover: search`.',
        );
      const { submission } = await prepareLocalJob(context, argument, param);
      const { discover } = await import('../../drill/discover.js');
      const report = await discover(
        (await context.embedded()).engine.ports,
        { ...submission, inputs: await readInputs({ input }) },
        save,
      );
      const again = [
        'routes',
        'discover',
        argument,
        ...param.flatMap((pair) => ['--param', pair]),
        ...input.flatMap((pair) => ['--input', pair]),
        '--save',
      ];
      context.status = report.ok ? 0 : 1;
      context.print(report, (style) =>
        renderDiscovery(report, style, save ? undefined : context.formatCommand(...again)),
      );
    });
}
