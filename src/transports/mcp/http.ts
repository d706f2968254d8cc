// The official client's streamable HTTP, over Byway's own exchange. That sends a request at most once, knows whether it
// left, and keeps to the deadline, the limit on size and the proxy.

import { type JSONRPCMessage, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { createParser } from 'eventsource-parser';
import { type JsonObject, mapOf } from '../../base/json.js';
import { bodyOf } from '../../replies/body.js';
import type { Headers as PlainHeaders } from '../../replies/reply.js';
import { type ExchangeOptions, exchange, type Message, type Response as WholeResponse } from '../http/exchange.js';
import { describeRedirect, differsBySlash, findRepeatTarget } from '../http/links.js';
import type { ConnectionLog } from './connection-log.js';

type SendOptions = Parameters<StreamableHTTPClientTransport['send']>[1];

const EVENT_STREAM = /^text\/event-stream/i;
/** A server may end its stream without the blank line that closes the last event. */
const END_OF_EVENT = Buffer.from('\n\n');
/** A server that ends each stream at once, and names no delay, would be asked hundreds of times a second. */
const SHORTEST_PAUSE_MS = 200;

const readMessage = (text: string): JsonObject => mapOf(bodyOf(text).body);

export class HttpTransport extends StreamableHTTPClientTransport {
  /** The ids of the requests whose replies have come in a stream. */
  private readonly answered = new Set<unknown>();

  /** `own` is sent with every request, and may still be added to. */
  constructor(
    private address: URL,
    private readonly own: PlainHeaders,
    private readonly options: ExchangeOptions,
    private readonly log: ConnectionLog,
  ) {
    super(address, {
      fetch: (_, init) => this.fetch(init),
      // This leaves redirects to `fetch`. By itself the client would send a write on to any path of the origin.
      redirectPolicy: 'follow',
      // The client cancels only the last of these timers when it closes, and the others must not keep Byway running.
      reconnectionScheduler: (reconnect, delay) =>
        void setTimeout(reconnect, Math.max(delay, SHORTEST_PAUSE_MS)).unref(),
    });
  }

  /** By itself the client would wait until the deadline for a reply whose stream has ended for good. */
  override send(message: JSONRPCMessage | JSONRPCMessage[], options?: SendOptions): Promise<void> {
    const onRequestStreamEnd = () => {
      if (!('id' in message) || this.answered.has(message.id)) return;
      this.log.broken ??= 'its stream ended with no reply';
      this.onclose?.();
    };
    return super.send(message, { ...options, onRequestStreamEnd });
  }

  /** Resolves with a stream of events as soon as it begins, and with any other response once it is whole. */
  private fetch(init: RequestInit = {}): Promise<Response> {
    const body = init.body as string | undefined;
    const headers = { 'user-agent': 'byway', ...Object.fromEntries(new Headers(init.headers)), ...this.own };
    const signal = AbortSignal.any([this.options.signal, init.signal ?? this.options.signal]);
    const { method } = readMessage(body ?? '');
    // What becomes of a resumed stream, of the answer to a ping or of a notice to cancel says nothing of the call.
    const isLogged = method !== undefined && method !== 'notifications/cancelled';
    const log = isLogged ? this.log : { messages: [] };
    return new Promise((resolve, reject) => {
      let events: ReturnType<HttpTransport['openEvents']> | undefined;
      const tap: ExchangeOptions['tap'] = (head) => {
        if (head.status !== 200 || !EVENT_STREAM.test(head.headers['content-type'] ?? '')) return undefined;
        events = this.openEvents();
        resolve(new Response(events.stream, head));
        return events.write;
      };
      const message = { method: init.method ?? 'POST', url: this.address, headers, body };
      const mayWrite = method === 'tools/call' && this.options.effect === 'write';
      const finish = async () => {
        const response = await this.follow(message, { ...this.options, signal, tap }, mayWrite);
        if ('error' in response) {
          log.unsent = !response.sent;
          if (events) return events.cut();
          log.broken ??= response.error;
          throw new Error(response.error);
        }
        if (response.unreadable) {
          this.log.tooLarge = true;
          this.onclose?.();
        }
        if (events) events.end();
        else resolve(this.keepWhole(response, log));
      };
      finish().catch(reject);
    });
  }

  /** Follows one 307 or 308 within the origin, and stays there. So a call is seldom the request that is redirected. */
  private async follow(message: Message, options: ExchangeOptions, mayWrite: boolean) {
    const response = await exchange(message, options);
    const target = 'error' in response ? undefined : findRepeatTarget(message.url, response);
    if (!target || (mayWrite && !differsBySlash(message.url, target))) return response;
    if (message.method === 'POST') this.address = target;
    return exchange({ ...message, url: target }, options);
  }

  private keepWhole({ status, headers, bytes }: WholeResponse, log: ConnectionLog): Response {
    const text = new TextDecoder().decode(bytes);
    if (status < 300) log.messages.push(text);
    else log.refusal = { status, headers, text, remark: describeRedirect(this.address, { status, headers }) };
    return new Response(text || null, { status, headers });
  }

  /** A stream for the client. Each reply in it is noted before the client can read it. */
  private openEvents() {
    const decoder = new TextDecoder();
    const parser = createParser({
      onEvent: ({ data }) => {
        const { id, method } = readMessage(data);
        if (id === undefined || method !== undefined) return;
        this.answered.add(id);
        this.log.messages.push(data);
      },
    });
    const { readable: stream, writable } = new TransformStream<Uint8Array, Uint8Array>();
    const writer = writable.getWriter();
    // These reject once the client has stopped reading.
    const ignore = () => {};
    const write = (chunk: Buffer) => {
      parser.feed(decoder.decode(chunk, { stream: true }));
      writer.write(chunk).catch(ignore);
    };
    const close = () => void writer.close().catch(ignore);
    const end = () => {
      write(END_OF_EVENT);
      close();
    };
    // An error would discard the events that the client has yet to read, among them the id to resume from.
    return { stream, write, end, cut: close };
  }
}
