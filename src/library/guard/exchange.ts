// A program's side of one guarded call: it asks the session's keeper what is next, does that, and reports.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { BywayError } from '../../base/errors.js';
import { type CallReply, REPORT_GRACE_MS, type Run, type RunReport } from '../../core/guard/protocol.js';
import type { Receipt } from '../../core/receipt/schema.js';
import { isGone, nameProcess } from '../../system/process-name.js';
import type { HostRequest, SessionHost } from './host.js';
import { type Invocation, type Ran, runFunction } from './run-function.js';

/** How long a call waits, beyond its tool's timeout, for another call or for `absentAfterSeconds`. */
const PATIENCE_MS = 90_000;
const POLL_MS = { first: 20, longest: 500 };
/** How long a store or a server that fails is asked again. A tool's outcome exists only in this process. */
const RETRY_MS = { request: 3000, report: 30_000 };

export interface Exchanged extends Pick<CallReply, 'lostResult' | 'repeatReason' | 'untold'> {
  receipt: Receipt;
  tellsOf: string[];
  /** The last run of the tool or a fallback for this call's own job. */
  ran?: Ran;
}

/** Work that goes on beside the calls. Its failure leaves a write unknown, which is safe. */
export type InBackground = (work: (host: SessionHost) => Promise<unknown>) => void;

export class Exchange {
  readonly #processes = new Set([nameProcess()]);
  #job: string | undefined;
  #settling: string | undefined;
  #ran: Ran | undefined;
  #polls = 0;
  #patienceMs: number;

  constructor(
    private readonly host: SessionHost,
    private readonly invocation: Invocation,
    private readonly inBackground: InBackground,
    /** Its caller has been answered, so it only finds out what has happened. */
    private readonly readsOnly = false,
  ) {
    this.#patienceMs = PATIENCE_MS + (invocation.tool.definition.timeoutSeconds ?? 30) * 1000;
  }

  async complete(first: Pick<HostRequest, 'call' | 'job' | 'report' | 'delivered'>): Promise<Exchanged> {
    let { report, delivered } = first;
    this.#job = first.job;
    for (;;) {
      const goesOn = this.#patienceMs > 0 && !this.invocation.signal?.aborted;
      const claim = { id: randomUUID(), process: nameProcess(), readsOnly: this.readsOnly || undefined };
      const { reply, tookMs } = await this.#send({
        ...(this.#job === undefined ? { call: first.call } : { job: this.#job }),
        ...{ report, delivered, settling: this.#settling, claim: goesOn ? claim : undefined },
        gone: Object.fromEntries([...this.#processes].map((name) => [name, isGone(name)])),
      });
      [report, delivered] = [undefined, undefined];
      this.#job ??= reply.job;
      this.#settling = reply.settling ?? this.#settling;
      if (reply.receipt) return { ...reply, receipt: reply.receipt, tellsOf: reply.tellsOf ?? [], ran: this.#ran };
      if (reply.run) report = await this.#run(reply.run, claim.id, tookMs);
      else await this.#wait(reply.wait ?? { ms: POLL_MS.longest });
    }
  }

  /** A request that is sent twice has the effect of one. */
  async #send(request: HostRequest): Promise<{ reply: CallReply; tookMs: number }> {
    const giveUpAt = Date.now() + RETRY_MS[request.report ? 'report' : 'request'];
    for (let pause = 100; ; pause = Math.min(pause * 2, 2000)) {
      const sentAt = Date.now();
      try {
        return { reply: await this.host.call(request), tookMs: Date.now() - sentAt };
      } catch (error) {
        // A server that is being restarted cannot be reached, which counts as bad input.
        const codes = request.report ? ['storage', 'bad_input'] : ['storage'];
        if (!(error instanceof BywayError && codes.includes(error.code))) throw error;
        if (Date.now() + pause < giveUpAt) await sleep(pause);
        else if (!request.report) throw error;
        else {
          const { name } = this.invocation.tool.definition;
          const fate = `"${name}" has run, and its outcome could not be stored in job ${request.report.job}`;
          throw new BywayError('storage', `${fate}. Do not repeat it. ${error.message}`, { cause: error });
        }
      }
    }
  }

  async #run(run: Run, claim: string, tookMs: number): Promise<RunReport> {
    const { host, invocation, inBackground } = this;
    const { job } = run;
    const isWrite = run.function !== 'confirm' && invocation.tool.definition.effect === 'write';
    const onKeyRead = (): void => {
      // If this process dies in the tool, only the store can say that a `confirm` by the key would find its write.
      if (isWrite && invocation.tool.definition.confirm?.absentAfterSeconds !== undefined)
        inBackground((host) => host.call({ report: { job, claim, outcome: { kind: 'running' }, readKey: true } }));
    };
    // If the reply was held up, others may have taken the run for lost by now.
    const timeoutMs = Math.min(run.timeoutMs, run.timeoutMs + REPORT_GRACE_MS - tookMs);
    const ran = await runFunction(invocation, { ...run, timeoutMs }, { mostBytes: host.mostBytes, onKeyRead });
    if (job === this.#job && run.function !== 'confirm') this.#ran = ran;
    const toReport = ({ outcome, readKey }: Ran): RunReport => ({ job, claim, outcome, readKey });
    if (isWrite)
      void ran.late?.then((late) => {
        const answered = { ...invocation, signal: undefined };
        inBackground((host) =>
          new Exchange(host, answered, inBackground, true).complete({ job, report: toReport(late) }),
        );
      });
    return toReport(ran);
  }

  async #wait({ ms, process }: NonNullable<CallReply['wait']>): Promise<void> {
    if (process !== undefined && !this.#processes.has(process)) return void this.#processes.add(process);
    const poll = Math.min(POLL_MS.first * 2 ** this.#polls++, POLL_MS.longest);
    const pause = process === undefined ? ms : Math.min(ms, poll);
    this.#patienceMs -= Math.max(pause, 1);
    if (this.#patienceMs > 0) await sleep(pause, undefined, { signal: this.invocation.signal }).catch(() => {});
  }
}
