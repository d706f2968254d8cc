// Drives the jobs of `byway serve`, so many at a time. It keeps nothing of a job that has ended or waits.
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../base/errors.js';
import { LIMITS } from '../../base/limits.js';
import type { DriveOptions, Stop } from '../../engine/driving.js';
import type { Service } from '../../engine/service.js';

interface SchedulerOptions {
  drive(id: string, options: DriveOptions): Promise<Stop>;
  list: Service['list'];
  /** Whether a job that was found unfinished is one for this server. */
  adopts(id: string): Promise<boolean>;
  concurrency: number;
  log(text: string): void;
}

/** A job that would sleep for longer frees its slot for another job. */
const LONGEST_SLEEP_MS = 250;
const SWEEP_MS = 3000;
const AFTER_ERROR_MS = 30_000;

export class Scheduler {
  readonly #stopping = new AbortController();
  readonly #queued = new Set<string>();
  readonly #active = new Map<string, Promise<void>>();
  readonly #asleep = new Map<string, NodeJS.Timeout>();
  #sweeping: Promise<void> | undefined;

  constructor(private readonly options: SchedulerOptions) {
    setMaxListeners(0, this.#stopping.signal);
  }

  /** From now on, finds jobs that were left unfinished, earlier or by another process. A live lease keeps its job. */
  keepSweeping(): void {
    this.#sweeping ??= this.#sweepUntilStopped();
  }

  /** A job that is being driven is queued all the same: its driver may be about to stop without seeing what is new. */
  start(id: string): void {
    clearTimeout(this.#asleep.get(id));
    this.#asleep.delete(id);
    this.#queued.add(id);
    this.#fill();
  }

  /** Resolves when every driver has stopped. Unfinished jobs stay in the store. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    await Promise.all([this.#sweeping, ...this.#active.values()]);
    for (const timer of this.#asleep.values()) clearTimeout(timer);
  }

  #fill(): void {
    for (const id of this.#queued) {
      if (this.#stopping.signal.aborted || this.#active.size >= this.options.concurrency) return;
      if (this.#active.has(id)) continue;
      this.#queued.delete(id);
      const driving = this.#drive(id).then(() => {
        this.#active.delete(id);
        this.#fill();
      });
      this.#active.set(id, driving);
    }
  }

  async #drive(id: string): Promise<void> {
    const { drive, log } = this.options;
    try {
      const stop = await drive(id, {
        signal: this.#stopping.signal,
        resumes: true,
        sleepsUntil: (time) => time - Date.now() <= LONGEST_SLEEP_MS,
      });
      if (stop.reason === 'sleeping') this.#wakeIn(id, stop.until - Date.now());
    } catch (error) {
      log(`job ${id} cannot go on, and is tried again in ${AFTER_ERROR_MS / 1000} s: ${messageOf(error)}`);
      this.#wakeIn(id, AFTER_ERROR_MS);
    }
  }

  #wakeIn(id: string, ms: number): void {
    if (this.#queued.has(id)) return;
    const timer = setTimeout(() => this.start(id), Math.min(ms, LIMITS.timerMs));
    this.#asleep.set(id, timer);
  }

  async #sweepUntilStopped(): Promise<void> {
    const { signal } = this.#stopping;
    // Later sweeps leave a job that has just changed to the command that changed it.
    for (let quietMs = Number.NEGATIVE_INFINITY; !signal.aborted; quietMs = SWEEP_MS) {
      const began = Date.now();
      await this.#sweep(began - quietMs).catch((error) => this.options.log(`cannot list jobs: ${messageOf(error)}`));
      await sleep(SWEEP_MS + 10 * (Date.now() - began), undefined, { signal }).catch(() => {});
    }
  }

  async #sweep(changedBefore: number): Promise<void> {
    const found: string[] = [];
    let cursor: string | undefined;
    do {
      const page = await this.options.list({ status: 'running', limit: 500, cursor });
      for (const { id, updatedAt, paused } of page.jobs)
        if (!paused && Date.parse(updatedAt) < changedBefore) found.push(id);
      cursor = page.cursor;
    } while (cursor !== undefined);
    for (const id of found.reverse()) {
      if (this.#stopping.signal.aborted) return;
      if (this.#queued.has(id) || this.#active.has(id) || this.#asleep.has(id)) continue;
      // A job that cannot be read goes to a driver, which reports it and waits before trying again.
      if (await this.options.adopts(id).catch(() => true)) this.start(id);
    }
  }
}
