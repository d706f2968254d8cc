// Watches a browser's requests: whether they have settled, and which went wrong.
import { setTimeout as sleep } from 'node:timers/promises';
import type { BrowserContext, CDPSession, Frame, Page, Request, Response } from 'playwright-core';
import { classifyStatus } from '../../replies/http-status.js';
import type { Headers } from '../../replies/reply.js';
import { BrowserError, describePlace } from './error.js';
import { classifyGraphql, hasGraphqlErrors } from './graphql.js';
import { describeRequest, type Outgoing, readScriptRequest } from './outgoing.js';

const QUIET_MS = 80;
/** A URL that a page has fetched this often since the last action is being polled, and is no longer waited for. */
const POLLS = 3;
/** Once the page is there, nothing waits for these. */
const BACKGROUND = new Set(['eventsource', 'media', 'ping', 'websocket', 'image', 'font', 'manifest', 'other']);
const CARRIES_DATA = new Set(['document', 'xhr', 'fetch', 'script', 'eventsource']);

/** The tab whose page a request loads. A new tab's first request has none yet. */
function findTab(request: Request): Page | 'new' | undefined {
  if (!request.isNavigationRequest()) return undefined;
  const frame = findFrame(request);
  if (!frame) return 'new';
  return frame.parentFrame() ? undefined : frame.page();
}

/** Playwright throws for a request that has no frame. */
function findFrame(request: Request): Frame | undefined {
  try {
    return request.frame();
  } catch {
    return undefined;
  }
}

export class Traffic {
  /** Requests that Byway is sending for the page. A write among them is waited for until the deadline. */
  readonly relaying = new Set<{ what: string; since: number; isWrite: boolean }>();
  /** The answer to the last top-level navigation. */
  reply: { status: number; headers: Headers } | undefined;
  /** The latest request that was blocked, failed or never ended, and may have held what a page lacks. */
  lastProblem: string | undefined;
  /** Told of each request that is blocked, or that a script made and that failed, with the URL of the latter. */
  onProblem: (message: string, failedUrl?: string) => void = () => {};
  /** Told when the answer to a top-level navigation arrives. */
  onPage: () => void = () => {};
  /** Told when a script gives up a request before its answer. */
  onAbandoned: (request: Outgoing) => void = () => {};
  /** The GraphQL requests that were answered with `errors`. */
  readonly answeredWithErrors = new WeakSet<Request>();
  readonly #open = new Set<Request | Promise<unknown>>();
  readonly #unwatched = new Set<string>();
  /** What was open when a tab's new page arrived. The old page's requests may never report their end. */
  readonly #leftBehind = new WeakMap<Page, Set<unknown>>();
  readonly #navigations = new Set<Request>();
  readonly #refusals = new Map<string, string>();
  readonly #fetched = new Map<string, number>();
  #lastActivityAt = 0;
  #failure: BrowserError | undefined;

  /** What a page sends to a host that `isIgnored` is not waited for, and is no problem if it fails. */
  constructor(
    context: BrowserContext,
    cdp: CDPSession,
    private readonly isIgnored: (url: string) => boolean,
  ) {
    // No page is told when a shared worker's script has loaded.
    cdp.on('Target.targetCreated', ({ targetInfo: { type, url } }) => {
      if (type !== 'shared_worker') return;
      this.#unwatched.add(url);
      this.#forget((request) => request.url() === url);
    });
    context.on('request', (request) => {
      const url = request.url();
      const isAwaited = !BACKGROUND.has(request.resourceType()) && !this.#unwatched.has(url) && !this.#isPoll(url);
      if (findTab(request)) this.#navigations.add(request);
      else if (isAwaited && !isIgnored(url)) this.#open.add(request);
    });
    context.on('response', (response) => this.#answered(response));
    context.on('requestfinished', (request) => this.#finished(request));
    context.on('requestfailed', (request) => this.#failed(request));
    context.on('page', (page) => {
      page.on('websocket', (socket) => this.refused(socket.url(), "a worker's WebSocket was blocked"));
      page.on('framedetached', (frame) => this.#forget((request) => findFrame(request) === frame));
      page.on('close', () => this.#forget((request) => findFrame(request)?.page() === page));
      page.on('domcontentloaded', () =>
        this.#forget((request) => findFrame(request)?.page() === page && !!this.#leftBehind.get(page)?.has(request)),
      );
    });
  }

  /** Restarts the wait for a quiet page, unless the activity is a request for a `url` that is being polled. */
  noteActivity(url = ''): void {
    if (!this.#isPoll(url) && !this.isIgnored(url)) this.#lastActivityAt = Date.now();
  }

  /** An action touched the page, which may now ask again for what it has had before. */
  acted(): void {
    this.#fetched.clear();
    this.noteActivity();
  }

  /** Counts `work` as an open request until it ends. */
  async during<T>(work: Promise<T>): Promise<T> {
    this.#open.add(work);
    try {
      return await work;
    } finally {
      this.#open.delete(work);
      this.noteActivity();
    }
  }

  refused(url: string, message: string): void {
    if (this.#refusals.size > 1000) this.#refusals.clear();
    this.#refusals.set(url, message);
    if (this.isIgnored(url)) return;
    this.lastProblem = message;
    this.onProblem(message);
  }

  /** Throws for the first top-level navigation that failed since the last call. */
  checkNavigations(): void {
    const failure = this.#failure;
    this.#failure = undefined;
    if (failure) throw failure;
  }

  /** Waits until no request is open. One that outlasts `patienceMs`, such as a long poll, is not waited for again. */
  async settle(began: number, patienceMs: number, signal: AbortSignal): Promise<void> {
    for (; ; await sleep(10, undefined, { signal })) {
      // A write is waited for, unless it began after `patienceMs`: a page may send one after another for ever.
      if ([...this.relaying].some(({ since, isWrite }) => isWrite && since < began + patienceMs)) continue;
      const waited = Date.now() - began;
      const [navigation] = this.#navigations;
      if (navigation && waited > Math.max(patienceMs, 30_000)) {
        this.#navigations.clear();
        throw new BrowserError(`${describePlace(navigation.url())} did not load in time`, {
          class: 'transient',
          timedOut: true,
        });
      }
      if (navigation) continue;
      if (this.#open.size === 0 && Date.now() - this.#lastActivityAt >= QUIET_MS) return;
      if (waited > patienceMs) break;
    }
    this.lastProblem = 'a request of the page had not ended';
    this.#open.clear();
  }

  /** Whether anything has happened since `time`. */
  wasActiveSince(time: number): boolean {
    return this.#lastActivityAt > time || this.#open.size + this.#navigations.size > 0;
  }

  #isPoll(url: string): boolean {
    return (this.#fetched.get(url) ?? 0) >= POLLS;
  }

  #forget(isGone: (request: Request) => boolean): void {
    for (const request of [...this.#open, ...this.#navigations]) {
      if (!(request instanceof Promise) && isGone(request)) this.#ended(request);
    }
  }

  #ended(request: Request): void {
    const wasOpen = this.#open.delete(request);
    if (this.#navigations.delete(request) || wasOpen) this.noteActivity();
    const url = request.url();
    if (wasOpen && request.method() === 'GET') this.#fetched.set(url, (this.#fetched.get(url) ?? 0) + 1);
  }

  #finished(request: Request): void {
    const outgoing = readScriptRequest(request);
    if (this.#open.has(request) && outgoing && classifyGraphql(outgoing))
      // The reply is gone once its page is.
      this.during(this.#noteGraphqlErrors(request, outgoing)).catch(() => {});
    this.#ended(request);
  }

  async #noteGraphqlErrors(request: Request, outgoing: Outgoing): Promise<void> {
    const body = await request.existingResponse()?.body();
    if (!body || !hasGraphqlErrors(body)) return;
    this.answeredWithErrors.add(request);
    this.lastProblem = `${describeRequest(outgoing)} was answered with GraphQL errors`;
    this.onProblem(this.lastProblem);
  }

  #answered(response: Response): void {
    const request = response.request();
    const reply = { status: response.status(), headers: response.headers() };
    const message = `${request.method()} ${describePlace(request.url())} was answered with HTTP ${reply.status}`;
    if (reply.headers['content-type']?.startsWith('text/event-stream')) this.#ended(request);
    const tab = findTab(request);
    if (tab) {
      if (tab !== 'new') this.#leftBehind.set(tab, new Set(this.#open));
      if (reply.status < 300 || reply.status >= 400) this.reply = reply;
      // These two leave the page as it was.
      if (reply.status !== 204 && !reply.headers['content-disposition']) this.onPage();
      const failure = reply.status >= 400 ? classifyStatus(reply.status, reply.headers, false) : undefined;
      if (failure) this.#failure ??= new BrowserError(message, { class: failure.class, reply });
    } else if (reply.status >= 400) this.#noteFailedData(request, message);
  }

  #failed(request: Request): void {
    this.#ended(request);
    const tab = findTab(request);
    const refusal = this.#refusals.get(request.url().replace(/#.*/s, ''));
    const code = request.failure()?.errorText.replace('net::', '') ?? '';
    const cause = code === 'ERR_SOCKS_CONNECTION_FAILED' ? 'could not connect' : `failed (${code})`;
    const message = `${request.method()} ${describePlace(request.url())} ${cause}`;
    if (refusal && /ABORTED|BLOCKED_BY_CLIENT/.test(code)) {
      // A pop-up that is blocked leaves the page that opened it as good as it was.
      if (tab && tab !== 'new' && tab.url() !== 'about:blank') this.#failure ??= new BrowserError(refusal);
    } else if (code === 'ERR_ABORTED') {
      // A download, an empty reply and leaving a page all end like this. So does a script that gives up.
      if (this.#navigations.size === 0 && !tab && !request.existingResponse() && !this.isIgnored(request.url()))
        this.lastProblem = message;
      const abandoned = !request.existingResponse() && readScriptRequest(request);
      if (abandoned) this.onAbandoned(abandoned);
    } else if (tab) {
      const isLasting = /REDIRECT|UNSAFE_PORT|INVALID|UNKNOWN_URL_SCHEME/.test(code) && !/CERT/.test(code);
      this.#failure ??= new BrowserError(message, isLasting ? {} : { class: 'transient' });
    } else this.#noteFailedData(request, message);
  }

  #noteFailedData(request: Request, message: string): void {
    if (!CARRIES_DATA.has(request.resourceType()) || this.isIgnored(request.url())) return;
    this.lastProblem = message;
    this.onProblem(message, request.resourceType() === 'script' ? undefined : request.url());
  }
}
