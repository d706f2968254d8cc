// The engine's ports for one simulated process. What is stored is shared between processes, and outlives them.

import { modelPlanner } from '../../src/agents/planner/planner.js';
import { StoreBusyError } from '../../src/base/errors.js';
import { sha256 } from '../../src/base/json.js';
import { createHealth } from '../../src/engine/health.js';
import { createPacer } from '../../src/engine/pacer.js';
import type { Commit, Head, Lease, Memory, Ports, Store, StoredEntry } from '../../src/engine/ports.js';
import type { AttemptRequest, Outcome } from '../../src/engine/transport.js';
import { catalogSchema } from '../../src/language/catalog.js';
import { classifyStatus } from '../../src/replies/http-status.js';
import { judgeReply } from '../../src/replies/judge-reply.js';
import { noReply, notSent } from '../../src/replies/outcomes.js';
import { learningTransport } from './learning.js';
import type { Provider, Sender } from './provider.js';
import type { Random } from './random.js';
import { SECRET } from './scenario.js';
import type { Process } from './time.js';

export class Disk {
  readonly commits = new Map<string, Commit[]>();
  readonly heads = new Map<string, Head>();
  readonly leases = new Map<string, Lease & { process: Process }>();
  readonly snapshots = new Map<string, string>();
  readonly memory = new Map<string, string>();
  readonly entries = new Map<string, Map<string, StoredEntry>>();
  /** Input files, which are JSON, by their hashes. */
  readonly files = new Map<string, Uint8Array>();
  ids = 0;

  putEntries(entries: readonly StoredEntry[]) {
    const versionOf = ({ group, name }: StoredEntry) => this.entries.get(group)?.get(name)?.version ?? 0;
    if (entries.some((entry) => entry.version !== undefined && entry.version !== versionOf(entry) + 1)) return false;
    for (const entry of entries) {
      const group = this.entries.get(entry.group) ?? new Map();
      this.entries.set(entry.group, group.set(entry.name, { ...entry, version: versionOf(entry) + 1 }));
    }
    return true;
  }
}

export interface Machine {
  disk: Disk;
  catalog: Awaited<ReturnType<Ports['catalog']>>;
  random: Random;
  /** Called before and after each append takes effect. It may kill or pause the process. */
  atAppend(process: Process, isAfter: boolean): void;
  /** Another program holds the store's write lock. */
  isLocked?(): boolean;
}

export interface Surroundings extends Machine {
  provider: Provider;
}

export function simCatalog(written: object): Machine['catalog'] {
  const { routes, ...settings } = catalogSchema.parse(written);
  return {
    file: undefined,
    dir: '/',
    settings,
    candidates: async (phrase) => routes.filter((route) => route.does.includes(phrase)),
    route: async (id) => routes.find((route) => route.id === id),
    search: async () => [],
  };
}

function storeOf(process: Process, { disk, random, atAppend, isLocked }: Machine): Store {
  const refuseIfLocked = () => {
    if (isLocked?.()) throw new StoreBusyError('the store is locked');
  };
  return {
    async append(id, commit, summary, entries) {
      refuseIfLocked();
      atAppend(process, false);
      await process.sleep(random.between(0, 8));
      const commits = disk.commits.get(id) ?? [];
      const isNext = commits.length === commit.seq && disk.putEntries(entries);
      if (isNext) {
        disk.commits.set(id, [...commits, commit]);
        disk.heads.set(id, { summary, seq: commit.seq, hash: commit.hash });
      }
      atAppend(process, true);
      await process.sleep(1);
      return isNext;
    },
    read: async (id, from) => disk.commits.get(id)?.slice(from) ?? [],
    entry: async (group, name) => disk.entries.get(group)?.get(name),
    entries: async (group) => [...(disk.entries.get(group)?.values() ?? [])],
    putEntries: async (entries) => !process.isDead && disk.putEntries(entries),
    head: async (id) => disk.heads.get(id),
    list: async () => ({ jobs: [...disk.heads.values()].map((head) => head.summary).reverse() }),
    async acquire(id, lease, now) {
      refuseIfLocked();
      const held = disk.leases.get(id);
      if (process.isDead || (held && held.holder !== lease.holder && held.until > now)) return false;
      disk.leases.set(id, { ...lease, process });
      return true;
    },
    async release(id, holder) {
      if (disk.leases.get(id)?.holder === holder) disk.leases.delete(id);
    },
  };
}

function memoryOf({ memory }: Disk): Memory {
  return {
    get: async (kind, key) => JSON.parse(memory.get(kind + key) ?? 'null') ?? undefined,
    put: async (kind, key, value) => void memory.set(kind + key, JSON.stringify(value)),
    delete: async (kind, key) => void memory.delete(kind + key),
    list: async (kind) =>
      [...memory]
        .filter(([key]) => key.startsWith(kind))
        .map(([key, text]) => ({ key: key.slice(kind.length), value: JSON.parse(text) })),
  };
}

/** It sends at once and looks at no deadline, so that keeping to the deadline is left to the engine. */
export function transportOf(process: Process, { provider, random }: Surroundings) {
  return async (request: AttemptRequest, sender?: Sender): Promise<Outcome> => {
    const route = provider.routeNamed(request.route.id);
    const ref = String(request.contract.input.ref);
    await request.secret();
    if (process.isDead) return new Promise(() => {});
    const answer = provider.receive(route, ref, route.keySeconds ? request.key : undefined, false, sender);
    const sent = provider.requests.at(-1);
    const aborted = new Promise<'silence'>((resolve) =>
      request.signal.addEventListener('abort', () => resolve('silence')),
    );
    const arrives = answer === 'silence' ? aborted : process.sleep(random.between(5, 200)).then(() => answer);
    const reply = answer === 'refused' ? await arrives : await Promise.race([arrives, aborted]);
    if (sent) sent.wasHeard = reply === answer;
    if (reply === 'refused') return notSent('transient', 'connection refused');
    if (reply === 'silence' || reply === 'cut') return noReply(request, reply, reply === 'silence');
    for (let page = 2; reply.status === 200 && page <= route.pages; page++) {
      if (!(await request.meter.reserve(request.quote))) {
        return {
          ok: false,
          failure: { class: 'budget', message: 'no money for a further page' },
          sent: true,
          mayHaveApplied: false,
        };
      }
      provider.receive(route, ref, undefined, true);
    }
    const fault = classifyStatus(reply.status, {}, request.contract.effect === 'write');
    const outcome = await judgeReply(request, { body: reply.body as never, status: reply.status }, fault);
    return reply.retryAfterMs ? { ...outcome, retryAt: process.now() + reply.retryAfterMs } : outcome;
  };
}

export function machinePorts(process: Process, machine: Machine): Omit<Ports, 'transport'> {
  const { disk, catalog } = machine;
  const memory = memoryOf(disk);
  const unused = () => Promise.reject(new Error('a simulated job makes no files and has no model'));
  const put: Ports['blobs']['put'] = async (_, name, source) => {
    if ('path' in source) return unused();
    disk.files.set(sha256(source), source);
    return { name, sha256: sha256(source), bytes: source.length };
  };
  const read: Ports['files']['read'] = async (_, file, data = disk.files.get(file.sha256)) => ({
    content: { bytes: file.bytes, json: JSON.parse(new TextDecoder().decode(data)) },
  });
  const shared = {
    clock: process,
    randomId: () => `id${disk.ids++}`,
    store: storeOf(process, machine),
    blobs: { put, get: unused, stream: unused, locate: unused },
  };
  return {
    ...shared,
    pacer: createPacer(shared),
    snapshots: {
      get: async (id) => disk.snapshots.get(id),
      put: async (id, text) => void disk.snapshots.set(id, text),
    },
    memory,
    health: createHealth(memory, process),
    secrets: {
      resolve: async (reference) => (reference === 'env:SECRET' ? SECRET : undefined),
      hold: () => Promise.reject(new Error('no simulated account has a login')),
    },
    catalog: async () => catalog,
    files: { workspace: unused, read, readTable: unused },
    models: { open: unused },
    planner: async () => modelPlanner,
  };
}

export function portsOf(process: Process, around: Surroundings): Ports {
  const ports = machinePorts(process, around);
  const transport = transportOf(process, around);
  return {
    ...ports,
    transport: async (kind) =>
      kind === 'browser' || kind === 'desktop'
        ? learningTransport(kind, transport, { process, provider: around.provider })
        : transport,
  };
}
