// Keeps each account's pace in an entry of the store, where every process finds it. See core/routing/pace.ts.
import { sha256 } from '../base/json.js';
import type { EntryId } from '../core/once/entries.js';
import {
  type Admission,
  admit,
  type Claim,
  findLearnedRate,
  noteAccepted,
  noteRefused,
  type Pace,
  release,
  renewPace,
} from '../core/routing/pace.js';
import { type EntryPorts, EntryTransaction } from './entries.js';
import type { Pacer, Ports } from './ports.js';

/** For how long an account that has no pace is taken to have none still. */
const CACHE_MS = 1000;
const KEPT_MS = 86_400_000;
const LONGEST_YIELD_MS = 500;

type PacerPorts = EntryPorts & Pick<Ports, 'clock' | 'randomId'>;

/** A route with no account has a pace of its own. */
export function identifyPace(route: string, account: string | null | undefined): EntryId<Pace> {
  return { group: 'pace', name: sha256(JSON.stringify(account == null ? ['route', route] : ['account', account])) };
}

interface Change {
  apply(pace: Pace, now: number): unknown;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/** One account's entry. The changes of this process are stored together, so that its jobs do not race one another. */
class SharedPace {
  #known: Pace | undefined;
  #readAt = Number.NEGATIVE_INFINITY;
  readonly #changes: Change[] = [];
  storing: Promise<void> | undefined;
  #accepted = { second: 0, count: 0, before: 0 };

  constructor(
    private readonly ports: PacerPorts,
    private readonly id: EntryId<Pace>,
  ) {}

  async take(claim: Claim): Promise<Admission> {
    const now = this.ports.clock.now();
    const isFresh = !this.storing && Math.abs(now - this.#readAt) < CACHE_MS;
    if (isFresh && !this.#binds(claim)) return { slotAt: now };
    const chance = this.#drawChance();
    return this.#change((pace, at) => admit(pace, claim, at, chance));
  }

  wasRefusedSince(claim: Claim, time: number): boolean {
    return ((this.#known && findLearnedRate(this.#known, claim))?.refusedAt ?? 0) > time;
  }

  accept(claim: Claim, sentAt: number, hadToWait: boolean): void {
    this.#countRecent(1);
    if (this.storing || this.#binds(claim)) this.#note((pace) => noteAccepted(pace, claim, sentAt, hadToWait));
  }

  refuse(claim: Claim, sentAt: number): void {
    const recently = this.#countRecent(0);
    this.#note((pace, now) => noteRefused(pace, claim, sentAt, now, recently));
  }

  release(claim: Claim): void {
    if (claim.rate?.concurrent !== undefined) this.#note((pace, now) => release(pace, claim, now));
  }

  #binds(claim: Claim): boolean {
    return claim.rate !== undefined || (this.#known !== undefined && findLearnedRate(this.#known, claim) !== undefined);
  }

  /** Adds to the count of this second, and gives the higher of that and the last second's. */
  #countRecent(more: number): number {
    const second = Math.floor(this.ports.clock.now() / 1000);
    const last = this.#accepted;
    if (second !== last.second)
      this.#accepted = { second, count: 0, before: second === last.second + 1 ? last.count : 0 };
    this.#accepted.count += more;
    return Math.max(this.#accepted.count, this.#accepted.before);
  }

  #drawChance(): number {
    return Number.parseInt(sha256(this.ports.randomId()).slice(0, 8), 16) / 2 ** 32;
  }

  /** The request is over, so failing to store what it showed must not lose its outcome. */
  #note(apply: (pace: Pace, now: number) => void): void {
    this.#change(apply).catch(() => undefined);
  }

  #change<Result>(apply: (pace: Pace, now: number) => Result): Promise<Result> {
    return new Promise<Result>((resolve, reject) => {
      this.#changes.push({ apply, resolve, reject });
      this.storing ??= this.#storeAll();
    });
  }

  async #storeAll(): Promise<void> {
    for (let losses = 0; this.#changes.length > 0; ) {
      const changes = this.#changes.splice(0);
      try {
        if (await this.#store(changes)) losses = 0;
        else {
          this.#changes.unshift(...changes);
          const ms = this.#drawChance() * Math.min(LONGEST_YIELD_MS, 2 ** ++losses);
          await new Promise<void>((resolve) => this.ports.clock.after(ms, resolve));
        }
      } catch (error) {
        for (const { reject } of changes) reject(error);
      }
    }
    this.storing = undefined;
  }

  /** False if another process was first. */
  async #store(changes: Change[]): Promise<boolean> {
    const entries = new EntryTransaction(this.ports);
    const stored = await entries.get(this.id);
    const now = this.ports.clock.now();
    const pace = renewPace(stored, now);
    const before = JSON.stringify(pace);
    const results = changes.map(({ apply }) => apply(pace, now));
    if (JSON.stringify(pace) !== before) entries.set(this.id, { ...pace, changedAt: now }, now + KEPT_MS);
    if (!(await entries.save())) return false;
    this.#known = pace;
    this.#readAt = now;
    for (const [index, { resolve }] of changes.entries()) resolve(results[index]);
    return true;
  }
}

export function createPacer(ports: PacerPorts): Pacer {
  const paces = new Map<string, SharedPace>();
  return {
    open({ id: route, account }) {
      const name = account === undefined ? `route ${route}` : `account ${account}`;
      const pace = paces.get(name) ?? new SharedPace(ports, identifyPace(route, account));
      paces.set(name, pace);
      return pace;
    },
    async flush() {
      await Promise.all([...paces.values()].map(({ storing }) => storing));
    },
  };
}
