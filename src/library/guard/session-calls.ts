// The guarded calls of one open session.
import { BywayError } from '../../base/errors.js';
import { LIMITS } from '../../base/limits.js';
import { memoize } from '../../base/memoize.js';
import { buildJob, openToolCatalog, storeTool } from '../../core/guard/call-job.js';
import type { Call, Tool } from '../../core/guard/protocol.js';
import { show } from '../../core/steps/scope.js';
import { checkJob } from '../../load/check-job.js';
import { checkRoute } from '../../load/check-route.js';
import { refuse } from '../../load/document.js';
import { Findings } from '../../load/findings.js';
import { unlessAborted } from '../../system/waiting.js';
import type { CallOutcome } from './adapter.js';
import { Deliveries } from './deliveries.js';
import { Exchange, type InBackground } from './exchange.js';
import type { SessionHost } from './host.js';
import { Namesakes } from './namesakes.js';
import { toOutcome } from './outcome.js';
import type { Invocation } from './run-function.js';
import { isWithinTool } from './tool-context.js';
import { convertArguments } from './values.js';

/** A faulty shape, or a check that reads what is not there, would else come to light only after the write, and leave it unknown. */
const checkDefinition = memoize(async (tool: Tool): Promise<void> => {
  const job = buildJob({ tool: { ...tool, confirm: undefined }, approve: false }, '');
  const catalog = openToolCatalog({ job, tool: storeTool(tool) });
  const [route] = catalog.written ?? [];
  const found = new Findings();
  await checkJob(job, catalog, found);
  if (route) await checkRoute(route, catalog.settings.accounts, found);
  const problems = found.problems.map(({ path, cause }) => ({ path: path.slice(path[0] === 'steps' ? 2 : 0), cause }));
  refuse({ value: undefined, label: `guard: ${tool.name}` }, problems);
});

async function describeCall({ tool, args }: Invocation, mostBytes: number): Promise<Call> {
  const { definition } = tool;
  const refusal = (cause: string) => new BywayError('bad_input', `"${definition.name}" was not run: ${cause}`);
  const converted = convertArguments(args, Math.min(mostBytes, LIMITS.jobBytes));
  if ('problem' in converted) throw refusal(`its input cannot be stored, as ${converted.problem}`);
  const key = tool.key?.(...args);
  const isKey = typeof key === 'string' && key.trim() !== '' && key.length <= LIMITS.keyLength;
  if (tool.key && !isKey) throw refusal(`its key must be text of 1 to 1,000 characters, and is ${showAny(key)}`);
  const approve = typeof tool.approve === 'boolean' ? tool.approve : await tool.approve(...args);
  if (typeof approve !== 'boolean') throw refusal(`approve must give true or false, and gave ${showAny(approve)}`);
  await checkDefinition(definition);
  return { tool: definition, input: converted.input, key: isKey ? key : undefined, approve };
}

const showAny = (value: unknown): string => (typeof value === 'string' ? show(value) : String(value));

export class SessionCalls {
  readonly #namesakes = new Namesakes();
  readonly #deliveries = new Deliveries();
  /** By write tool: its last call. A write waits for one of its tool that is in flight, and here it need not poll. */
  readonly #lastWrites = new Map<string, Promise<unknown>>();
  readonly #underWay = new Set<Promise<unknown>>();
  readonly #isBusy = (tool: string): boolean => this.#lastWrites.has(tool);
  #count = 0;
  #telling: NodeJS.Immediate | undefined;
  #closing: Promise<void> | undefined;
  #isClosed = false;

  constructor(
    private readonly host: SessionHost,
    private readonly reopen: () => Promise<SessionHost>,
  ) {}

  /** Has `close` wait for the work, and refuses it once the session is closed. */
  keepOpenFor<T>(start: () => Promise<T>): Promise<T> {
    if (this.#closing) return Promise.reject(new BywayError('bad_input', 'the session is closed, so nothing ran'));
    const work = start();
    this.#track(work);
    return work;
  }

  call(invocation: Invocation): Promise<CallOutcome> {
    return this.keepOpenFor(() => this.#enqueue(invocation));
  }

  readonly #track = (work: Promise<unknown>): void => {
    const settled: Promise<unknown> = work.catch(() => undefined).then(() => this.#underWay.delete(settled));
    this.#underWay.add(settled);
  };

  /** A tool that was given up may never return, so `close` cannot wait for it. If it does, its write is still settled. */
  readonly #inBackground: InBackground = (work) => {
    const workAlone = (host: SessionHost) => work(host).finally(host.close);
    this.#track(this.#isClosed ? this.reopen().then(workAlone) : work(this.host));
  };

  async #enqueue(invocation: Invocation): Promise<CallOutcome> {
    const { name, effect } = invocation.tool.definition;
    const number = ++this.#count;
    const earlier = effect === 'write' ? this.#lastWrites.get(name) : undefined;
    if (earlier && isWithinTool(name))
      throw new BywayError(
        'bad_input',
        `"${name}" was not run: it was called from within itself, and would wait for itself`,
      );
    const made = this.#make(invocation, number, earlier);
    const turn = Promise.allSettled([earlier, made]).then(() => {
      if (this.#lastWrites.get(name) === turn) this.#lastWrites.delete(name);
    });
    if (effect === 'write') this.#lastWrites.set(name, turn);
    return made;
  }

  async #make(invocation: Invocation, number: number, earlier: Promise<unknown> | undefined): Promise<CallOutcome> {
    const { tool, source, signal, turn } = invocation;
    const { name } = tool.definition;
    const call = await describeCall(invocation, this.host.mostBytes);
    if (!this.#namesakes.claim(source, call)) {
      const cause = 'another function of that name has had an equal call, and the two may be on different accounts';
      throw new BywayError('bad_input', `"${name}" was not run: ${cause}. In one session they need two names`);
    }
    if (earlier) await (signal ? unlessAborted(signal, earlier) : earlier);
    signal?.throwIfAborted();

    const exchange = new Exchange(this.host, invocation, this.#inBackground);
    const caller = { tool: name, number, turn };
    const known = this.#deliveries.listDelivered(this.#isBusy, caller);
    call.awaiting = this.#deliveries.listAwaited(caller);
    const exchanged = await this.#deliveries.tell(known, (delivered) => exchange.complete({ call, delivered }));
    const outcome = await toOutcome(tool, exchanged, this.host.flags);
    if (signal?.aborted) return outcome;
    const { receipt, tellsOf: jobs } = exchanged;
    const isRefusal = receipt.status !== 'succeeded';
    this.#deliveries.add({ tool: name, jobs, isForModel: tool.isForModel, isRefusal, callsBefore: this.#count, turn });
    this.#tellSoon();
    return outcome;
  }

  /** A call that follows at once takes the news along, which saves a commit. */
  #tellSoon(): void {
    this.#telling ??= setImmediate(() => {
      this.#telling = undefined;
      const known = this.#deliveries.listDelivered(this.#isBusy);
      if (known.length > 0 && !this.#closing && this.#lastWrites.size === 0)
        this.#track(this.#deliveries.tell(known, (delivered) => this.host.call({ delivered })));
    });
  }

  close(): Promise<void> {
    this.#closing ??= this.#finish();
    return this.#closing;
  }

  async #finish(): Promise<void> {
    while (this.#underWay.size > 0) await Promise.all(this.#underWay);
    this.#isClosed = true;
    const delivered = this.#deliveries.listDeliveredAtClose().flatMap(({ jobs }) => jobs);
    // If this is lost, the next caller is told of those writes once more, which does no harm.
    if (delivered.length > 0) await this.host.call({ delivered }).catch(() => undefined);
    await this.host.close();
  }
}
