// Answers what a site asks for at its sign-in, with no model: by the account's recipe, and then as on an ordinary form.
// The name, the password and the code are each given once. A site that asks again has refused them.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Locator } from 'playwright-core';
import { hostAllowed, secretMayGo } from '../../../base/hosts.js';
import { placeholdersIn } from '../../../language/placeholders.js';
import { fillAction } from '../action.js';
import { BrowserError, describePlace } from '../error.js';
import type { BrowserAction } from '../schema.js';
import type { BrowserSession } from '../session.js';
import { Exchange } from './exchange.js';
import { type Form, findForm, locateSignIn, locateSingleSignOn, submit } from './form.js';
import { Gate } from './gate.js';

export interface Credentials {
  user: string | undefined;
  password: string;
  takeCode: (() => Promise<string>) | undefined;
  /** Awaited before the password is typed. */
  recordTry(): Promise<void>;
}

interface Hosts {
  site: readonly string[];
  singleSignOn: readonly string[];
}

type Asked = 'name' | 'password' | 'code';

/** How long a page may take to show what it asks for next. */
const PATIENCE_MS = 5000;
/** How long a page that asks for nothing is watched, in case it is only on its way to another. */
const LINGER_MS = 400;
const MOST_CLICKS = 2;

const nameAsked = ({ password, code }: Form): Asked => (password ? 'password' : code ? 'code' : 'name');

export class Dialogue {
  readonly exchange: Exchange;
  readonly gate: Gate;
  readonly #given = new Set<Asked>();
  readonly #hosts: string[];
  #clicks = 0;

  constructor(
    private readonly session: BrowserSession,
    private readonly credentials: Credentials,
    private readonly places: Hosts,
  ) {
    this.#hosts = [...places.site, ...places.singleSignOn];
    this.exchange = new Exchange(session, this.#hosts);
    this.gate = new Gate(session, places.site);
  }

  async follow(recipe: BrowserAction[]): Promise<void> {
    for (const action of recipe) {
      const typed = placeholdersIn(action.fill?.value);
      const input = { $code: typed.includes('$code') ? await this.#takeCode() : '' };
      if (typed.includes('$secret')) {
        await this.credentials.recordTry();
        this.#given.add('password');
      }
      if (typed.length > 0) this.#beginForm(true);
      await this.session.act(fillAction(action, { input, names: new Set(), secret: this.credentials.password }));
    }
  }

  /** Resolves on a page of the site that asks for nothing more. */
  async finish(): Promise<void> {
    for (;;) {
      const form = await this.#awaitForm();
      if (await this.#clickOn(form)) continue;
      if (form) await this.#answer(form);
      else return this.#checkEnd();
    }
  }

  get #page() {
    return this.session.browser.tabs.current;
  }

  get #awaitsCode(): boolean {
    return this.credentials.takeCode !== undefined && !this.#given.has('code');
  }

  get #isOnSite(): boolean {
    return hostAllowed(this.#page.url(), this.places.site);
  }

  /** Once the password is given, a field for a name is some other form's. */
  async #findForm(): Promise<Form | undefined> {
    const form = await findForm(this.#page, this.#hosts);
    const isOther = form && nameAsked(form) === 'name' && this.#given.has('password');
    return isOther ? undefined : form;
  }

  /** Waits for a form that asks for something new, or until it is clear that none will come. */
  async #awaitForm(): Promise<Form | undefined> {
    const began = Date.now();
    for (; ; await sleep(100)) {
      await this.session.browser.settle();
      const waited = Date.now() - began;
      // A page that is being replaced cannot be read.
      const form = await this.#findForm().catch((error) => {
        if (waited > PATIENCE_MS) throw error;
        return null;
      });
      if (form === null) continue;
      if (waited > PATIENCE_MS) return form;
      if (form && (!this.#given.has(nameAsked(form)) || this.exchange.failure)) return form;
      if (!form && waited > LINGER_MS && (await this.#isAtRest())) return undefined;
    }
  }

  async #isAtRest(): Promise<boolean> {
    if (!this.#given.has('password')) return (await this.#findWayIn(undefined)) !== undefined;
    return this.#isOnSite && !this.#awaitsCode;
  }

  /** With `signIn.hosts`, the password is that of the single sign-on, so its button goes before the site's own form. */
  async #findWayIn(form: Form | undefined): Promise<Locator | undefined> {
    if (this.#given.has('password') || this.#clicks === MOST_CLICKS) return undefined;
    const { singleSignOn } = this.places;
    if (singleSignOn.length > 0 && this.#isOnSite) {
      const controls = await locateSingleSignOn(this.#page).all();
      const targets = await Promise.all(controls.map((control) => control.getAttribute('href')));
      const linked = controls[targets.findIndex((target) => hostAllowed(target ?? '', singleSignOn))];
      if (linked ?? controls.length === 1) return linked ?? controls[0];
    }
    if (form) return undefined;
    return (await locateSignIn(this.#page).all())[0];
  }

  async #clickOn(form: Form | undefined): Promise<boolean> {
    const control = await this.#findWayIn(form);
    if (!control) return false;
    this.#clicks += 1;
    await control.click({ noWaitAfter: true });
    this.session.browser.traffic.acted();
    return true;
  }

  async #answer(form: Form): Promise<void> {
    const asked = nameAsked(form);
    if (this.#given.has(asked)) {
      const where = describePlace(this.#page.url());
      throw new BrowserError(
        this.exchange.isSent ? `${where} asked for the ${asked} again` : `the form of ${where} was not sent`,
      );
    }
    const entries = await this.#listEntries(form);
    if (asked === 'password') await this.credentials.recordTry();
    this.#given.add(asked);
    this.#beginForm(asked !== 'name');
    for (const [field, text] of entries) await this.#type(field, text);
    const { browser } = this.session;
    if (asked === 'code') {
      // Many a page sends a code as soon as it is whole.
      browser.traffic.acted();
      await browser.settle();
    }
    const [last] = entries.at(-1) ?? [];
    if (last && !this.exchange.isSent) await submit(form, last);
    browser.traffic.acted();
  }

  #beginForm(holdsSecret: boolean): void {
    this.exchange.begin(holdsSecret);
    if (holdsSecret) this.gate.expectForm();
  }

  /** What goes into which field. All is worked out first, so that nothing is sent if a part is missing. */
  async #listEntries({ user, password, code }: Form): Promise<[Locator, string][]> {
    const entries: [Locator, string][] = [];
    const name = user && (this.credentials.user ?? user.value);
    if (name === '') throw new BrowserError('the form asks for a name, so give `signIn.user`');
    if (user && name) entries.push([user.locator, name]);
    if (password) entries.push([password.locator, this.credentials.password]);
    // Beside the password, a field for a code may be only for those who have one.
    if (!code || (password && !this.credentials.takeCode)) return entries;
    const digits = await this.#takeCode();
    for (const [index, { locator }] of code.entries())
      entries.push([locator, code.length === 1 ? digits : digits.charAt(index)]);
    return entries;
  }

  async #takeCode(): Promise<string> {
    if (!this.credentials.takeCode) throw new BrowserError('the site asks for a code, so give `signIn.totp`');
    const code = await this.credentials.takeCode();
    this.#given.add('code');
    return code;
  }

  async #type(field: Locator, text: string): Promise<void> {
    // A handle stays with its document, so the text cannot land on a page that loads after the check.
    const handle = await field.elementHandle();
    const url = (await handle.ownerFrame())?.url() ?? '';
    if (!secretMayGo(url, this.#hosts)) throw new BrowserError(`nothing may be typed at ${describePlace(url)}`);
    await handle.fill(text);
  }

  #checkEnd(): void {
    if (this.exchange.failure) throw this.exchange.failure;
    const where = describePlace(this.#page.url());
    const advice = 'give `signIn.recipe` for that page';
    if (!this.exchange.hasTried) throw new BrowserError(`no ordinary form was found at ${where}; ${advice}`);
    if (!this.#isOnSite) throw new BrowserError(`it stopped at ${where}, and did not return to the site; ${advice}`);
  }
}
