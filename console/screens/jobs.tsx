// The screen that lists jobs.
import { findCurrentDelay } from '../../src/api/job-status.js';
import type { Status } from '../../src/core/ledger/state.js';
import type { JobSummary } from '../../src/core/receipt/schema.js';
import { get, jobPath, listJobs } from '../data/api.js';
import { counted, plain, usd } from '../data/format.js';
import { useLoad } from '../data/load.js';
import { jobLink, withQuery } from '../data/location.js';
import { Tabs, withFormData } from '../parts/controls.js';
import { Ago, Awaiting, Delay, JobStatus, Tag } from '../parts/marks.js';
import { Pager } from '../parts/pager.js';
import { Await, Empty, Heading } from '../parts/states.js';

const PAGE = 50;
const FILTERS: [string, Status | null][] = [
  ['All', null],
  ['Waiting', 'waiting'],
  ['Running', 'running'],
  ['Failed', 'failed'],
  ['Succeeded', 'succeeded'],
  ['Cancelled', 'cancelled'],
];

export function Jobs({ query }: { query: URLSearchParams }) {
  const [status, name, cursor] = ['status', 'name', 'cursor'].map((key) => query.get(key));
  const loaded = useLoad(String(query), () => listJobs({ status, name, cursor, limit: PAGE }), 2000);
  const find = async (form: FormData) => {
    const text = String(form.get('name')).trim();
    const isId = /^[\w-]{8,}$/.test(text) && (await get(jobPath(text)).catch(() => undefined)) !== undefined;
    location.hash = isId ? jobLink(text) : withQuery('#/jobs', { status, name: text });
  };
  return (
    <>
      <Heading title="Jobs">
        <a class="button primary" href="#/start">
          Start a job
        </a>
      </Heading>
      <div class="toolbar">
        <Tabs
          label="Status"
          tabs={FILTERS.map(([text, one]) => [text, withQuery('#/jobs', { status: one, name }), one === status])}
        />
        <form class="find" onSubmit={withFormData(find)} key={name}>
          <input
            type="search"
            name="name"
            aria-label="A job’s whole name, or its id"
            placeholder="Whole name, or id"
            defaultValue={name ?? ''}
          />
          <button type="submit" class="button">
            Find
          </button>
        </form>
      </div>
      <Await what="the jobs" loaded={loaded}>
        {({ jobs, cursor: next }) => (
          <>
            {jobs.length > 0 ? <JobTable jobs={jobs} /> : <NoJobs isFiltered={Boolean(status || name || cursor)} />}
            <Pager path="#/jobs" query={query} next={next} />
          </>
        )}
      </Await>
    </>
  );
}

function NoJobs({ isFiltered }: { isFiltered: boolean }) {
  return isFiltered ? (
    <Empty title="No job matches">
      <a href="#/jobs">Show all jobs</a>
    </Empty>
  ) : (
    <Empty title="No jobs yet">
      <a href="#/start">Start one here</a>, or with <code>byway run</code>. It shows up as soon as it starts.
    </Empty>
  );
}

function JobTable({ jobs }: { jobs: JobSummary[] }) {
  return (
    <table class="card list jobs">
      <thead>
        <tr>
          <th>Job</th>
          <th>Status</th>
          <th>Started</th>
          <th class="figure">Spent</th>
        </tr>
      </thead>
      <tbody>
        {jobs.map(
          ({ id, name, status, paused, createdAt, costUsd, unknownWrites, waiting, delay, awaiting, owesUndo }) => (
            <tr key={id}>
              <td>
                <a class="whole-row" href={jobLink(id)}>
                  {plain(name ?? 'Unnamed job')}
                </a>
                <code class="muted">{id}</code>
              </td>
              <td>
                <div class="row">
                  <JobStatus of={{ status, paused, awaiting }} />
                  {owesUndo && <Tag tone="warn">undo unfinished</Tag>}
                  {unknownWrites > 0 && <Tag tone="warn">{counted(unknownWrites, 'unknown write')}</Tag>}
                  {unknownWrites === 0 && waiting && <span class="muted">at step {waiting.step}</span>}
                  {awaiting && (
                    <span class="muted">
                      <Awaiting of={awaiting} />
                    </span>
                  )}
                  {delay && findCurrentDelay({ delay }) && (
                    <span class="muted">
                      <Delay of={delay} />
                    </span>
                  )}
                </div>
              </td>
              <td class="muted nowrap">
                <Ago at={createdAt} />
              </td>
              <td class="figure">{usd(costUsd)}</td>
            </tr>
          ),
        )}
      </tbody>
    </table>
  );
}
