// Which requests that could write are a part of a sign-in. Once the credentials are out, the site may take the browser
// for signed in at any moment, with no new page to show it. From then on each write to it needs a reason.
import { hostAllowed } from '../../../base/hosts.js';
import { identifyRequest, type Outgoing } from '../outgoing.js';
import type { BrowserSession } from '../session.js';

/** What a single sign-on returns with. The page may have to trade it for a session. */
const TICKET = /[?&#](?:code|ticket|\w*token)=([^&#]+)/gi;

export class Gate {
  /** `entered` lasts from typing the password or a code until its form has been sent. */
  #phase: 'before' | 'entered' | 'sent' = 'before';
  /** The requests that have taken the password or a code out. */
  readonly #tries = new Set<string>();
  readonly #tickets = new Set<string>();
  #hasTraded = false;

  constructor(
    private readonly session: BrowserSession,
    private readonly siteHosts: readonly string[],
  ) {}

  /** Call it before the password or a code is typed. */
  expectForm(): void {
    this.#phase = 'entered';
  }

  /** It is shown the reads too, since one may carry the password or bring a ticket. */
  admit(request: Outgoing, reads: boolean): boolean {
    const { url, headers, type } = request;
    const body = request.body?.toString() ?? '';
    if (type === 'Document' && this.#phase !== 'before') this.#noteTickets(url);
    // A page may disguise the password, so the first write after it is typed is taken for its form.
    const isForm = this.#phase === 'entered' && !reads && type !== 'Ping';
    const showsSecret = this.#phase === 'entered' && [url, body, ...Object.values(headers)].some(this.#holdsSecret);
    if (isForm || showsSecret) this.#phase = 'sent';
    if (reads) return true;
    if (this.#holdsSecret(body)) return this.#isNewTry(request);
    if (isForm || this.#phase === 'before' || !hostAllowed(url, this.siteHosts)) return true;
    return this.#isPostedBack(request) || this.#tradesTicket(url + body);
  }

  readonly #holdsSecret = (text: string): boolean => this.session.privacy.clean(text) !== text;

  /** Many a page repeats a request that got a 401, and a site counts each as a wrong password. */
  #isNewTry(request: Outgoing): boolean {
    const identity = identifyRequest(request);
    if (this.#tries.has(identity)) return false;
    this.#tries.add(identity);
    return true;
  }

  /** A single sign-on may return by a form on its own page. */
  #isPostedBack({ type, url }: Outgoing): boolean {
    return type === 'Document' && new URL(this.session.browser.tabs.current.url()).origin !== new URL(url).origin;
  }

  #noteTickets(url: string): void {
    if (!hostAllowed(url, this.siteHosts)) return;
    for (const [, ticket = ''] of url.matchAll(TICKET))
      this.#tickets.add(ticket).add(new URLSearchParams(`=${ticket}`).get('') ?? ticket);
  }

  /** Only once, since an app may put its token into all that it sends. */
  #tradesTicket(text: string): boolean {
    if (this.#hasTraded) return false;
    this.#hasTraded = [...this.#tickets].some((ticket) => text.includes(ticket));
    return this.#hasTraded;
  }
}
