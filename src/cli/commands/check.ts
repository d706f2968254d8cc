// `byway check` validates a job and compares each step's routes.
import type { Command } from 'commander';
import { createCheckReport } from '../../api/check-report.js';
import type { CheckReport } from '../../api/schemas.js';
import type { Context } from '../context.js';
import { examples, repeated } from '../flags.js';
import { type InputFlag, inputOption, readInputs, readRemoteInputs } from '../inputs.js';
import { prepareLocalJob, prepareRemoteJob } from '../job-argument.js';
import { renderCheck } from '../view/check.js';

type Flags = InputFlag & { param?: string[] };

export function define(command: Command, context: Context): void {
  command
    .description("validate a job and compare each step's routes; runs nothing")
    .argument('<job>', "a job's file, or the name of one in jobs/")
    .option('--param <name=value>', 'as for `run`; one that is left out counts as unknown', repeated)
    .addOption(inputOption('as for `run`; the file is read and checked'))
    .addHelpText('after', '\nExits 1 if a step has no route that passes the gates.')
    .addHelpText('after', examples('check jobs/refund.yaml', 'check refund --param order=1041 --json'))
    .action(async (argument: string, flags: Flags) => {
      const report = await check(context, argument, flags);
      context.status = report.ok ? 0 : 1;
      context.print(report, (style) => renderCheck(report, style));
    });
}

async function check(context: Context, argument: string, flags: Flags): Promise<CheckReport> {
  const { param: pairs = [] } = flags;
  const remote = await context.remote();
  if (remote)
    return remote.check({ ...(await prepareRemoteJob(remote, argument, pairs)), ...(await readRemoteInputs(flags)) });
  const { submission, catalog } = await prepareLocalJob(context, argument, pairs);
  return createCheckReport(
    (await context.embedded()).engine.check,
    { ...submission, inputs: await readInputs(flags, submission.job) },
    catalog,
  );
}
