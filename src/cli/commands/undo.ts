// `byway undo` goes on undoing the writes of a job that has failed or was cancelled.
import type { Command } from 'commander';
import type { UndoOptions } from '../../core/undo/options.js';
import type { Context } from '../context.js';
import { amount, examples, repeated } from '../flags.js';
import { followUndo } from '../follow.js';

export function define(command: Command, context: Context): void {
  command
    .description('go on undoing the writes of a job that has failed or was cancelled')
    .argument('<id>', "the job's id")
    .option('--past <step>', "leave this step's write as it is, and undo those before it; may be repeated", repeated)
    .option(
      '--by-hand <step>',
      "you took this step's write back yourself, so it counts as undone; may be repeated",
      repeated,
    )
    .option('--budget-usd <usd>', 'the most that the job may spend in all', amount)
    .addHelpText(
      'after',
      `\nAn undo that failed is tried again, and an unknown write is asked about.\n${examples('undo ID', 'undo ID --past ship')}`,
    )
    .action((id: string, options: UndoOptions) =>
      followUndo(context, (service) => service.undo(id, context.user, options)),
    );
}
