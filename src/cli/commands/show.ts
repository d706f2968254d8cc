// `byway show` prints a job's receipt.
import type { Command } from 'commander';
import { copyArtifacts, prepareFolder } from '../artifacts.js';
import type { Context } from '../context.js';
import { examples, outOption } from '../flags.js';
import { type OutFlag, printReceipt } from '../follow.js';
import { prepareReport, reportOption, writeReport } from '../report.js';

export function define(command: Command, context: Context): void {
  command
    .description("print a job's receipt")
    .argument('<id>', "the job's id")
    .addOption(outOption())
    .addOption(reportOption())
    .addHelpText('after', examples('show ID', 'show ID --json', 'show ID --out reports', 'show ID --report done.xlsx'))
    .action(async (id: string, flags: OutFlag) => {
      const { out } = flags;
      const service = await context.service();
      const receipt = await service.receipt(id);
      const report = await prepareReport(flags);
      if (report) await writeReport(service, id, report);
      if (out !== undefined) {
        await prepareFolder(out);
        await copyArtifacts(service, receipt, out);
      }
      await printReceipt(context, receipt);
    });
}
