// One machine with one store, on which commands run, are killed, stall, and are interrupted.

import { BywayError } from '../../../src/base/errors.js';
import type { Receipt } from '../../../src/core/receipt/schema.js';
import { createEngine, type Engine } from '../../../src/engine/engine.js';
import type { Model } from '../../../src/engine/ports.js';
import type { AttemptRequest, Outcome } from '../../../src/engine/transport.js';
import type { Catalog } from '../../../src/language/catalog.js';
import { Disk, type Machine, machinePorts } from '../ports.js';
import type { Random } from '../random.js';
import { Process, START, Time } from '../time.js';
import { type Habits, PostOffice } from './post-office.js';
import { transportTo } from './transport.js';

const LIMIT_MS = 3 * 3600_000;

export interface Troubles {
  /** The chance that a command is killed at an edge of an append. */
  kills: number;
  /** Starts a rival driver. With it, a command may stall past its lease in place of dying. */
  onStall?(): void;
}

/** How a command ended: with its result, with a refusal, or with neither because it was killed. */
export interface Exit<T> {
  value?: T;
  refusal?: BywayError;
  process: Process;
}

export class Stage {
  readonly time = new Time();
  readonly disk = new Disk();
  readonly office: PostOffice;
  readonly violations = new Set<string>();
  /** How often each thing of note happened, which shows that a family reaches what it is for. */
  readonly seen: string[] = [];
  readonly #log: string[] = [];
  lockedUntil = 0;
  /** The edges of appends that commands have come to, and the one at which a command is killed for certain. */
  edges = 0;
  killAt: number | undefined;
  /** The name of the command that was killed there. */
  killed: string | undefined;
  /** Sees each receipt that a command gives. */
  onReceipt: (receipt: Receipt) => void = () => {};
  /** Only a family with a planner or a browser sets these. */
  openModel?: (process: Process) => Model;
  sandbox?: (request: AttemptRequest, process: Process) => Promise<Outcome>;

  constructor(
    readonly random: Random,
    habits: Habits,
  ) {
    this.office = new PostOffice(habits, random.fork('office'), this.time);
  }

  note(what: string, detail = '') {
    this.seen.push(what);
    this.#log.push(`+${this.time.now - START} ms ${what} ${detail}`);
  }

  /** An engine whose process meets no trouble, unless `machine` makes some. */
  engine(catalog: Catalog, process = new Process(this.time), machine: Partial<Machine> = {}): Engine {
    const { disk, random, office, openModel, sandbox } = this;
    const ports = machinePorts(process, { disk, catalog, random, atAppend() {}, ...machine });
    const transport = transportTo(office, process, random);
    return createEngine({
      ...ports,
      health: undefined,
      models: openModel ? { open: async () => openModel(process) } : ports.models,
      transport: async (kind) => (sandbox && kind !== 'http' ? (request) => sandbox(request, process) : transport),
    });
  }

  command<T>(
    catalog: Catalog,
    troubles: Troubles,
    work: (engine: Engine) => Promise<T>,
    name = 'a driver',
  ): Promise<Exit<T>> {
    const { random, time } = this;
    const process = new Process(time);
    return new Promise((resolve, reject) => {
      const atAppend = () => {
        if (process.isDead) return;
        const isDue = this.edges++ === this.killAt;
        if (isDue) this.killed = name;
        if (!isDue && !random.chance(troubles.kills)) return;
        if (!isDue && troubles.onStall && random.chance(0.5)) {
          this.note('stalls');
          process.pause(random.pick([2000, 12_000, 19_000]));
          time.after(random.pick([100, 10_000]), troubles.onStall);
          return;
        }
        this.note('kills');
        process.isDead = true;
        time.after(random.pick([50, 50, 10_000]), () => resolve({ process }));
        // The lease of a process that died on the same machine is free at once.
        for (const [id, lease] of this.disk.leases) if (lease.process === process) this.disk.leases.delete(id);
      };
      const engine = this.engine(catalog, process, { atAppend, isLocked: () => time.now < this.lockedUntil });
      work(engine).then(
        (value) => resolve({ value, process }),
        (error) => (error instanceof BywayError ? resolve({ refusal: error, process }) : reject(error)),
      );
    });
  }

  /** Whoever gets no reply asks again. It gives nothing if the request was refused as coming too late. */
  async request<T>(name: string, catalog: Catalog, kills: number, work: (engine: Engine) => Promise<T>) {
    for (;;) {
      const { value, refusal, process } = await this.command(catalog, { kills }, work, name);
      if (process.isDead) continue;
      if (refusal && refusal.code !== 'conflict') throw refusal;
      if (!refusal) this.note(`requests to ${name}`);
      return value;
    }
  }

  /** Lets `work` go on beside whatever else happens. */
  start(work: Promise<unknown>) {
    work.catch((error) => this.violations.add(`Byway threw: ${error.stack}`));
  }

  /** Runs until nothing is left to happen. */
  async play(script: Promise<unknown>) {
    let hasEnded = false;
    this.start(
      script.finally(() => {
        hasEnded = true;
      }),
    );
    if (!(await this.time.run(START + LIMIT_MS)) || !hasEnded) this.violations.add('a job neither ended nor waits');
  }

  transcript() {
    const ledgers = [...this.disk.commits].flatMap(([id, commits]) => commits.map(({ text }) => `${id} ${text}`));
    const calls = this.office.calls.map(
      ({ url, job, step, key, message, fault }) =>
        `${job} ${step} ${url} ${message ? `${key} ${JSON.stringify(message)} ` : ''}${fault ?? 'ok'}`,
    );
    const effects = this.office.effects.map((effect) => JSON.stringify(effect));
    return [JSON.stringify(this.office.habits), ...ledgers, ...this.#log, ...calls, ...effects].join('\n');
  }
}
