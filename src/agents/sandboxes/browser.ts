// The browser sub-agent's actions. The session enforces hosts, methods and secrets; this adds "after the last commit, only look".

import * as z from 'zod';
import { type Json, sha256 } from '../../base/json.js';
import type { AttemptRequest } from '../../engine/transport.js';
import { isWrite } from '../../replies/reply.js';
import { notReached } from '../../replies/slow-down.js';
import { findPoint, findTarget, findVerb, type Action as PageAction } from '../../transports/browser/action.js';
import { BrowserError } from '../../transports/browser/error.js';
import type { Target } from '../../transports/browser/schema.js';
import type { BrowserSession } from '../../transports/browser/session.js';
import { browserRecipeTransport, inNewBrowser } from '../../transports/browser/transport.js';
import { describePart } from '../../transports/browser/whole-list.js';
import { buildBrowserRecipe, type RecordedAction } from '../learning/browser-recipe.js';
import type { Generalizer } from '../learning/generalizer.js';
import type { RecordingSandboxSession } from '../learning/lesson.js';
import { whyPartial } from '../sub-agent/partial.js';
import type { Picking } from '../sub-agent/pick.js';
import { type Action, action, type ToolOutcome, type View } from '../sub-agent/sandbox.js';
import { COMMON_RULES } from '../sub-agent/task.js';
import type { Sandbox } from '../transport.js';
import { defineChanges } from './browser-changes.js';
import { describeChange, foldEditorToolbars } from './page-change.js';

const PART_LENGTH = 7500;
const VIEW_PARTS = 3;
const ROW_TOOLS = ['read_table', 'read_list', 'outline'];

const SYSTEM = `You carry out one task in a web browser.
${COMMON_RULES}
- You are shown the page as text, and then what your actions change in it. [e7 button Save] is a control with the ref e7; with no role it is a link; {a|*b} lists options. A ref lasts until another page loads.
- Only the task's own sites can be reached. Do not try to get round a block, a sign-in that you have no secret for, or a captcha.`;
const RESULT_RULES =
  '- Take the result from the page: call read_table, read_list or read_text, then finish with pick. Both may be in one reply. What you do is recorded and replayed another day, which works only if you do not copy values by hand.';
const READ_RULES = '- This task only reads. Forms that would change something are blocked.';

function describeWriteRules(commits: number): string {
  const sending =
    commits === 1
      ? 'Fill in everything, look that it is right, then set commit: true on the one action that sends it. Before that, nothing can be sent; after it, you can only look and read.'
      : `It is sent in parts, such as a comment and then a close. Set commit: true on each action that sends a part, on at most ${commits}. No other action can send anything, and no part can be taken back, so look that each is right first.`;
  return `- This task changes something, exactly once. ${sending}
- A commit ends its reply. After the last one, call expect with words that show success and were not there before, so not what you typed. Leave out order numbers and the like. finish may follow expect in one reply.`;
}

/** A goal's planner is told to give a shape for any result that it needs from a write. */
function needsNoResult(request: AttemptRequest): boolean {
  return isWrite(request) && request.subAgent?.author === 'goal' && request.contract.output === undefined;
}

const ref = z.string();

class BrowserSandbox implements RecordingSandboxSession {
  readonly system: string;
  readonly actions: Action[];
  readonly lacksRows: boolean;
  readonly moves: RecordedAction[] = [];
  changedTab = false;
  private body: Json | undefined;
  private page = '';
  /** The page as the model was last shown it. */
  private shown = '';
  private movesAtLastLook = 0;
  /** The fingerprint of the page as the model last saw it. It is unset once an action may have changed the page. */
  private currentFingerprint: string | undefined;

  constructor(
    private readonly session: BrowserSession,
    private readonly request: AttemptRequest,
  ) {
    this.lacksRows = needsNoResult(request);
    const effectRules = isWrite(request) ? describeWriteRules(session.commits.limit) : READ_RULES;
    this.system = [SYSTEM, ...(this.lacksRows ? [] : [RESULT_RULES]), effectRules].join('\n');
    const actions = [
      ...defineChanges(session, request, (...given) => this.change(...given)),
      ...this.defineReads(),
      ...this.defineLooks(),
    ].filter(({ tool }) => !(this.lacksRows && ROW_TOOLS.includes(tool.name)));
    this.actions = actions.map((each) => ({ ...each, run: (input) => this.catchErrors(() => each.run(input)) }));
  }

  async look(): Promise<View> {
    this.page = await this.session.snapshot();
    const change = this.takeChange();
    this.currentFingerprint = sha256(this.page.replace(/\[e\d+/g, '[').replace(/^Note: .*\n/gm, ''));
    const parts = Math.ceil(this.page.length / PART_LENGTH);
    const more = parts > VIEW_PARTS ? `\n… This was parts 1 to ${VIEW_PARTS} of ${parts}.` : '';
    // A page that was loaded again looks the same but has new refs, so the model must be shown it again.
    const version = sha256(this.page);
    return {
      text: foldEditorToolbars(this.page.slice(0, VIEW_PARTS * PART_LENGTH)) + more,
      change,
      fingerprint: this.currentFingerprint,
      version,
    };
  }

  recipe = (generalizer: Generalizer, output: Json, rehearsed: boolean) =>
    buildBrowserRecipe(this, generalizer, output, rehearsed);
  lastRead = (): Json | undefined => this.body;
  whyPartial = (pick: Picking | undefined, output: Json) => whyPartial(this.session.extent, pick, output, this.request);
  mayHaveReadOwnWords = (): boolean =>
    this.moves.some(({ action }) =>
      [action.fill?.value.trim(), action.type?.value.trim(), action.answer].includes(String(this.body)),
    );
  mayHaveApplied = (): boolean => this.session.committed;
  doubt = async (): Promise<string | undefined> => (isWrite(this.request) ? this.session.doubt() : undefined);
  seen = async () => ({ url: this.session.url });

  /** What to show in place of the whole page. Rows that a read has just given are not shown a second time. */
  private takeChange(): string | undefined {
    const change = describeChange(this.shown, this.page);
    const moves = this.moves.slice(this.movesAtLastLook);
    this.movesAtLastLook = this.moves.length;
    // A read with `next` may end on another page, whose refs are new.
    const reads = moves.map(({ action }) => action.readList ?? action.readTable);
    const onlyScrolled = reads.length > 0 && reads.every((read) => read !== undefined && read.next === undefined);
    const wentWell = this.currentFingerprint !== undefined && this.body !== undefined && !/^Note: /m.test(this.page);
    if (change === undefined && onlyScrolled && wentWell && !this.changedTab)
      return 'The read scrolled through the list. To see the page as it is now, call page_part with 1.';
    this.shown = this.page;
    return change;
  }

  private defineReads(): Action[] {
    const field = z.strictObject({ css: z.string().optional(), attribute: z.string().optional() });
    const paging = {
      next: z.string().min(1).optional().describe('Ref or CSS of what turns the page or loads more'),
      first: z.int().min(1).optional().describe('If the task wants only the first N'),
    };
    const list = {
      css: z.string().min(1).describe('Matches each record'),
      fields: z.record(z.string(), field).describe('By column name: where it is within a record'),
      ...paging,
    };
    const place = { ref: ref.optional(), css: z.string().min(1).optional() };
    const at = ({ ref: given, css = 'body' }: { ref?: string; css?: string }) => (given ? { ref: given } : { css });
    return [
      action(
        'read_table',
        'reading',
        "Reads all of a table's rows, by column heading. It scrolls to the end by itself.",
        { ref, ...paging },
        async ({ ref: table, next, first }) => {
          // A ref would not outlast the turning of a page.
          const target = next === undefined ? { ref: table } : await this.session.targetFor(table, 'read');
          if (!target) return { error: 'Use read_list for this table.' };
          return this.read({ readTable: { ...target, next: await this.findNext(next), first } });
        },
      ),
      action(
        'read_list',
        'reading',
        'Reads records by CSS (see outline), or several values of one page. It scrolls to the end by itself.',
        list,
        async ({ next, ...readList }) => this.read({ readList: { ...readList, next: await this.findNext(next) } }),
      ),
      action('read_text', 'nothing', "Reads one element's text, by ref or by CSS.", place, (aim) =>
        this.read({ readText: at(aim) }),
      ),
      action(
        'expect',
        'reading',
        'Waits for these words to be on the page, in exactly one element.',
        { text: z.string().trim().min(1) },
        (expect) => this.act({ expect }).then(() => ({})),
      ),
    ];
  }

  private defineLooks(): Action[] {
    const waiting = { seconds: z.number().positive().max(30).optional(), gone: z.string().trim().min(1).optional() };
    return [
      action(
        'wait',
        'reading',
        'Waits so many seconds, or until these words are gone.',
        waiting,
        async ({ seconds, gone }) => {
          await this.act(gone ? { waitGone: { text: gone, timeoutSeconds: seconds } } : { wait: seconds ?? 1 });
          return {};
        },
      ),
      action('switch_tab', 'screen', 'Goes to another tab.', { number: z.int().min(1) }, async ({ number }) => {
        this.session.chooseTab(number);
        this.changedTab = true;
        return { halt: 'the tab changed' };
      }),
      action(
        'outline',
        'nothing',
        'Shows markup, for writing CSS. A long one is cut, so give the ref of the smallest part that holds your data.',
        { ref: ref.optional() },
        async (aim) => ({ data: await this.session.outline(aim.ref) }),
      ),
      action(
        'page_part',
        'nothing',
        'Shows a further part of a long page.',
        { part: z.int().min(1) },
        async ({ part }) => ({
          data: this.page.slice((part - 1) * PART_LENGTH, part * PART_LENGTH),
        }),
      ),
      action('screenshot', 'nothing', 'Only when the text is not enough.', {}, async () => ({
        png: await this.session.screenshot(),
      })),
    ];
  }

  private async findNext(next: string | undefined): Promise<Target | undefined> {
    if (next === undefined) return undefined;
    const target = /^e\d+$/.test(next) ? await this.session.targetFor(next, 'turn') : { css: next };
    if (!target || this.session.committed) throw new BrowserError(`${next} cannot turn the page.`);
    return target;
  }

  private async read(reading: PageAction): Promise<ToolOutcome> {
    const body = (await this.act(reading)) ?? null;
    const { partial, cutAt } = this.session.extent;
    // A part serves a write that is done, and a `confirm` that finds its write in it. The first rows of a later page
    // may be what the task wants, so they only leave the job unverified.
    if (partial && cutAt === undefined && !isWrite(this.request) && !this.request.holdsWrite) {
      this.body = undefined;
      return { error: `${describePart(partial)}. Read it from its start with next, or with first.` };
    }
    this.body = body;
    const end = partial === undefined && cutAt === undefined ? ' The end was reached.' : '';
    return { data: JSON.stringify(body), ...(Array.isArray(body) && { said: `Rows: ${body.length}.${end}` }) };
  }

  /** `recorded` stands in for an action that holds the secret. */
  private async change(change: PageAction, recorded = change): Promise<ToolOutcome> {
    const { session } = this;
    // The browser lets a request with a new body through after `commit`, and a second click could make one.
    const fetchesFile = change.download?.ref && (await session.targetFor(change.download.ref))?.role === 'link';
    if (session.commits.made === session.commits.limit && !fetchesFile)
      return { error: 'The change is committed. You can only look, read and finish.' };
    await this.act(change, recorded);
    this.currentFingerprint = undefined;
    if (change.commit) await session.keepScreenshot();
    return change.commit ? { halt: 'look at what the commit did first' } : {};
  }

  private async act(done: PageAction, recorded = done): Promise<Json | undefined> {
    const given = findTarget(done)?.ref;
    const target = await this.findLastingTarget(done);
    const dropRef = done.drag?.to?.ref;
    const dropTarget = dropRef === undefined ? undefined : await this.session.targetFor(dropRef);
    const inRecord = this.isInRecord(given) || this.isInRecord(dropRef);
    const from = this.currentFingerprint;
    const result = await this.session.act(done).catch((error) => {
      this.currentFingerprint = undefined;
      throw error;
    });
    this.moves.push({ action: recorded, target, dropTarget, from, inRecord });
    return result;
  }

  private async findLastingTarget(done: PageAction): Promise<Target | undefined> {
    const target = findTarget(done);
    if (target?.ref) return this.session.targetFor(target.ref, findVerb(done).startsWith('read') ? 'read' : 'act');
    const { x, y } = findPoint(done) ?? {};
    return x === undefined || y === undefined ? target : this.session.targetAt(x, y);
  }

  /** A snapshot writes a table's row with ` | ` between its cells. The first such line is the heading, not a record. */
  private isInRecord(given: string | undefined): boolean {
    const lines = this.page.split('\n');
    const at = given ? lines.findIndex((line) => line.includes(`[${given} `) || line.includes(`[${given}]`)) : -1;
    return [at - 1, at].every((index) => lines[index]?.includes(' | '));
  }

  /** A sub-agent may get round a page that is not as it expected. It must not get round a site's refusal. */
  private async catchErrors(work: () => Promise<ToolOutcome>): Promise<ToolOutcome> {
    const { made } = this.session.commits;
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof BrowserError)) throw error;
      const commitFailed = this.session.commits.made > made;
      const goesOn = !commitFailed && (error.class === 'route_unavailable' || error.class === 'wrong_output');
      if (goesOn) return { error: error.message };
      const { failure, retryAt, slowDown } = notReached(error.class, error.message, {
        body: null,
        ...error.detail.reply,
      });
      return { error: error.message, fatal: { failure, retryAt, slowDown } };
    }
  }
}

export const sandbox: Sandbox = {
  kind: 'browser',
  replay: browserRecipeTransport,
  open: (request, drive) =>
    inNewBrowser(request, async (session) => {
      await session.start();
      return drive(new BrowserSandbox(session, request));
    }),
};

declare module '../../engine/transport.js' {
  interface Transports {
    browser: typeof sandbox.replay;
  }
}
