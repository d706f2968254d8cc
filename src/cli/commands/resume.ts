// `byway resume` goes on with a job that was stopped.
import type { Command } from 'commander';
import type { Context } from '../context.js';
import { examples, outOption } from '../flags.js';
import { follow, type OutFlag } from '../follow.js';
import { reportOption } from '../report.js';

export function define(command: Command, context: Context): void {
  command
    .description('go on with a job that was stopped, or follow one that runs')
    .argument('<id>', "the job's id")
    .addOption(outOption())
    .addOption(reportOption())
    .addHelpText(
      'after',
      `\nIf the job waits on an unknown write, its confirm runs once more.\n${examples('resume ID')}`,
    )
    .action((id: string, flags: OutFlag) => follow(context, flags, (service) => service.resume(id)));
}
