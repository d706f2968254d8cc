// `byway cancel` ends a job that runs or waits.
import type { Command } from 'commander';
import type { Context } from '../context.js';
import { examples } from '../flags.js';
import { followUndo } from '../follow.js';

export function define(command: Command, context: Context): void {
  command
    .description('end a job that runs or waits, and undo its writes')
    .argument('<id>', "the job's id")
    .option('--no-undo', 'end it at once, and leave its writes as they are')
    .addHelpText(
      'after',
      `\nOnly a write with an \`undo\` is undone. The receipt lists those that stand.\n${examples('cancel ID')}`,
    )
    .action((id: string, { undo }: { undo: boolean }) =>
      followUndo(context, async (service) => {
        const receipt = await service.cancel(id, context.user, { undo });
        if (receipt.status === 'succeeded')
          process.stderr.write('Nothing was cancelled or undone: the job had already succeeded.\n');
        return receipt;
      }),
    );
}
