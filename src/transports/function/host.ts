// A process that holds one module. Whatever the user's code prints, throws or leaves running stays apart from Byway.
import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { messageOf } from '../../base/errors.js';
import { type Guarded, startProcess } from '../../system/process.js';
import { unlessAborted, within } from '../../system/waiting.js';
import type { Ending, ModuleCall } from './call.js';
import { parseReference } from './definition.js';
import { GRACE_MS, type HostReply, type HostRequest, type Readiness } from './host-messages.js';

export interface HostSettings {
  /** The arguments of Node. */
  args: string[];
  cwd: string;
}

export interface CallOptions {
  signal: AbortSignal;
  redact(text: string): string;
}

export class Host {
  /** Why the process is gone, once it is. */
  #fate: string | undefined;
  #lastId = 0;
  #isReused = false;
  #redact = (text: string): string => text;
  readonly #redactors = new Map<number, CallOptions['redact']>();
  readonly #waiting = new Map<number, (value: HostReply['value'] | undefined) => void>();
  readonly #started: Promise<Guarded | undefined>;

  constructor(settings: HostSettings) {
    this.#started = this.#start(settings).catch((error) => void this.#noteEnd(messageOf(error)));
  }

  /** Rejects only if `signal` aborts. */
  async prepare(reference: string, signal: AbortSignal): Promise<Readiness> {
    const isReused = this.#isReused;
    const asking = this.#ask<Readiness>({ id: ++this.#lastId, type: 'prepare', reference, isReused });
    const readiness = await unlessAborted(signal, asking).finally(() => (this.#isReused = true));
    if (readiness) return readiness;
    // One that ended while it was idle says nothing about the module.
    if (isReused) return { state: 'edited' };
    return { state: 'broken', message: `${parseReference(reference).path} does not load: ${this.#fate}` };
  }

  async call(call: ModuleCall, { signal, redact }: CallOptions): Promise<Ending> {
    const id = ++this.#lastId;
    this.#redact = redact;
    this.#redactors.set(id, redact);
    const asking = this.#ask<Ending>({ id, type: 'call', call });
    try {
      const ending = await unlessAborted(signal, asking);
      const timedOut = Date.now() >= call.deadline;
      const message = `the function ${timedOut ? 'timed out' : `did not return: ${this.#fate}`}`;
      return ending ?? { kind: 'lost', message, timedOut };
    } catch {
      await this.#send({ id, type: 'abort' });
      await within(GRACE_MS, asking);
      const timedOut = signal.reason?.name === 'TimeoutError';
      return { kind: 'lost', message: `the function ${timedOut ? 'timed out' : 'was stopped'}`, timedOut };
    } finally {
      this.#redactors.delete(id);
    }
  }

  /** Ends the process and all that it has started. */
  async end(): Promise<void> {
    // The process holds no program open, so without this timer a program could end here, with its job unfinished.
    const holding = setInterval(() => {}, GRACE_MS);
    await (await this.#started)?.end();
    clearInterval(holding);
  }

  async #start({ args, cwd }: HostSettings): Promise<Guarded> {
    const guarded = await startProcess({
      command: [process.execPath, ...args],
      cwd,
      env: process.env as Record<string, string>,
      stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
    });
    const { child, exited } = guarded;
    child.on('message', ({ id, value }: HostReply) => this.#waiting.get(id)?.(value));
    // Byway's stdout is for its result, or for MCP.
    for (const input of [child.stdout, child.stderr])
      if (input) createInterface({ input }).on('line', (line) => this.#print(line));
    void exited.then(async ({ code, signal }) => {
      await within(GRACE_MS, new Promise((resolve) => child.once('disconnect', resolve)));
      this.#noteEnd(`its process ${signal ? `was ended by ${signal}` : `exited ${code}`}`);
    });
    // An idle process must not keep a program that uses the library from ending.
    for (const part of [child, child.channel, ...(child.stdio as (Socket | null)[])]) part?.unref();
    return guarded;
  }

  #print(line: string): void {
    const redactors = new Set([this.#redact, ...this.#redactors.values()]);
    process.stderr.write(`${[...redactors].reduce((text, redact) => redact(text), line)}\n`);
  }

  #noteEnd(fate: string): void {
    this.#fate = fate;
    for (const resolve of this.#waiting.values()) resolve(undefined);
  }

  async #send(request: HostRequest): Promise<void> {
    // If it cannot be sent, the process has ended, and that answers the request.
    (await this.#started)?.child.send(request, () => {});
  }

  /** Gives nothing if the process ends first. */
  async #ask<Value extends HostReply['value']>(request: HostRequest): Promise<Value | undefined> {
    if (this.#fate !== undefined) return undefined;
    const reply = new Promise((resolve) => this.#waiting.set(request.id, resolve));
    await this.#send(request);
    return reply.finally(() => this.#waiting.delete(request.id)) as Promise<Value | undefined>;
  }
}
