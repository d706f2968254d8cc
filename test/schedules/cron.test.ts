import { join } from 'node:path';
import { expect, test } from 'vitest';
import { toSchedulerExpression } from '../../cdk/cron.js';
import { catalogFrom } from '../../src/catalog/open.js';
import { findLatestTick } from '../../src/load/cron.js';
import { jobFrom, loadJob } from '../../src/load/load-job.js';
import { folder } from '../support/folder.js';

/** The ticks that a server takes if it looks every ten minutes, in UTC. */
function listTicks(cron: string, timezone: string, from: string, hours: number): string[] {
  const ticks = [Date.parse(from)];
  for (let now = ticks[0]; now <= ticks[0] + hours * 3_600_000; now += 600_000) {
    const tick = findLatestTick({ cron, timezone }, ticks.at(-1) as number, now);
    if (tick) ticks.push(tick);
  }
  return ticks.slice(1).map((tick) => new Date(tick).toISOString().slice(8, 16));
}

test('a time of day has one tick when the clocks skip it and when they repeat it', () => {
  const berlin = (cron: string, from: string, hours: number) => listTicks(cron, 'Europe/Berlin', from, hours);
  expect(berlin('30 2 * * *', '2027-03-27T22:00Z', 28)).toEqual(['28T01:00', '29T00:30']);
  expect(berlin('0 2,3 * * *', '2027-03-27T22:00Z', 6)).toEqual(['28T01:00']);
  expect(berlin('30 2 * * *', '2027-10-30T22:00Z', 28)).toEqual(['31T00:30', '01T01:30']);
  expect(berlin('0,30 2 * * *', '2027-10-30T22:00Z', 6)).toEqual(['31T00:00', '31T00:30']);
  expect(berlin('0 * * * *', '2027-10-30T23:30Z', 3)).toEqual(['31T00:00', '31T01:00', '31T02:00']);
  expect(listTicks('0 0 * * *', 'America/Santiago', '2027-09-04T12:00Z', 42)).toEqual(['05T04:00', '06T03:00']);
});

test.for([
  ['* * * * *', '2031-07-09T10:11:00.000Z'],
  ['0 2 * * MON', '2031-07-07T00:00:00.000Z'],
  ['0 0 29 2 *', '2028-02-28T23:00:00.000Z'],
])('after years, the latest tick of %s is found', ([cron, expected]) => {
  const [after, now] = ['2021-01-01T00:00Z', '2031-07-09T10:11:30Z'].map(Date.parse);
  expect(new Date(Number(findLatestTick({ cron, timezone: 'Europe/Berlin' }, after, now))).toISOString()).toBe(
    expected,
  );
});

test.for([
  ['0 2 * * *', 'cron(0 2 * * ? *)'],
  ['*/20 9-17 * * 1-5', 'cron(0,20,40 9-17 ? * 2-6 *)'],
  ['0 0 * * 0', 'cron(0 0 ? * 1 *)'],
  ['0 0 * JAN,jul FRI-7', 'cron(0 0 ? 1,7 1,6-7 *)'],
  ['0 0 */10 */6 *', 'cron(0 0 1,11,21,31 1,7 ? *)'],
  ['0 0 L * *', 'cron(0 0 L * ? *)'],
  ['0 0 15W * *', 'cron(0 0 15W * ? *)'],
  ['0 0 * * MON#2', 'cron(0 0 ? * 2#2 *)'],
  ['0 0 * * 5L', 'cron(0 0 ? * 6L *)'],
  ['@weekly', 'cron(0 0 ? * 1 *)'],
  ['0 0 1 * MON', undefined],
  ['0 0 1,L * *', undefined],
  ['0 0 * * 1#1,3#1', undefined],
])('for EventBridge, %s is %s', ([cron, expression]) => {
  expect(toSchedulerExpression(cron as string)).toEqual(expression ? { expression } : { problem: expect.any(String) });
});

const steps = [{ id: 'note', save: { name: 'a.txt', text: 'a' } }];
const schedule = { cron: '0 2 * * *' };

test.for([
  [{ schedule: { cron: '0 0 2 * * *' } }, 'schedule.cron: expected five fields'],
  [{ schedule: { cron: '2030-01-01T00:00:00' } }, 'schedule.cron: expected five fields'],
  [{ schedule: { cron: '61 * * * *' } }, 'schedule.cron: bad cron line: Invalid value for minute: 61'],
  [{ schedule: { cron: '0 2 30 2 *' } }, 'schedule.cron: no such day ever comes'],
  [{ schedule: { cron: '0 2 ? * 2' } }, 'schedule.cron: write * in place of ?'],
  [{ schedule: { cron: '0 2 */2 * MON' } }, 'schedule.cron: crons disagree'],
  [{ schedule: { ...schedule, timezone: 'Europe/Bonn' } }, 'schedule.timezone: "Europe/Bonn" is no time zone'],
  [{ schedule: { ...schedule, timezone: 'BST' } }, 'schedule.timezone: "BST" is no time zone'],
  [{ schedule: { ...schedule, timezone: 'europe/berlin' } }, 'schedule.timezone: write it as Europe/Berlin'],
  [{ schedule, key: 'one' }, 'key: a job with a schedule has no key of its own'],
  [{ schedule, params: { day: null } }, 'params.day: a tick gives no params'],
] as const)('%j is refused at load', async ([fields, cause]) => {
  const dir = folder({ 'jobs/a.yaml': { ...fields, steps } });
  await expect(loadJob(join(dir, 'jobs/a.yaml'), await catalogFrom({}, dir))).rejects.toThrow(cause);
});

test('a job that is not in jobs/ cannot have a schedule', async () => {
  const dir = folder({ 'a.yaml': { schedule, steps } });
  const catalog = await catalogFrom({}, dir);
  await expect(loadJob(join(dir, 'a.yaml'), catalog)).rejects.toThrow(/a\.yaml:2:\d+: schedule: only a named job/);
  await expect(jobFrom({ schedule, steps }, catalog)).rejects.toThrow('only a named job');
});
