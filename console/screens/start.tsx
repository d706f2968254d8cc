// The screen that starts a named job.
import { useState } from 'preact/hooks';
import type { CheckReport, NamedJob } from '../../src/api/schemas.js';
import type { Json } from '../../src/base/json.js';
import { get, post } from '../data/api.js';
import { objectText, type Slot, slotsText } from '../data/form-json.js';
import { plain } from '../data/format.js';
import { useLoad } from '../data/load.js';
import { SlotField, Tabs } from '../parts/controls.js';
import { Some } from '../parts/data.js';
import { Effect } from '../parts/marks.js';
import { StartForm } from '../parts/start-form.js';
import { Await, Empty, Heading, Problem } from '../parts/states.js';
import { Goal } from './goal.js';

export function Start({ isGoal }: { isGoal: boolean }) {
  return (
    <>
      <Heading title="Start a job" />
      <Tabs
        label="Kind of job"
        tabs={[
          ['A named job', '#/start', !isGoal],
          ['A goal', '#/start/goal', isGoal],
        ]}
      />
      {isGoal ? <Goal /> : <NamedJobs />}
    </>
  );
}

function NamedJobs() {
  const loaded = useLoad('named', () => get<NamedJob[]>('named-jobs'));
  const [name, choose] = useState<string>();
  return (
    <Await what="the named jobs" loaded={loaded}>
      {(jobs) => {
        const chosen = jobs.find((job) => job.name === name) ?? jobs[0];
        if (!chosen) {
          return (
            <Empty title="There are no named jobs">
              Save a job as <code>jobs/NAME.yaml</code> beside <code>byway.yaml</code>, and it can be started here.
            </Empty>
          );
        }
        return (
          <div class="columns picker">
            <fieldset class="options">
              <legend class="unseen">Named job</legend>
              {jobs.map((job) => (
                <label key={job.name} class="option">
                  <input type="radio" name="job" checked={job === chosen} onChange={() => choose(job.name)} />
                  <span>
                    <strong>{plain(job.name)}</strong>
                    <small>{job.problem ? 'Its file does not load' : plain(job.title ?? '')}</small>
                  </span>
                </label>
              ))}
            </fieldset>
            <Named key={chosen.name} job={chosen} />
          </div>
        );
      }}
    </Await>
  );
}

/** As on the command line, a value is text unless its default has another type. */
function toSlot([name, value]: [string, Json]): Slot {
  if (value === null) return { name, kind: 'text', isRequired: true, hint: 'Required' };
  if (typeof value === 'string') return { name, kind: 'text', isRequired: false, initial: value };
  const kind = typeof value === 'number' ? 'number' : typeof value === 'boolean' ? 'boolean' : 'json';
  return { name, kind, isRequired: false, initial: JSON.stringify(value), hint: kind === 'json' ? 'JSON' : undefined };
}

function Named({ job }: { job: NamedJob }) {
  if (job.problem) return <Problem title="This job’s file does not load" error={new Error(job.problem)} />;
  const slots = Object.entries(job.params).map(toSlot);
  const body = (form: FormData) =>
    objectText([
      ['job', JSON.stringify(job.name)],
      ['params', slotsText(form, slots)],
    ]);
  return (
    <StartForm body={body} inputs={job.inputs}>
      <h2>{plain(job.title ?? job.name)}</h2>
      {job.goal && <p class="goal lines">{plain(job.goal)}</p>}
      <Plan name={job.name} />
      {slots.map((slot) => (
        <SlotField key={slot.name} slot={slot} />
      ))}
    </StartForm>
  );
}

/** What the job would do. It is only a help, so a server that cannot check jobs still starts them. */
function Plan({ name }: { name: string }) {
  const report = useLoad(name, () => post<CheckReport>('check', JSON.stringify({ job: name }))).value;
  if (!report) return null;
  return (
    <>
      {report.steps.length > 0 && (
        <Some of={report.steps} first={10} noun="steps">
          {(shown) => (
            <ol class="recipe">
              {shown.map((step) => (
                <li key={step.id}>
                  {plain(step.do)} {step.effect === 'write' && <Effect of="write" />}{' '}
                  <small>{plain(step.routes.flatMap((one) => (one.rejected ? [] : one.route)).join(' → '))}</small>
                </li>
              ))}
            </ol>
          )}
        </Some>
      )}
      {report.findings.length > 0 && <p class="callout warn lines">{plain(report.findings.join('\n'))}</p>}
    </>
  );
}
