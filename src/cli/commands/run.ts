// `byway run` submits a job and follows it.
import type { Command } from 'commander';
import { BywayError } from '../../base/errors.js';
import type { Receipt } from '../../core/receipt/schema.js';
import type { Submitted } from '../../engine/service.js';
import type { Context } from '../context.js';
import { examples, outOption, repeated, requireNonEmpty } from '../flags.js';
import { follow, type OutFlag } from '../follow.js';
import { addGoalFlags, buildGoalJob, type GoalFlags } from '../goal.js';
import { type InputFlag, inputOption, readInputs, readRemoteInputs } from '../inputs.js';
import { prepareLocalJob, prepareRemoteJob } from '../job-argument.js';
import { reportOption } from '../report.js';

type Flags = GoalFlags & OutFlag & InputFlag & { key?: string; again?: boolean };

export function define(command: Command, context: Context): void {
  command
    .description('run a job until it ends or waits, and print its receipt')
    .argument('[job]', "a job's file, or the name of one in jobs/")
    .option('--key <key>', 'the same key is the same job, run once', requireNonEmpty)
    .option(
      '--again',
      'start afresh although an unfinished run has written, which is cancelled, or a run had these rows',
    )
    .option('--param <name=value>', "text, unless the param's default has another type; repeatable", repeated)
    .addOption(inputOption("the file for one of the job's `inputs`; repeatable"))
    .addOption(outOption())
    .addOption(reportOption())
    .addHelpText(
      'after',
      examples(
        'run jobs/refund.yaml --key order-1041 --param order=1041',
        'run refunds --input refunds.csv=~/Downloads/march.xlsx --report done.xlsx',
        'run report.yaml --out reports --json',
        'run --goal "Put three lunch places in lunch.ods" --allow-host reviews.example --allow-desktop --file lunch.ods',
      ),
    )
    .action((argument: string | undefined, flags: Flags) => run(context, argument, flags));
  addGoalFlags(command);
}

async function run(context: Context, argument: string | undefined, flags: Flags): Promise<void> {
  const goal = buildGoalJob(flags);
  const source = goal ?? argument;
  if (source === undefined || (goal && argument !== undefined)) {
    throw new BywayError('bad_input', 'run takes either a job or --goal. To get a first job, type `byway init`.');
  }
  const { key, again, param = [] } = flags;
  const remote = await context.remote();
  if (remote) {
    const request = { ...(await prepareRemoteJob(remote, source, param)), ...(await readRemoteInputs(flags)) };
    return follow(context, flags, async () =>
      announce(context, await remote.request({ ...request, key, run: { again } }, context.user)),
    );
  }
  const { submission } = await prepareLocalJob(context, source, param);
  const inputs = await readInputs(flags, submission.job);
  if (key !== undefined && submission.job.key !== undefined) {
    process.stderr.write('The job has a key of its own, which is used in place of --key.\n');
  }
  const run = { by: context.user, again };
  return follow(context, flags, async () => {
    const service = await context.embedded();
    return announce(context, await service.submit({ ...submission, inputs, key, run }));
  });
}

function announce(context: Context, { receipt, created, edited }: Submitted): Receipt {
  if (!created) process.stderr.write('This key is known: what follows is that job, not a new one.\n');
  if (edited) {
    const command = context.formatCommand('retry', receipt.id, '--job', 'FILE');
    process.stderr.write(
      `Its file has been edited since, and the edit does not apply to it. To apply it: ${command}\n`,
    );
  }
  return receipt;
}
