// Watches what becomes of each form of a sign-in. A page that stays as it is may have been refused, or be out of order.
import type { Request, Response } from 'playwright-core';
import { hostAllowed } from '../../../base/hosts.js';
import { classifyStatus } from '../../../replies/http-status.js';
import { BrowserError, describePlace } from '../error.js';
import { identifyRequest, type Outgoing } from '../outgoing.js';
import type { BrowserSession } from '../session.js';

/** A page that a single sign-on returns to, and that may still have to trade this for a session. */
const HAS_TICKET = /[?&#](code|ticket|\w*token)=/i;

export class Exchange {
  /** The site has been sent the password or a code. */
  hasTried = false;
  /** Since the latest form with one of those was sent, a new page of the site has loaded. */
  hasArrived = false;
  /** How the latest form's request failed. It is `transient` if the site could not serve it. */
  failure: BrowserError | undefined;
  #request: Request | undefined;
  #holdsSecret = false;
  /** The requests that have taken the password or a code out. */
  readonly #tries = new Set<string>();

  constructor(
    private readonly session: BrowserSession,
    private readonly siteHosts: readonly string[],
    private readonly allHosts: readonly string[],
  ) {
    const { context } = session.browser;
    context.on('request', (request) => this.#noteRequest(request));
    context.on('response', (response) => this.#noteResponse(response));
    context.on('requestfailed', (request) => this.#noteFailure(request));
  }

  get isSent(): boolean {
    return this.#request !== undefined;
  }

  /** Call it before a form is filled in. */
  begin(holdsSecret: boolean): void {
    this.#holdsSecret = holdsSecret;
    this.#request = undefined;
    this.failure = undefined;
    this.hasArrived = false;
  }

  /** Many a page repeats a request that got a 401, and a site counts each as a wrong password. */
  admit(request: Outgoing): boolean {
    const body = request.body?.toString() ?? '';
    if (this.session.privacy.clean(body) === body) return true;
    const identity = identifyRequest(request);
    if (this.#tries.has(identity)) return false;
    this.#tries.add(identity);
    return true;
  }

  /** The form's request is the one that is seen to hold the secret or the code, or else the first. */
  #noteRequest(request: Request): void {
    const isSending = request.method() !== 'GET' || request.isNavigationRequest();
    if (!isSending || request.resourceType() === 'ping' || !hostAllowed(request.url(), this.allHosts)) return;
    const body = request.postData() ?? '';
    if (this.#request && this.session.privacy.clean(body) === body) return;
    // A repeat is not admitted, so the answer to the first one stands.
    if (this.#request?.url() === request.url() && this.#request.postData() === body) return;
    this.#request = request;
    this.failure = undefined;
    this.hasTried ||= this.#holdsSecret;
  }

  #noteResponse(response: Response): void {
    const request = response.request();
    const reply = { status: response.status(), headers: response.headers() };
    const isPage = request.isNavigationRequest() && reply.status < 300 && hostAllowed(request.url(), this.siteHosts);
    if (isPage && this.hasTried) this.hasArrived = !HAS_TICKET.test(request.url());
    if (request !== this.#request || reply.status < 400) return;
    const message = `${describePlace(request.url())} was answered with HTTP ${reply.status}`;
    const failureClass = classifyStatus(reply.status, reply.headers, false)?.class;
    this.failure = new BrowserError(message, { class: failureClass, reply });
  }

  #noteFailure(request: Request): void {
    if (request !== this.#request || /ABORTED|BLOCKED/.test(request.failure()?.errorText ?? '')) return;
    this.failure = new BrowserError(`${describePlace(request.url())} gave no reply`, { class: 'transient' });
  }
}
