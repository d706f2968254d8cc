// A driver's claim on a job. The conditional append is what keeps a job safe; the lease keeps drivers from colliding.
import type { Ports } from './ports.js';

const LEASE_MS = 10_000;
const RENEW_AFTER_MS = 3000;

export class JobLease {
  readonly #ports: Ports;
  readonly #job: string;
  readonly #holder: string;
  #renewedAt = Number.NEGATIVE_INFINITY;

  constructor(ports: Ports, job: string) {
    this.#ports = ports;
    this.#job = job;
    this.#holder = ports.randomId();
  }

  /** Takes or renews the lease. False if another driver has it. */
  async take(): Promise<boolean> {
    const now = this.#ports.clock.now();
    const isOurs = await this.#ports.store.acquire(this.#job, { holder: this.#holder, until: now + LEASE_MS }, now);
    if (isOurs) this.#renewedAt = now;
    return isOurs;
  }

  get renewedAt(): number {
    return this.#renewedAt;
  }

  get isDue(): boolean {
    return this.#ports.clock.now() - this.#renewedAt >= RENEW_AFTER_MS;
  }

  /** After a pause this long, another driver may have taken the job. */
  get hasLapsed(): boolean {
    return this.#ports.clock.now() - this.#renewedAt >= LEASE_MS;
  }

  release(): Promise<void> {
    return this.#ports.store.release(this.#job, this.#holder);
  }
}
