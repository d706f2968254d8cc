// What is wrong with a job's `schedule` that its schema cannot tell.
import type { Job } from '../language/job.js';
import type { Findings } from './findings.js';

export async function checkSchedule({ schedule, key, params }: Job, isNamed: boolean, found: Findings): Promise<void> {
  if (!schedule) return;
  if (!isNamed) found.add(['schedule'], 'only a named job has a schedule: put its file in jobs/, beside the catalog');
  if (key !== undefined)
    found.add(['key'], 'a job with a schedule has no key of its own, since each tick gives it one');
  for (const name of Object.keys(params).filter((param) => params[param] === null))
    found.add(['params', name], 'a tick gives no params, so a job with a schedule needs a default for this one');
  const { findCronProblem, findZoneProblem } = await import('./cron.js');
  const problems = { cron: findCronProblem(schedule.cron), timezone: findZoneProblem(schedule.timezone) };
  for (const [field, problem] of Object.entries(problems)) if (problem) found.add(['schedule', field], problem);
}
