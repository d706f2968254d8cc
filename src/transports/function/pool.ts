// The processes of one module. Reads share one. A write has one to itself, so that it can be ended if it is in doubt.
import { unlessAborted } from '../../system/waiting.js';
import type { Ending, ModuleCall } from './call.js';
import { parseReference } from './definition.js';
import { type CallOptions, Host, type HostSettings } from './host.js';
import { type ModuleProblem, mayGoOn } from './host-messages.js';

const MOST_PROCESSES = 16;
const IDLE_MS = 60_000;
/** A module that has not loaded by then is given up. */
export const LOAD_MS = 30_000;

interface Member {
  host: Host;
  startedAt: number;
  users: number;
  isTaken: boolean;
  /** It gets no further call, and ends when its last one does. */
  isRetired: boolean;
  idleTimer?: NodeJS.Timeout;
}

export class Pool {
  readonly #members = new Set<Member>();
  readonly #queue = new Set<() => void>();

  constructor(private readonly settings: HostSettings) {}

  /** Loads the module, and calls nothing. */
  async examine(reference: string, signal: AbortSignal): Promise<ModuleProblem | undefined> {
    const prepared = await this.#prepare(reference, false, signal);
    if ('state' in prepared) return prepared;
    await this.#release(prepared);
    return undefined;
  }

  async call(call: ModuleCall, options: CallOptions): Promise<Ending> {
    const prepared = await this.#prepare(call.reference, call.isWrite, options.signal);
    if ('state' in prepared) {
      const { message } = prepared;
      return { kind: 'uncalled', class: options.signal.aborted ? 'transient' : 'route_unavailable', message };
    }
    const ending = await prepared.host.call(call, options);
    prepared.isRetired ||= mayGoOn(ending, call.isWrite);
    await this.#release(prepared);
    return ending;
  }

  async #prepare(reference: string, isWrite: boolean, signal: AbortSignal): Promise<Member | ModuleProblem> {
    const late = { state: 'broken', message: `${parseReference(reference).path} was not loaded in time` } as const;
    for (;;) {
      const member = await this.#take(isWrite, signal);
      if (!member) return { ...late, message: `all ${MOST_PROCESSES} processes of ${reference} were busy` };
      const readiness = await member.host.prepare(reference, signal).catch(() => late);
      if (readiness.state === 'ready' && !signal.aborted) return member;
      // One that is still loading is kept, or a route with a short timeout would never find its module loaded.
      const mayBeUsed = readiness.state === 'ready' || (readiness === late && Date.now() < member.startedAt + LOAD_MS);
      member.isRetired ||= !mayBeUsed;
      await this.#release(member);
      if (readiness.state === 'ready') return late;
      if (readiness.state !== 'edited') return readiness;
    }
  }

  async #take(isWrite: boolean, signal: AbortSignal): Promise<Member | undefined> {
    const isFree = ({ isRetired, isTaken, users }: Member) => !isRetired && !isTaken && (!isWrite || users === 0);
    while (!signal.aborted) {
      const member = [...this.#members].find(isFree) ?? this.#add();
      if (member) {
        clearTimeout(member.idleTimer);
        return Object.assign(member, { users: member.users + 1, isTaken: isWrite });
      }
      await unlessAborted(signal, new Promise<void>((resolve) => this.#queue.add(resolve))).catch(() => {});
    }
    return undefined;
  }

  #add(): Member | undefined {
    if (this.#members.size >= MOST_PROCESSES) return undefined;
    const member = { host: new Host(this.settings), startedAt: Date.now(), users: 0, isTaken: false, isRetired: false };
    this.#members.add(member);
    return member;
  }

  async #release(member: Member): Promise<void> {
    if (--member.users > 0) return;
    member.isTaken = false;
    if (member.isRetired) await this.#remove(member);
    else member.idleTimer = setTimeout(() => void this.#remove(member), IDLE_MS).unref();
    for (const resolve of this.#queue) resolve();
    this.#queue.clear();
  }

  #remove(member: Member): Promise<void> {
    this.#members.delete(member);
    return member.host.end();
  }
}
