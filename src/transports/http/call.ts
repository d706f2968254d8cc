// The requests of one attempt: each is paid for, carries credentials only within `hosts`, and is classified.
import { readFile, stat } from 'node:fs/promises';
import { secretMayGo } from '../../base/hosts.js';
import { LIMITS } from '../../base/limits.js';
import type { AttemptRequest, FailedOutcome } from '../../engine/transport.js';
import { decodeBody } from '../../replies/body.js';
import { payAndSend } from '../../replies/further-request.js';
import { classifyStatus } from '../../replies/http-status.js';
import { noReply, notSent } from '../../replies/outcomes.js';
import { isWrite, type Page, type Reply } from '../../replies/reply.js';
import { applyRules } from '../../replies/result.js';
import { type Credentials, getCredentials } from './auth.js';
import { isKnownPublic } from './connections.js';
import { readDocument } from './document.js';
import { exchange, type Message, type NoResponse, type Response } from './exchange.js';
import { describeRedirect, redirectMessage, toGet } from './links.js';
import { renewAfter, renewsByPage } from './oauth/renewal.js';
import { judgeRedirected, redirectWrite } from './write-redirect.js';

const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const MAX_REDIRECTS = 10;

const wasSent = (response: Response | NoResponse | FailedOutcome): boolean => !('sent' in response) || response.sent;

/** Whether the route or the step looks at the body of a reply that is saved as a file. */
export function readsSavedBody({ route, contract }: AttemptRequest): boolean {
  return route.result !== undefined || route.failures.length > 0 || contract.output !== undefined;
}

export class Call {
  /** Whether any request has left. */
  sent = false;
  /** Whether a reply came from an address that is not known to be public. */
  hasReachedPrivateHost = false;
  /** Those of the last request. Each request asks anew, since a long list can outlast a token. */
  private credentials?: Credentials;

  constructor(
    private readonly request: AttemptRequest,
    private readonly saveTo?: string,
  ) {}

  /** `first` is the route's own request, which `message` is, or was made from. */
  async page(first: Message, message = first): Promise<Page> {
    const page = await this.follow(first, message);
    if ('ok' in page || !this.credentials?.expire || !renewsByPage(this.request.route)) return page;
    const failure = await applyRules(this.request, page.reply, page.failure);
    const refusal = failure && { ...failure, status: page.reply.status, sent: true };
    const renewed = refusal && (await renewAfter(this.request, this.credentials, refusal));
    if (!renewed) return page;
    return 'ok' in renewed ? renewed : this.follow(first, message);
  }

  private async follow(first: Message, start: Message): Promise<Page> {
    let [template, message] = [first, start];
    for (let hops = 0; ; hops++) {
      const response = await this.send(message);
      if ('ok' in response) return response;
      if ('error' in response) return this.classifyNoResponse(message, response);
      const { status, headers } = response;
      if (!REDIRECTS.has(status) || headers.location === undefined) return this.read(message, response);
      if (isWrite(this.request)) return this.followWrite(message, response);
      if (status === 303 && template.method !== 'HEAD') template = toGet(template);
      if (hops === MAX_REDIRECTS) return this.read(message, response, 'there were too many');
      const next = redirectMessage(this.request, template, message.url, headers.location);
      if (typeof next === 'string') return this.read(message, response, next);
      message = next;
    }
  }

  private async followWrite(sent: Message, redirect: Response): Promise<Page> {
    const message = await redirectWrite(this.request, sent, redirect);
    if (typeof message === 'string') return this.read(sent, redirect, message);
    const response = await this.send(message);
    let page: Page;
    if ('ok' in response) page = response;
    else if ('error' in response) page = this.classifyNoResponse(message, response);
    else page = await this.read(message, response, 'a write follows only one');
    return judgeRedirected(sent.url, message.url, page);
  }

  private async send(message: Message): Promise<Response | NoResponse | FailedOutcome> {
    if (this.sent) return payAndSend(this.request, () => this.proveAndSend(message), wasSent);
    const response = await this.proveAndSend(message);
    this.sent = wasSent(response);
    return response;
  }

  /** It runs after any wait for the account's rate, during which a token or a signature could expire. */
  private async proveAndSend(message: Message): Promise<Response | NoResponse | FailedOutcome> {
    const { request, saveTo } = this;
    const { account, contract, signal } = request;
    const credentials = await getCredentials(request);
    if ('ok' in credentials) return credentials;
    this.credentials = credentials;
    const mayGo = account !== undefined && secretMayGo(message.url, account.hosts);
    const headers = mayGo ? { ...credentials.headers, ...message.headers } : message.headers;
    const proven = (mayGo && (await credentials.sign?.(message))) || { ...message, headers };
    if ('ok' in proven) return proven;
    const response = await exchange(proven, { effect: contract.effect, deadline: request.deadline, signal, saveTo });
    const isAnswered = !('error' in response) || response.head !== undefined;
    if (isAnswered && !isKnownPublic(proven.url)) this.hasReachedPrivateHost = true;
    return response;
  }

  private classifyNoResponse({ url }: Message, { error, sent, timedOut, head }: NoResponse): Page {
    const { request } = this;
    if (!sent)
      return { ...notSent('transient', `cannot connect to ${url.host}: ${error}`), ...(timedOut && { timedOut }) };
    const failure = head && classifyStatus(head.status, head.headers, isWrite(request));
    // The status alone decides a failure, unless a `failures` rule needs the body. It also shows that a write was taken.
    if (head && (failure ? request.route.failures.length === 0 : isWrite(request))) {
      return { reply: { ...head, body: null, unreadable: `it broke off (${error})` }, failure };
    }
    return noReply(request, `no ${head ? 'whole ' : ''}reply from ${url.host}: ${error}`, timedOut);
  }

  /** A saved body is read back for a route or a step that looks at it, and where it could report an error. */
  private async readSavedBody(path: string, type = ''): Promise<Reply> {
    const mayHoldSigns = /json|html|xml/i.test(type.replace('openxmlformats', '')) || /\.(json|xml)$/i.test(path);
    if (!mayHoldSigns && !readsSavedBody(this.request)) return { body: null, isSaved: true };
    if ((await stat(path)).size > LIMITS.responseBytes) return { body: null, isSaved: true, isUnread: mayHoldSigns };
    const { body, text } = decodeBody(await readFile(path), type);
    return { body, text, isSaved: true };
  }

  /** `whyNotFollowed` is for the message if the response is a redirect. */
  private async read({ url }: Message, response: Response, whyNotFollowed?: string): Promise<Page> {
    const { status, headers, bytes, unreadable } = response;
    const failure = classifyStatus(status, headers, isWrite(this.request));
    const type = headers['content-type'];
    const content = unreadable
      ? { body: null, unreadable }
      : this.saveTo !== undefined && !failure
        ? await this.readSavedBody(this.saveTo, type)
        : decodeBody(bytes, type);
    const reply = await readDocument(this.request, { status, headers, url, bytes: bytes.length, ...content });
    if (!failure) return { reply };
    return {
      reply,
      failure: { ...failure, message: failure.message + describeRedirect(url, response, whyNotFollowed) },
    };
  }
}
