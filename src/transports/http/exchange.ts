// One request and its response, with certain knowledge of whether the request reached the wire.
import { Readable } from 'node:stream';
import type { Dispatcher } from 'undici';
import { messageOf } from '../../base/errors.js';
import { LIMITS } from '../../base/limits.js';
import type { Headers } from '../../replies/reply.js';
import { type Content, readBody, TOO_LARGE, unreadableContent } from './body.js';
import { chooseDispatcher } from './connections.js';

export interface Message {
  method: string;
  url: URL;
  headers: Headers;
  /** A function gives a body that is streamed. */
  body?: string | (() => Readable);
}

export interface ExchangeOptions {
  effect: 'read' | 'write';
  deadline: number;
  signal: AbortSignal;
  /** The file that the body of a success goes to. */
  saveTo?: string;
  /** Is shown the head of a response that is not compressed. The function that it gives gets the body as it comes. */
  tap?(head: Head): ((chunk: Buffer) => void) | undefined;
}

export interface Head {
  status: number;
  headers: Headers;
}

export type Response = Head & Content;

/** No whole response came. `head` is there if its status line and headers did. */
export interface NoResponse {
  error: string;
  sent: boolean;
  timedOut: boolean;
  head?: Head;
}

function explain(error: unknown): string {
  // A name with several addresses fails with one error for each, and no message of its own.
  const cause = error instanceof AggregateError ? error.errors[0] : error;
  return messageOf(cause) || String(cause?.code);
}

class Exchange implements Dispatcher.DispatchHandler {
  private controller?: Dispatcher.DispatchController;
  private head?: Head;
  private tapped?: (chunk: Buffer) => void;
  private stream?: Readable;
  private readonly chunks: Buffer[] = [];
  private size = 0;
  private sent = false;
  private over = false;
  private readonly onAbort = () => this.fail('the attempt was stopped');

  constructor(
    private readonly options: ExchangeOptions,
    private readonly resolve: (result: Response | NoResponse) => void,
  ) {
    options.signal.addEventListener('abort', this.onAbort);
    if (options.signal.aborted) this.onAbort();
  }

  private finish(result: Response | NoResponse): void {
    if (this.over) return;
    this.over = true;
    this.options.signal.removeEventListener('abort', this.onAbort);
    this.resolve(result);
  }

  private hangUp(): void {
    this.controller?.abort(new Error('given up'));
    this.stream?.destroy();
  }

  fail(error: string, timedOut = false): void {
    const { signal, deadline } = this.options;
    const late = Date.now() >= deadline || signal.reason?.name === 'TimeoutError';
    this.finish({ error: late ? 'timed out' : error, sent: this.sent, timedOut: timedOut || late, head: this.head });
    this.hangUp();
  }

  /** undici calls this once the connection is ready, and writes the request in the same tick. */
  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.controller = controller;
    // undici queues a request again if it closes the connection under it. Only the engine may decide to resend.
    if (this.over || this.sent || Date.now() >= this.options.deadline) this.fail('the connection was cut');
    else this.sent = true;
  }

  onResponseStart(controller: Dispatcher.DispatchController, status: number, raw: Record<string, unknown>): void {
    if (status < 200) return;
    // The object is this reply's own, and only a header that came twice needs changing.
    const headers = raw as Headers;
    for (const name in raw) if (Array.isArray(raw[name])) headers[name] = raw[name].join(', ');
    const head = { status, headers };
    this.head = head;
    const saveTo = status < 300 ? this.options.saveTo : undefined;
    if (saveTo === undefined && headers['content-encoding'] === undefined) {
      this.tapped = this.options.tap?.(head);
      return;
    }
    this.stream = new Readable({ read: () => controller.resume() });
    void readBody(this.stream, headers['content-encoding'], saveTo).then((content) => {
      this.finish({ ...head, ...content });
      if (content.unreadable) this.hangUp();
    });
  }

  onResponseData(controller: Dispatcher.DispatchController, chunk: Buffer): void {
    if (this.stream) {
      if (!this.stream.push(chunk)) controller.pause();
      return;
    }
    if (this.tapped) this.tapped(chunk);
    else this.chunks.push(chunk);
    this.size += chunk.length;
    if (this.size <= LIMITS.responseBytes || !this.head) return;
    this.finish({ ...this.head, ...unreadableContent(TOO_LARGE) });
    this.hangUp();
  }

  onResponseEnd(): void {
    if (this.stream) this.stream.push(null);
    else if (this.head) this.finish({ bytes: Buffer.concat(this.chunks), ...this.head });
  }

  onResponseError(_controller: Dispatcher.DispatchController, error: Error & { code?: string }): void {
    if (!this.over) this.fail(explain(error), error.code === 'UND_ERR_CONNECT_TIMEOUT');
  }
}

/** Sends `message` at most once, never from the deadline on, and follows no redirect. It never rejects. */
export function exchange(message: Message, options: ExchangeOptions): Promise<Response | NoResponse> {
  const { method, url } = message;
  return new Promise((resolve) => {
    const handler = new Exchange(options, resolve);
    try {
      const dispatcher = chooseDispatcher(url, options.effect);
      // A copy, since undici adds `host` to it for a proxy, and a redirect may lead to another host.
      const headers = { ...message.headers };
      const body = typeof message.body === 'function' ? message.body() : message.body;
      const path = url.pathname + url.search;
      dispatcher.dispatch({ origin: url.origin, path, method, headers, body, idempotent: false }, handler);
    } catch (error) {
      handler.fail(explain(error));
    }
  });
}
