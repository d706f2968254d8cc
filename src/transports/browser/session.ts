// One attempt's browser, as recipes and sub-agents drive it. The same rules hold for both.
import type { Locator } from 'playwright-core';
import { canonical, clip, type Json } from '../../base/json.js';
import type { TraceEntry } from '../../core/ledger/report.js';
import type { AttemptRequest } from '../../engine/transport.js';
import { fillUrl, type Values } from '../../language/placeholders.js';
import { valuesFor } from '../../language/route.js';
import { unlessAborted, within } from '../../system/waiting.js';
import { type Action, type ActionTarget, describeAction, findTarget, findVerb } from './action.js';
import { withClickablesMarked } from './clickables.js';
import type { Commits } from './commits.js';
import { BrowserError, summarizeError } from './error.js';
import { type GuardedBrowser, openGuardedBrowser } from './guarded-browser.js';
import { readOutline } from './in-page.js';
import { awaitInputTimers } from './input-timers.js';
import { perform } from './perform.js';
import { Privacy } from './privacy.js';
import type { Extent } from './reading.js';
import { type Target, whyNoCommit } from './schema.js';
import { Snapshots } from './snapshot.js';
import { findDurableTarget, findMatches, findOne, findTargetAt, type Use } from './targets.js';

const FIND_MS = 5000;
const normalize = (text: string): string => text.replace(/\s+/g, ' ').trim().toLowerCase();

export class BrowserSession {
  /** Each action so far. */
  readonly trace: TraceEntry[] = [];
  /** For `fillAction`: the attempt's input, key and secret. */
  readonly values: Values;
  /** What the page showed of how much of its list the last read holds. */
  extent: Extent = {};
  readonly #request: AttemptRequest;
  readonly #browser: GuardedBrowser;
  readonly #privacy: Privacy;
  readonly #snapshots = new Snapshots();
  /** Whether a target was on the page just before `commit`. */
  #heldBefore: (target: ActionTarget) => boolean = () => true;
  #proven = false;
  /** An action whose request was blocked. The page may now show a change that the site never got. */
  #unsent: { action: string | undefined; message: string } | undefined;

  /** Starts a browser on a blank page; `start` goes to the route's `url`. Always `close` it. */
  static async open(request: AttemptRequest): Promise<BrowserSession> {
    const { route, input, key } = request;
    if (!route.browser) throw new Error(`${route.id} is no browser route`);
    // The secret is read even if it is never typed, so that a page that shows it is redacted.
    const secret = await request.secret().catch((error) => {
      if (JSON.stringify(route.browser).includes('{$secret}')) throw error;
      return undefined;
    });
    const values = valuesFor(route, input, { key, secret });
    const url = fillUrl(route.browser.url, values);
    if (!/^https?:/i.test(url) || !URL.canParse(url))
      throw new BrowserError(`${route.browser.url} is not a web address`);
    const allowPost = route.browser.allowPost.map((entry) =>
      entry.endsWith('*') ? `${fillUrl(entry.slice(0, -1), values)}*` : fillUrl(entry, values).replace(/\*$/, '%2A'),
    );
    return new BrowserSession(
      request,
      values,
      await openGuardedBrowser(request, { ...route.browser, url, allowPost, secret }),
    );
  }

  private constructor(request: AttemptRequest, values: Values, browser: GuardedBrowser) {
    this.#request = request;
    this.values = values;
    this.#browser = browser;
    this.#privacy = new Privacy(values.secret, (text) => request.redact(text));
  }

  /** From here on a failure leaves the write unknown. */
  get committed(): boolean {
    return this.commits.made > 0;
  }

  get commits(): Readonly<Pick<Commits, 'made' | 'limit' | 'wasAnswered'>> {
    return this.#browser.rules.commits;
  }

  /** For what lies beneath the actions: a sign-in, and what an outcome says of the requests. */
  get browser(): GuardedBrowser {
    return this.#browser;
  }

  get privacy(): Privacy {
    return this.#privacy;
  }

  get url(): string {
    return this.#browser.tabs.all.length > 0 ? this.#privacy.clean(this.#browser.tabs.current.url()) : '';
  }

  /** The status and headers of the last top-level navigation. */
  get reply() {
    return this.#browser.traffic.reply;
  }

  async start(): Promise<void> {
    await this.act({ goto: fillUrl(this.#request.route.browser?.url ?? '', this.values) });
  }

  /**
   * Does one action, whose texts are taken as they are (see `fillAction`), and waits for the page to settle.
   * Gives what a read found. Rejects with a `BrowserError`, after which the session can still be used.
   * With `commit`, `expects` are the targets that will show the write; without them, only texts and names can.
   */
  async act(action: Action, expects?: ActionTarget[]): Promise<Json | undefined> {
    const began = Date.now();
    const entry: TraceEntry = { action: this.#cleanAndClip(describeAction(action), 200), durationMs: 0 };
    this.trace.push(entry);
    try {
      return await this.#guarded(this.#act(action, entry, expects));
    } catch (error) {
      entry.error = summarizeError(error);
      if (action.optional && !this.committed && error instanceof BrowserError && error.detail.missed) return undefined;
      throw error;
    } finally {
      entry.durationMs = Date.now() - began;
    }
  }

  /** The address, the tabs if there are several, what happened since the last one, and the page with references. */
  snapshot(): Promise<string> {
    const take = async (): Promise<string> => {
      const { tabs } = this.#browser;
      const page = tabs.current;
      const [text, title] = await Promise.all([
        this.#snapshots.take(page, () => this.#privacy.passwords(page)),
        page.title(),
      ]);
      const others = tabs.all.map((tab, index) => `${index + 1} ${tab === page ? '(this one)' : tab.url()}`);
      const head = [`${page.url()} ${title}`, ...(others.length > 1 ? [`Tabs: ${others.join(', ')}`] : [])];
      return this.#privacy.clean([...head, ...this.takeNotes().map((note) => `Note: ${note}`), text].join('\n'));
    };
    // A page that navigates meanwhile gets one more chance.
    return this.#guarded(take().catch(() => this.#browser.settle().then(take)));
  }

  /** All the text of the current tab's own page. */
  async text(): Promise<string> {
    return this.#privacy.clean(await this.#guarded(this.#browser.tabs.current.innerText('body')));
  }

  /** The markup under an element, or the whole page's, from which to write a `readList`. */
  outline(ref?: string): Promise<string> {
    const take = async (): Promise<string> => {
      const page = this.#browser.tabs.current;
      const element = ref ? (await this.#snapshots.resolve(ref)).locator : page.locator('body');
      const [lines] = await Promise.all([element.evaluate(readOutline), this.#privacy.passwords(page)]);
      return lines.map((line) => this.#cleanAndClip(line, 240)).join('\n');
    };
    return this.#guarded(take());
  }

  /** A PNG of the viewport, with secrets and passwords covered. */
  screenshot(): Promise<Buffer> {
    return this.#guarded(this.#privacy.screenshot(this.#browser.tabs.current, 'png', 30_000));
  }

  /** Adds a screenshot to the trace's last action, if the page gives one soon. */
  async keepScreenshot(): Promise<void> {
    const entry = this.trace.at(-1);
    if (!entry || entry.screenshot || this.#browser.tabs.all.length === 0) return;
    const ms = Math.min(5000, (this.#request.deadline - Date.now()) / 2);
    const bytes = await within(ms, this.#guarded(this.#privacy.screenshot(this.#browser.tabs.current, 'jpeg', 5000)));
    if (bytes) entry.screenshot = await this.#request.keep(`browser-${this.trace.length}.jpg`, bytes);
  }

  /** Goes on in another tab, by its number in the snapshot. */
  chooseTab(number: number): void {
    this.#browser.tabs.choose(number);
  }

  /** Dialogs, and requests that were blocked or failed, since the last call or snapshot. */
  takeNotes(): string[] {
    const notes = [...this.#browser.notes].map((note) => this.#cleanAndClip(note, 240));
    this.#browser.notes.clear();
    return notes;
  }

  /**
   * A target that finds a reference's element on another day. Ask before acting on it. To `act` on, it has `means`,
   * so that an element that has come to mean something else does not match. Undefined if there is no such target.
   */
  targetFor(ref: string, use: Use = 'act'): Promise<Target | undefined> {
    const find = async (): Promise<Target | undefined> => {
      const found = await this.#snapshots.resolve(ref);
      return findDurableTarget(found.page, found.locator, found, use);
    };
    return this.#unlessPrivate(find());
  }

  /** A target that a click at this point of the window amounts to, if there is one. */
  targetAt(x: number, y: number): Promise<Target | undefined> {
    return this.#unlessPrivate(findTargetAt(this.#browser.tabs.current, x, y));
  }

  /** Why the write cannot be called done, once its requests have ended; undefined if it can. */
  async doubt(): Promise<string | undefined> {
    if (!this.committed) return 'no action committed the write';
    if (!this.#request.contract.confirm) await this.#guarded(awaitInputTimers(this.#browser));
    await this.#guarded(this.#browser.settle());
    const doubt = this.#doubtLatestCommit() ?? this.#unsent?.message;
    if (doubt) return this.#cleanAndClip(doubt, 400);
    const { made, limit } = this.commits;
    // A goal's planner has not seen the site, so its number is only a limit.
    if (made < limit && this.#request.subAgent?.author !== 'goal') return `it made ${made} of its ${limit} commits`;
    if (this.#proven || this.#request.contract.confirm) return undefined;
    return 'nothing shows that the write happened: the step has no `confirm`, and no `expect` holds that did not before';
  }

  close(): Promise<void> {
    return this.#browser.close();
  }

  async #act(action: Action, entry: TraceEntry, expects: ActionTarget[] | undefined): Promise<Json | undefined> {
    const target = findTarget(action);
    const seconds = action.timeoutSeconds ?? (target ?? action.readList)?.timeoutSeconds;
    const timeoutMs = seconds === undefined ? undefined : seconds * 1000;
    if (action.commit && this.#request.contract.effect !== 'write') {
      throw new BrowserError('this step is a read, so no action may commit');
    }
    const { rules } = this.#browser;
    const commits = action.commit === true;
    const unfit = commits && whyNoCommit(findVerb(action));
    if (unfit) throw new BrowserError(unfit);
    if (commits || action.readText || action.readTable) await this.#browser.settle(timeoutMs);
    this.#stopIfBlocked();
    if (commits) this.#requireReadyToCommit(action);
    const find = (wanted: ActionTarget) => this.#find(action, wanted, timeoutMs ?? FIND_MS, entry);
    const element = target && !action.waitGone ? await find(target) : undefined;
    if (action.expect && this.committed && !this.#heldBefore(action.expect)) this.#proven = true;
    const begin = async (maySend = true): Promise<void> => {
      if (commits && maySend) {
        this.#heldBefore = await this.#recordBeforeCommit(expects);
        this.#proven = false;
        this.#request.signal.throwIfAborted();
        this.#stopIfBlocked();
      }
      if ((commits && maySend) || action.goto !== undefined) this.#unsent = undefined;
      rules.commits.action = entry.action;
      rules.commits.noteAction(commits && maySend);
      rules.blockedWrites.noteActionBegan();
    };
    const { doubts } = rules.commits;
    const parts = { browser: this.#browser, request: this.#request, privacy: this.#privacy, timeoutMs, find, begin };
    const read = await perform(action, element, parts)
      .catch((error) => {
        throw doubts[0] ? new BrowserError(doubts[0]) : error;
      })
      .finally(() => {
        rules.blockedWrites.noteActionEnded();
        this.#stopIfBlocked(action);
      });
    if (commits && doubts[0]) throw new BrowserError(doubts[0]);
    if (!read) return undefined;
    const { body, partial, next, ...extent } = read;
    const clean = (text: string | undefined) => text && this.#cleanAndClip(text, 300);
    this.extent = { ...extent, partial: clean(partial), next: clean(next) };
    return body;
  }

  /** A write may not go on as if a request that one of its actions caused had been sent. */
  #stopIfBlocked(cause?: Action): void {
    const blocked = this.#browser.rules.blockedWrites.takeCaused();
    if (!blocked || this.#request.contract.effect !== 'write') return;
    const { message, reads } = blocked;
    if (reads) {
      // As a commit, the same action would be blocked again.
      this.#unsent = { action: undefined, message };
      throw new BrowserError(message);
    }
    const action = canonical({ ...cause, commit: true });
    // After two such actions, doing one again as the commit would leave the other out.
    this.#unsent = { action: (this.#unsent?.action ?? action) === action ? action : undefined, message };
    throw new BrowserError(`${message}. If it is a part of the write, its action must be a commit too`);
  }

  #requireReadyToCommit(action: Action): void {
    const { made, limit } = this.commits;
    if (made === limit) throw new BrowserError(`the write may commit ${limit === 1 ? 'once' : `${limit} times`}`);
    const doubt = made > 0 ? this.#doubtLatestCommit() : undefined;
    if (doubt) throw new BrowserError(doubt);
    if (this.#unsent && this.#unsent.action !== canonical(action)) {
      const remedy = 'the page may show a change that was never sent, so open it again before you commit';
      throw new BrowserError(`${this.#unsent.message}; ${remedy}`);
    }
  }

  #doubtLatestCommit(): string | undefined {
    const { doubts, started } = this.#browser.rules.commits;
    const [unanswered] = this.#browser.traffic.relaying;
    if (doubts[0]) return doubts[0];
    if (unanswered) return `${unanswered.what} has not been answered`;
    return started === 0 ? 'the commit sent no request' : undefined;
  }

  async #find(action: Action, target: ActionTarget, ms: number, entry: TraceEntry): Promise<Locator> {
    if (target.ref === undefined) {
      const hidden = action.upload !== undefined && target.text === undefined;
      return findOne(() => this.#browser.tabs.current, target, ms, hidden).catch((error) => {
        const { traffic } = this.#browser;
        traffic.checkNavigations();
        if ((action.readText || action.readTable) && traffic.lastProblem && !action.optional) {
          throw new BrowserError(`${summarizeError(error)}, after ${traffic.lastProblem}`, { class: 'wrong_output' });
        }
        throw error;
      });
    }
    const { locator, role, name } = await this.#snapshots.resolve(target.ref);
    if (target === findTarget(action)) entry.action = this.#cleanAndClip(describeAction(action, { role, name }), 200);
    return locator;
  }

  /** Looks at the page just before `commit`. The function that it gives tells whether a target was there already. */
  async #recordBeforeCommit(expects: ActionTarget[] | undefined): Promise<(target: ActionTarget) => boolean> {
    const page = this.#browser.tabs.current;
    if (expects) {
      const found = await Promise.all(expects.map((target) => findMatches(page, target)));
      const absent = new Set(expects.filter((_, index) => found[index]?.matches.length === 0).map(canonical));
      return (target) => !absent.has(canonical(target));
    }
    const texts = page.frames().map((frame) => within(FIND_MS, frame.evaluate<string>('document.body?.innerText')));
    const names = await withClickablesMarked(page, () => page.ariaSnapshot({ mode: 'ai' }));
    const before = normalize([names, ...(await Promise.all(texts))].join(' '));
    return ({ text, name, label }) => before.includes(normalize(text ?? name ?? label ?? ''));
  }

  async #unlessPrivate(finding: Promise<Target | undefined>): Promise<Target | undefined> {
    const target = await this.#guarded(finding);
    return target && this.#privacy.clean(canonical(target)) === canonical(target) ? target : undefined;
  }

  #cleanAndClip(text: string, length: number): string {
    return clip(this.#privacy.clean(text), length);
  }

  /** Gives `work` up when the attempt ends. It rejects only with a `BrowserError` that holds no secret. */
  async #guarded<T>(work: Promise<T>): Promise<T> {
    try {
      return await unlessAborted(this.#request.signal, work);
    } catch (error) {
      if (error instanceof BrowserError) throw new BrowserError(this.#cleanAndClip(error.message, 500), error.detail);
      const missed = error instanceof Error && error.name === 'TimeoutError' && !this.#request.signal.aborted;
      throw new BrowserError(this.#cleanAndClip(summarizeError(error), 500), { missed });
    }
  }
}
