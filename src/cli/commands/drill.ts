// `byway drill` shows what a job would do when its routes break.
import type { Command } from 'commander';
import type { DrillReport } from '../../drill/report.js';
import type { Context } from '../context.js';
import { examples, repeated } from '../flags.js';
import { type InputFlag, inputOption, readInputs, readRemoteInputs } from '../inputs.js';
import { prepareLocalJob, prepareRemoteJob } from '../job-argument.js';
import { renderDrill } from '../view/drill.js';

interface Flags extends InputFlag {
  param?: string[];
  offline?: boolean;
}

export function define(command: Command, context: Context): void {
  command
    .description('break each route in turn, and show what the job would do; sends no write')
    .argument('<job>', "a job's file, or the name of one in jobs/")
    .option('--param <name=value>', 'as for `run`', repeated)
    .addOption(inputOption('as for `run`'))
    .option('--offline', 'run no route, not even a free read, and take every secret to be there')
    .addHelpText('after', '\nExits 1 on a single point of failure, or a write that cannot be confirmed.')
    .addHelpText('after', examples('drill jobs/refund.yaml --param order=1041', 'drill report --offline --json'))
    .action(async (argument: string, flags: Flags) => {
      const report = await run(context, argument, flags);
      context.status = report.ok ? 0 : 1;
      context.print(report, (style) => renderDrill(report, style));
    });
}

async function run(context: Context, argument: string, flags: Flags): Promise<DrillReport> {
  const { param = [], offline } = flags;
  const remote = await context.remote();
  if (remote) {
    const request = await prepareRemoteJob(remote, argument, param);
    return remote.drill({ ...request, ...(await readRemoteInputs(flags)) }, offline);
  }
  const { submission } = await prepareLocalJob(context, argument, param);
  const { drill } = await import('../../drill/drill.js');
  return drill((await context.embedded()).engine.ports, { ...submission, inputs: await readInputs(flags) }, offline);
}
