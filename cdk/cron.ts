// A cron line in the dialect of EventBridge Scheduler, which has a year, counts Sunday as 1, and wants ? for one day field.
import { CronPattern } from 'croner';

const LONGEST = 256;
/** croner keeps each day of the week as a set of bits: its first to fifth time in the month, and its last. */
const OCCURRENCES = ['#1', '#2', '#3', '#4', '#5', 'L'];
const EVERY_OCCURRENCE = 0b111111;

/** The values are written out, since the two dialects also differ in where a step starts. */
function formatField(flags: number[], first: number): string {
  if (flags.every(Boolean)) return '*';
  const runs = flags.map((flag) => (flag ? 'x' : ' ')).join('');
  const ranges = [...runs.matchAll(/x+/g)].map(({ 0: run, index }) => {
    const from = first + index;
    return run.length === 1 ? `${from}` : `${from}-${from + run.length - 1}`;
  });
  return ranges.join(',');
}

function formatMonthDays({ day, lastDayOfMonth, lastWeekday, nearestWeekdays }: CronPattern): string | undefined {
  const nearest = nearestWeekdays.flatMap((flag, index) => (flag ? `${index + 1}W` : []));
  const special = [...nearest, ...(lastDayOfMonth ? ['L'] : [])];
  const plain = formatField(day, 1);
  if (lastWeekday) return undefined;
  if (special.length === 0) return plain;
  return special.length === 1 && plain === '' ? special[0] : undefined;
}

function formatWeekDays({ dayOfWeek }: CronPattern): string | undefined {
  const days = dayOfWeek.flatMap((bits, index) => (bits ? { bits, number: index + 1 } : []));
  if (days.every(({ bits }) => bits === EVERY_OCCURRENCE)) return formatField(dayOfWeek, 1);
  const [only] = days;
  const occurrence = only && days.length === 1 && OCCURRENCES[Math.log2(only.bits)];
  return occurrence ? `${only.number}${occurrence}` : undefined;
}

/** Takes a line that has passed loading. */
export function toSchedulerExpression(cron: string): { expression: string } | { problem: string } {
  const pattern = new CronPattern(cron.trim());
  const { minute, hour, month, starDOM, starDOW } = pattern;
  if (!starDOM && !starDOW)
    return { problem: 'EventBridge takes a day of the month or a day of the week, but not both; write * for one' };
  const days = starDOW ? [formatMonthDays(pattern), '?'] : ['?', formatWeekDays(pattern)];
  if (days.includes(undefined)) return { problem: 'EventBridge takes an L, a W or a # only alone in its field' };
  const fields = [formatField(minute, 0), formatField(hour, 0), days[0], formatField(month, 1), days[1], '*'];
  const expression = `cron(${fields.join(' ')})`;
  return expression.length > LONGEST ? { problem: `EventBridge takes ${LONGEST} characters at most` } : { expression };
}
