// Lists jobs across a service's pages.
import type { JobSummary } from '../core/receipt/schema.js';
import type { ListQuery } from '../engine/ports.js';
import type { Service } from '../engine/service.js';

const PAGE = 500;

/** With no `limit`, all of them. */
export async function listJobs(
  service: Pick<Service, 'list'>,
  { limit = Number.POSITIVE_INFINITY, ...filter }: Omit<ListQuery, 'cursor'>,
): Promise<{ jobs: JobSummary[]; hasMore: boolean }> {
  const jobs: JobSummary[] = [];
  let cursor: string | undefined;
  do {
    const page = await service.list({ ...filter, cursor, limit: Math.min(PAGE, limit - jobs.length) });
    jobs.push(...page.jobs);
    cursor = page.cursor;
  } while (cursor !== undefined && jobs.length < limit);
  return { jobs, hasMore: cursor !== undefined };
}
