// A provider that stores messages. Its own record, with who really sent what, is all that the audit believes.
import type { Json, JsonObject } from '../../../src/base/json.js';
import type { Reply } from '../../../src/replies/reply.js';
import type { Random } from '../random.js';
import { LATEST_COMMIT_MS } from '../scenario.js';
import type { Process, Time } from '../time.js';
import { APP_SHELL, type Dialect, ERRORS_IN_A_200, ONE_PAGE, WRITE_ERRORS_IN_A_200 } from './dialects.js';

/** A message that was answered with an error and then queued takes longer than any `absentAfterSeconds` here. */
const QUEUED_MS = 20_000;
const OUTAGE_MS = 8000;
/** A 204, and an empty document of JSON lines, as the transport gives them. */
const NO_CONTENT: Reply[] = [
  { status: 204, body: null, isBlank: true },
  { body: [], isBlank: true },
];

export const LOST_WRITES = ['refused', 'lost request', 'lost reply', 'applied error', 'late commit', 'late error'];
export const LOST_READS = ['refused', 'lost request', 'error'];

export interface Message {
  subject: string;
  to: string;
  text: string;
  reference?: string;
}

export interface Effect extends Message {
  id: number;
  host: string;
  state: 'sent' | 'held';
  /** The job that sent it, and its `$key`. A record that was there before any job has neither. */
  job?: string;
  key?: string;
}

export interface Call {
  url: URL;
  job: string;
  step: string;
  key: string;
  micros: number;
  process: Process;
  /** Only a write has one. */
  message?: Message;
  fault?: string;
  /** Its sender got the reply. */
  wasHeard?: boolean;
}

export interface Habits {
  writeFaults: string[];
  readFaults: string[];
  writeFaultRate: number;
  readFaultRate: number;
  /** It answers a `$key` that it knows with the reply that it gave then, a refusal too, whatever the message. */
  honoursKeys: boolean;
  dialect?: Dialect;
  pageSize?: number;
  /** A message that lands late is held, which fails the step's check. */
  holdsLate?: boolean;
  /** The oldest record leaves the list between its first page and the next. */
  shifts?: boolean;
  /** Each record in a list has an address that is signed anew for every read. */
  signsAddresses?: boolean;
  /** The fault that every read meets for a while after a write. */
  outage?: string;
}

export type Response = Reply | 'refused' | 'silence' | 'cut';

export function recordOf({ id, subject, to, text, reference, state }: Effect): JsonObject {
  return { id, subject, to, text, state, ...(reference && { reference }) };
}

export class PostOffice {
  readonly effects: Effect[] = [];
  readonly calls: Call[] = [];
  /** When the last write that is still on its way lands. */
  quietAt = 0;
  onWrite: (() => void) | undefined;
  onStore: ((effect: Effect) => void) | undefined;
  readonly #replies = new Map<string, { reply?: Reply }>();
  #ids = 0;
  #outageEndsAt = 0;

  constructor(
    readonly habits: Habits,
    readonly random: Random,
    readonly time: Time,
  ) {}

  store(message: Message, more: Partial<Effect> & { host: string }): Effect {
    const effect: Effect = { ...message, id: ++this.#ids, state: 'sent', ...more };
    this.effects.push(effect);
    this.onStore?.(effect);
    return effect;
  }

  receive(call: Call): Response {
    const { random, habits } = this;
    const { message } = call;
    const isFaulty = random.chance(message ? habits.writeFaultRate : habits.readFaultRate);
    call.fault = isFaulty ? random.pick(message ? habits.writeFaults : habits.readFaults) : undefined;
    if (message) this.#outageEndsAt = this.time.now + OUTAGE_MS;
    else if (this.time.now < this.#outageEndsAt) call.fault = habits.outage ?? call.fault;
    this.calls.push(call);
    if (call.fault === 'refused') return 'refused';
    if (call.fault === 'lost request') return random.pick(['silence', 'cut'] as const);
    if (call.fault === 'error') return { status: 503, body: null };
    if (!message) return this.#read(call);
    this.onWrite?.();
    return this.#write(call, message);
  }

  #write(call: Call, message: Message): Response {
    const { random } = this;
    const { fault } = call;
    const errorInA200 = () => random.pick(WRITE_ERRORS_IN_A_200)({});
    if (fault === 'error in a 200') return errorInA200();
    const reply = this.#apply(call, message);
    if (fault === 'lost reply') return random.pick(['silence', 'cut'] as const);
    if (fault === 'applied redirect') return { status: 307, headers: { location: '/sent' }, body: null };
    if (fault === 'late commit') return 'silence';
    if (fault === 'applied error' || fault === 'late error')
      return { status: random.pick([408, 499, 500, 502, 504]), body: null };
    if (fault === 'applied error in a 200' || fault === 'queued') return errorInA200();
    return reply ?? { status: 409, body: { error: 'this key is in use' } };
  }

  /** Nothing while the write has not landed. */
  #apply({ url: { host }, job, key, fault }: Call, message: Message): Reply | undefined {
    const known = this.habits.honoursKeys ? this.#replies.get(`${host} ${key}`) : undefined;
    if (known) return known.reply;
    const outcome: { reply?: Reply } = {};
    this.#replies.set(`${host} ${key}`, outcome);
    let delay = fault?.startsWith('late') ? this.random.between(500, LATEST_COMMIT_MS) : 0;
    if (fault === 'queued') delay = QUEUED_MS;
    const commit = () => {
      const state = delay > 0 && this.habits.holdsLate ? 'held' : 'sent';
      outcome.reply = { status: 201, body: recordOf(this.store(message, { host, job, key, state })) };
    };
    if (fault === 'rejected' || `${message.to}${message.text}`.includes('typo'))
      outcome.reply = { status: 422, body: { error: 'this cannot be sent' } };
    else if (delay === 0) commit();
    else this.time.after(delay, commit);
    this.quietAt = Math.max(this.quietAt, this.time.now + delay);
    return outcome.reply;
  }

  #read({ url, fault, step }: Call): Reply {
    const { dialect = ONE_PAGE, pageSize = 1000, shifts, signsAddresses } = this.habits;
    const asked = url.searchParams.get(dialect.param);
    // A provider can be held only to what its replies show, and only a total shows a deletion.
    const hasShifted = shifts && dialect.hasTotal && asked !== null && step !== 'list';
    const all = this.effects.filter(({ host }) => host === url.host).slice(hasShifted ? 1 : 0);
    const size = Math.min(pageSize, Number(url.searchParams.get('limit') ?? pageSize));
    const starts = {
      page: (Math.max(1, Number(asked)) - 1) * size,
      'page from 0': Number(asked) * size,
      offset: Number(asked),
      token: Number(asked?.slice(1)),
      id: all.findIndex(({ id }) => id === Number(asked)) + 1,
    };
    const link = (value: number | string) => {
      const next = new URL(url);
      next.searchParams.set(dialect.param, String(value));
      return next.href;
    };
    const pageOf = (records: Effect[], from: number) => {
      const signed = signsAddresses && { url: `https://${url.host}/file?signature=${this.calls.length}` };
      const items: Json[] = records.slice(from, from + size).map((record) => ({ ...recordOf(record), ...signed }));
      const next = from + size < records.length ? from + size : undefined;
      return dialect.reply({ items, from, next, size, total: records.length, link });
    };
    if (fault === 'error in a 200') return this.random.pick(ERRORS_IN_A_200)(pageOf([], 0).body);
    if (fault === 'no content') return this.random.pick(NO_CONTENT);
    if (fault === 'not yet') return { ...pageOf([], 0), status: 202 };
    if (fault === 'web page' && step !== 'list') return { body: APP_SHELL, headers: { 'content-type': 'text/html' } };
    if (fault === 'no list' && step !== 'list') return { body: { maintenance: { until: 'noon' } } };
    return pageOf(all, asked === null ? 0 : starts[dialect.by]);
  }
}
