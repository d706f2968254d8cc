// `byway retry` reopens a job as it is, corrected, or with a larger budget.
import type { Command } from 'commander';
import type { Client } from '../../api/client.js';
import { BywayError } from '../../base/errors.js';
import type { Receipt } from '../../core/receipt/schema.js';
import type { Context } from '../context.js';
import { amount, examples, outOption, repeated, requireNonEmpty, wholeNumber } from '../flags.js';
import { follow, type OutFlag } from '../follow.js';
import { type InputFlag, inputOption, readInputs, readRemoteInputs } from '../inputs.js';
import { loadLocalJob, prepareRemoteJob } from '../job-argument.js';
import { reportOption } from '../report.js';

interface Flags extends OutFlag, InputFlag {
  job?: string;
  param?: string[];
  budgetUsd?: number;
  budgetSeconds?: number;
  budgetTurns?: number;
}

export function define(command: Command, context: Context): void {
  command
    .description("let a job go on with today's catalog: as it is, corrected, or with more room")
    .argument('<id>', "the job's id")
    .option('--job <file>', 'the corrected job: a file, or the name of one in jobs/', requireNonEmpty)
    .option('--param <name=value>', 'with --job: a corrected or a new param; repeatable', repeated)
    .addOption(inputOption("a mended file for one of the job's `inputs`; repeatable"))
    .option('--budget-usd <usd>', 'the most that the job may spend in all', amount)
    .option('--budget-seconds <n>', 'the longest that it may take from now', wholeNumber(1, 1e9))
    .option('--budget-turns <n>', 'the most turns of the planner from now', wholeNumber(1))
    .addOption(outOption())
    .addOption(reportOption())
    .addHelpText('after', '\nA write that was applied, or may have been, stays as it is and is never sent again.')
    .addHelpText(
      'after',
      examples(
        'retry ID',
        'retry ID --job jobs/refund.yaml',
        'retry ID --input refunds.csv=mended.xlsx',
        'retry ID --budget-usd 10',
      ),
    )
    .action(async (id: string, flags: Flags) => {
      if (flags.param && flags.job === undefined) throw new BywayError('bad_input', '--param goes with --job FILE.');
      context.useJob(flags.job);
      const remote = await context.remote();
      await follow(context, flags, () =>
        remote ? retryRemote(context, remote, id, flags) : retry(context, id, flags),
      );
    });
}

function readBudget({ budgetUsd: usd, budgetSeconds: seconds, budgetTurns: turns }: Flags) {
  return (usd ?? seconds ?? turns) === undefined ? undefined : { usd, seconds, turns };
}

async function retry(context: Context, id: string, flags: Flags): Promise<Receipt> {
  const service = await context.embedded();
  // The job goes on with the catalog that it remembers, so that one must accept the correction.
  const corrected =
    flags.job === undefined
      ? {}
      : await loadLocalJob(context, await service.catalogOf(id), flags.job, flags.param ?? []);
  return service.retry(id, context.user, { ...corrected, inputs: await readInputs(flags), budget: readBudget(flags) });
}

async function retryRemote(context: Context, remote: Client, id: string, flags: Flags): Promise<Receipt> {
  const budget = readBudget(flags);
  if (flags.job === undefined && !flags.input && !budget) return remote.retry(id, context.user);
  const corrected = flags.job === undefined ? {} : await prepareRemoteJob(remote, flags.job, flags.param ?? []);
  return remote.mend(id, context.user, { ...corrected, ...(await readRemoteInputs(flags)), budget });
}
