// Watches what becomes of each form of a sign-in. A page that stays as it is may have been refused, or be out of order.
import type { Request, Response } from 'playwright-core';
import { hostAllowed } from '../../../base/hosts.js';
import { classifyStatus } from '../../../replies/http-status.js';
import { BrowserError, describePlace } from '../error.js';
import type { BrowserSession } from '../session.js';

export class Exchange {
  /** The site has been sent the password or a code. */
  hasTried = false;
  /** How the latest form's request failed. It is `transient` if the site could not serve it. */
  failure: BrowserError | undefined;
  #request: Request | undefined;
  #holdsSecret = false;

  constructor(
    private readonly session: BrowserSession,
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
