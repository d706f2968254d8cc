// Makes one job of each tick of a schedule. A schedule's entry changes in the commit that creates the job, so of all
// who see a tick, one decides whether it runs or is skipped.
import { BywayError } from '../../base/errors.js';
import { canonical } from '../../base/json.js';
import { deriveJobId } from '../../core/admission.js';
import type { Entries, EntryId } from '../../core/once/entries.js';
import { changeEntries, EntryTransaction } from '../../engine/entries.js';
import type { Ports } from '../../engine/ports.js';
import { submit } from '../../engine/submit.js';
import type { Catalog } from '../../language/catalog.js';
import type { Schedule } from '../../language/schedule.js';
import { findLatestTick } from '../../load/cron.js';
import { loadNamedJob } from '../../load/load-job.js';

/** What others are told of a tick that did not run. */
export interface SkippedTick {
  name: string;
  tick: string;
  /** The job of an earlier tick, which had not ended. */
  unfinished: { id: string; status: string };
}

interface ScheduleRecord {
  name: string;
  /** The catalog's file. */
  catalog: string | undefined;
  /** Missing once the job has been seen without one. */
  schedule?: Schedule;
  /** When the store first saw this schedule. */
  since: number;
  /** The latest tick that ran or was skipped, and the job of the latest that ran. */
  tick?: number;
  job?: string;
  /** The skipped ticks that nobody has been told of yet. */
  untold: { skipped: SkippedTick; at: number; triedAt: number }[];
}

export type TickResult = { started: string; tick: string } | { skipped: SkippedTick };

export interface Look {
  name: string;
  schedule: Schedule;
  now: number;
  /** A tick that EventBridge has delivered, which shows that the schedule was deployed by then. */
  delivered?: number;
}

const GROUP = 'schedule';
const MINUTE_MS = 60_000;
/** A record that is further ahead than this was made while the clock was wrong. */
const CLOCK_SLACK_MS = 60 * MINUTE_MS;
const MOST_UNTOLD = 20;
const GIVE_UP_AFTER_MS = 3 * 1440 * MINUTE_MS;

const entryOf = (name: string): EntryId<ScheduleRecord> => ({ group: GROUP, name });
const formatTick = (tick: number): string => `${new Date(tick).toISOString().slice(0, 16)}Z`;

class Overtaken extends Error {}

/** The record as it stands now that the schedule has been seen. */
function noteSeen(stored: ScheduleRecord | undefined, catalog: Catalog, look: Look): ScheduleRecord {
  const { name, schedule, now, delivered } = look;
  const record: ScheduleRecord = { since: now, untold: [], ...stored, name, catalog: catalog.file, schedule };
  if (canonical([stored?.schedule]) !== canonical([schedule])) record.since = now;
  // Otherwise nothing would run until that time. A tick that comes round again still has its key, and so its one job.
  if (Math.max(record.since, record.tick ?? 0) > now + CLOCK_SLACK_MS)
    return { ...record, since: now, tick: undefined };
  const isOwnTick = delivered !== undefined && findLatestTick(schedule, delivered - 1000, delivered) !== undefined;
  return isOwnTick ? { ...record, since: Math.min(record.since, delivered - 1000) } : record;
}

async function findUnfinished(
  { store }: Ports,
  id: string | undefined,
): Promise<SkippedTick['unfinished'] | undefined> {
  if (id === undefined) return undefined;
  const head = await store.head(id).catch((error) => {
    // It was pruned, which only a job that has ended is.
    if (!(error instanceof BywayError && error.code === 'conflict')) throw error;
  });
  const status = head?.summary.status;
  return status === 'running' || status === 'waiting' ? { id, status } : undefined;
}

async function tryTick(ports: Ports, catalog: Catalog, look: Look): Promise<TickResult | undefined> {
  const { name, schedule, now } = look;
  const stored = await new EntryTransaction(ports).get(entryOf(name));
  const replaceBy = (record: ScheduleRecord) => async (entries: Entries) => {
    if (canonical([await entries.get(entryOf(name))]) !== canonical([stored])) throw new Overtaken();
    entries.set(entryOf(name), record);
  };
  const record = noteSeen(stored, catalog, look);
  const due = findLatestTick(schedule, Math.max(record.since, record.tick ?? 0), now);
  if (due === undefined) {
    if (canonical([record]) !== canonical([stored])) await changeEntries(ports, replaceBy(record));
    return undefined;
  }
  const tick = formatTick(due);
  const unfinished = await findUnfinished(ports, record.job);
  if (unfinished) {
    const skipped = { name, tick, unfinished };
    const untold = [...record.untold, { skipped, at: now, triedAt: 0 }].slice(-MOST_UNTOLD);
    await changeEntries(ports, replaceBy({ ...record, tick: due, untold }));
    return { skipped };
  }
  const key = `${name} ${tick}`;
  const submission = { job: await loadNamedJob(name, catalog), named: name, key, catalog: catalog.file };
  const { ledger } = await submit(ports, submission, replaceBy({ ...record, tick: due, job: deriveJobId(key, name) }));
  return { started: ledger.id, tick };
}

/** Stores the job of the latest tick that is due, or that it was skipped. The caller has the job driven. */
export async function takeTick(ports: Ports, catalog: Catalog, look: Look): Promise<TickResult | undefined> {
  for (;;) {
    try {
      return await tryTick(ports, catalog, look);
    } catch (error) {
      if (!(error instanceof Overtaken)) throw error;
    }
  }
}

function changeRecord(ports: Ports, name: string, change: (record: ScheduleRecord) => Partial<ScheduleRecord>) {
  return changeEntries(ports, async (entries) => {
    const record = await entries.get(entryOf(name));
    if (record) entries.set(entryOf(name), { ...record, ...change(record) });
  });
}

const listRecords = (ports: Ports) => new EntryTransaction(ports).list<ScheduleRecord>({ group: GROUP });

/** A schedule that is taken out and put back later must not make up for a tick in between. */
export async function forgetOtherSchedules(ports: Ports, catalog: Catalog, kept: string[]): Promise<void> {
  for (const { name, schedule, catalog: file } of await listRecords(ports)) {
    if (schedule && file === catalog.file && !kept.includes(name))
      await changeRecord(ports, name, () => ({ schedule: undefined }));
  }
}

/** Calls `tell` for each skipped tick that nobody has been told of. If it rejects, it is called again a minute later. */
export async function tellOfSkips(
  ports: Ports,
  catalog: Catalog,
  tell: (skipped: SkippedTick) => Promise<void>,
): Promise<void> {
  const now = ports.clock.now();
  const isDue = ({ triedAt }: { triedAt: number }): boolean => Math.abs(now - triedAt) >= MINUTE_MS;
  for (const { name, untold: seen, catalog: file } of await listRecords(ports)) {
    if (file !== catalog.file || !seen.some(isDue)) continue;
    let claimed: SkippedTick[] = [];
    await changeRecord(ports, name, ({ untold }) => {
      const kept = untold.filter(({ at }) => now - at < GIVE_UP_AFTER_MS);
      claimed = kept.filter(isDue).map(({ skipped }) => skipped);
      return { untold: kept.map((one) => (isDue(one) ? { ...one, triedAt: now } : one)) };
    });
    for (const skipped of claimed) {
      await tell(skipped);
      await changeRecord(ports, name, ({ untold }) => ({
        untold: untold.filter((one) => one.skipped.tick !== skipped.tick),
      }));
    }
  }
}
