// Reads a schedule's cron line and time zone, and finds its ticks.

import { Cron } from 'croner';
import { messageOf } from '../base/errors.js';
import { clip } from '../base/json.js';
import { MINUTE_MS } from '../base/time.js';
import type { Schedule } from '../language/schedule.js';

const NICKNAME = /^@(yearly|annually|monthly|weekly|daily|midnight|hourly)$/i;

/** By croner's own rule, `0 2,14 * * *` would miss its tick when the clocks skip 02:00, and run twice when they repeat it. */
const openCron = ({ cron, timezone }: Schedule): Cron =>
  new Cron(cron.trim(), { timezone, mode: '5-part', fixedTimeRule: 'no-wildcard' });

/** An abbreviation is refused though Node knows some, since BST is Bangladesh's there. */
export function findZoneProblem(timezone: string): string | undefined {
  const problem = `"${clip(timezone, 60)}" is no time zone; expected UTC, or an IANA name such as Europe/Berlin`;
  if (timezone !== 'UTC' && !timezone.includes('/')) return problem;
  try {
    const { timeZone: known } = new Intl.DateTimeFormat('en', { timeZone: timezone }).resolvedOptions();
    return known !== timezone && known.toLowerCase() === timezone.toLowerCase() ? `write it as ${known}` : undefined;
  } catch {
    return problem;
  }
}

export function findCronProblem(cron: string): string | undefined {
  const fields = cron.trim().split(/\s+/);
  if (fields.length !== 5 && !NICKNAME.test(cron.trim()))
    return 'expected five fields: minute, hour, day of the month, month and day of the week, as in "0 2 * * *"';
  // Such a line was most likely written for AWS or Quartz, where Sunday is 1 and not 0.
  if (cron.includes('?'))
    return 'write * in place of ?, and check the day of the week: here Sunday is 0 and Monday is 1';
  const days = [fields[2], fields[4]];
  if (!days.includes('*') && days.some((field) => field?.startsWith('*')))
    return 'crons disagree on a */N beside the other field for the day; write its days as a list or a range';
  try {
    return openCron({ cron, timezone: 'UTC' }).nextRun() ? undefined : 'no such day ever comes';
  } catch (error) {
    return `bad cron line: ${clip(messageOf(error).replace(/^CronPattern: /, ''), 200)}`;
  }
}

export const findNextTick = (schedule: Schedule): string | undefined => openCron(schedule).nextRun()?.toISOString();

/** The latest tick that is later than `after`, and no later than `now`. */
export function findLatestTick(schedule: Schedule, after: number, now: number): number | undefined {
  const cron = openCron(schedule);
  const findNext = (time: number): number => cron.nextRun(new Date(time))?.getTime() ?? Number.POSITIVE_INFINITY;
  if (findNext(after) > now) return undefined;
  // Looking back twice as far each time spares going through every tick of a long outage.
  let span = MINUTE_MS;
  while (findNext(Math.max(after, now - span)) > now) span *= 2;
  let tick = findNext(Math.max(after, now - span));
  for (let next = findNext(tick); next <= now && next > tick; next = findNext(tick)) tick = next;
  return tick;
}
