// `byway list` lists jobs, newest first.
import { type Command, Option } from 'commander';
import { describeDelay, findCurrentDelay, shownStatus } from '../../api/job-status.js';
import { listJobs } from '../../api/list-jobs.js';
import { formatUsd } from '../../base/money.js';
import { type Status, statuses } from '../../core/ledger/state.js';
import type { JobSummary } from '../../core/receipt/schema.js';
import type { Context } from '../context.js';
import { examples, requireNonEmpty, wholeNumber } from '../flags.js';
import { awaitingLine } from '../view/receipt.js';
import { renderMark } from '../view/steps.js';
import { counted, formatTime, line, type Style } from '../view/style.js';
import { table } from '../view/table.js';

interface Flags {
  status?: Status;
  name?: string;
  limit?: number;
}

const SCREENFUL = 30;

export function define(command: Command, context: Context): void {
  command
    .description('list jobs, newest first')
    .addOption(new Option('--status <status>', 'only jobs with this status').choices(statuses))
    .option('--name <name>', 'only jobs with this name', requireNonEmpty)
    .option('--limit <n>', `at most so many (default: ${SCREENFUL}; with --json, all)`, wholeNumber(1))
    .addHelpText('after', examples('list --status waiting', 'list --name refund --limit 5 --json'))
    .action(async ({ limit = context.flags.json ? Number.POSITIVE_INFINITY : SCREENFUL, ...filter }: Flags) => {
      const { jobs, hasMore } = await listJobs(await context.service(), { ...filter, limit });
      const place = context.flags.url ?? (await context.home());
      const none = `No ${filter.status || filter.name ? 'such ' : ''}jobs in ${line(place)}.`;
      context.print(jobs, (style) => (jobs.length === 0 ? none : render(jobs, hasMore, style)));
    });
}

const statusCell = (status: Status | 'stopped', style: Style): string => `${renderMark(status, style)} ${status}`;

function remarkOn(job: JobSummary): string {
  if (job.unknownWrites > 0) return counted(job.unknownWrites, 'unknown write');
  if (job.owesUndo) return 'its undo is unfinished';
  if (job.waiting) return `at ${line(job.waiting.step)}`;
  if (job.awaiting) return awaitingLine(job.awaiting);
  const delay = findCurrentDelay(job);
  return delay ? `${line(describeDelay(delay), 100)} ${formatTime(delay.until)}` : '';
}

function render(jobs: JobSummary[], hasMore: boolean, style: Style): string {
  const rows = jobs.map((job) => [
    line(job.id),
    statusCell(shownStatus(job.status, job), style),
    line(job.name ?? '', 40),
    formatTime(job.createdAt),
    formatUsd(job.costUsd),
    style.yellow(remarkOn(job)),
  ]);
  const more = hasMore ? [style.dim('Raise --limit for older jobs.')] : [];
  return [...table([['id', 'status', 'name', 'started', 'cost'].map(style.dim), ...rows]), ...more].join('\n');
}
