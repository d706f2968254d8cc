// What each action does to the page, once its element is found.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Locator } from 'playwright-core';
import { whyNoToken } from '../../base/credentials.js';
import { secretMayGo } from '../../base/hosts.js';
import type { AttemptRequest } from '../../engine/transport.js';
import { readAsked } from '../../replies/signs/asked.js';
import type { Action } from './action.js';
import { BrowserError, describePlace, summarizeError } from './error.js';
import { readUpload, resolveFile, saveDownload, upload } from './files.js';
import type { GuardedBrowser } from './guarded-browser.js';
import type { PageElement } from './in-page.js';
import type { Privacy } from './privacy.js';
import { type Read, readList, readTable, readText } from './reading.js';
import { isEnoughFor } from './whole-list.js';

interface ActionContext {
  browser: GuardedBrowser;
  request: AttemptRequest;
  privacy: Privacy;
  /** The action's `timeoutSeconds`, if it has one. */
  timeoutMs: number | undefined;
  /** Called at the last moment before the page is touched, when all that could be checked has been. */
  begin(): Promise<void>;
}

/** Finding an element has its own limit. This one is for a page that is slow to take the action. */
const actingMs = ({ timeoutMs = 0 }: ActionContext): number => Math.max(timeoutMs, 10_000);

async function goTo(address: string, context: ActionContext): Promise<void> {
  const { tabs, rules, downloads } = context.browser;
  const base = tabs.current.url();
  if (!URL.canParse(address, base)) throw new BrowserError(`${address} is not a URL`);
  const url = new URL(address, base).href;
  const blockReason = /^https?:/.test(url)
    ? rules.findBlockReason({ url, headers: {}, body: Buffer.alloc(0) })
    : 'it is no web page';
  if (blockReason) throw new BrowserError(`${describePlace(url)} was blocked: ${blockReason}`);
  await context.begin();
  const before = downloads.length;
  try {
    await tabs.current.goto(url, { waitUntil: 'commit', timeout: Math.max(context.timeoutMs ?? 0, 30_000) });
  } catch (error) {
    if (error instanceof Error && error.name === 'TimeoutError') {
      throw new BrowserError(`${describePlace(url)} did not load in time`, { class: 'transient', timedOut: true });
    }
    await context.browser.settle();
    if (downloads.length > before || /Download is starting|interrupted by another/.test(summarizeError(error))) return;
    throw new BrowserError(context.browser.traffic.lastProblem ?? summarizeError(error));
  }
}

async function fill(element: Locator, value: string, context: ActionContext): Promise<void> {
  const { request, privacy } = context;
  // A handle stays with its document, so the value cannot land on a page that loads after the check.
  const handle = await element.elementHandle();
  if (request.redact(value) !== value) {
    const isSecret = value === (await request.secret());
    const unfit = isSecret && whyNoToken(request.account?.secret ?? '', value);
    if (unfit) throw new BrowserError(unfit);
    let frame = await handle.ownerFrame();
    // A frame with no address of its own belongs to the page around it, unless it is sandboxed away from it.
    while (frame?.url().startsWith('about:') && (await frame.evaluate('origin')) !== 'null')
      frame = frame.parentFrame();
    if (!secretMayGo(frame?.url() ?? '', request.account?.hosts ?? [])) {
      throw new BrowserError(
        `the secret may not be typed at ${describePlace(frame?.url() ?? '')}, outside the account's hosts`,
      );
    }
  }
  if (await handle.evaluate((field: PageElement) => field.type === 'password')) privacy.addPassword(value);
  await context.begin();
  await handle.fill(value, { timeout: actingMs(context) });
}

async function click(element: Locator, commits: boolean, context: ActionContext): Promise<void> {
  const timeout = actingMs(context);
  // A button that is covered or disabled fails here, while it is still certain that nothing was sent.
  if (commits) await element.click({ trial: true, timeout });
  await context.begin();
  await element.click({ timeout, noWaitAfter: true });
}

async function download(element: Locator, action: Action, context: ActionContext): Promise<void> {
  const { browser, request, timeoutMs = 5000 } = context;
  const path = resolveFile(await request.folder(), action.download?.as ?? '');
  const before = browser.downloads.length;
  await click(element, action.commit === true, context);
  browser.traffic.acted();
  await browser.settle(timeoutMs);
  for (const until = Date.now() + timeoutMs; !browser.downloads[before] && Date.now() < until; ) await sleep(25);
  const started = browser.downloads[before];
  if (!started)
    throw new BrowserError(
      `no download started${browser.traffic.lastProblem ? `, after ${browser.traffic.lastProblem}` : ''}`,
    );
  await saveDownload(browser.context, started, path);
}

async function change(action: Action, element: Locator, context: ActionContext): Promise<void> {
  if (action.click) return click(element, action.commit === true, context);
  if (action.fill) return fill(element, action.fill.value, context);
  if (action.download) return download(element, action, context);
  const timeout = actingMs(context);
  const bytes = action.upload && (await readUpload(context.request, action.upload.file));
  await context.begin();
  if (action.upload && bytes) await upload(element, action.upload.file, bytes, timeout);
  if (action.select) await element.selectOption(action.select.value, { timeout });
}

/** Gives what a read found, and undefined for any other action. */
export async function perform(
  action: Action,
  element: Locator | undefined,
  context: ActionContext,
): Promise<Read | undefined> {
  const { browser, request, timeoutMs } = context;
  const reading = {
    browser,
    timeoutMs,
    isOnePage: readAsked(request).isOnePage,
    isEnough: isEnoughFor.bind(null, request),
  };
  if (action.readList) return readList(action.readList, reading);
  if (element && action.readText) return readText(element, reading);
  if (element && action.readTable) return readTable(element, action.readTable, reading);
  if (action.expect) return undefined;
  if (element) await change(action, element, context);
  else if (action.goto !== undefined) await goTo(action.goto, context);
  else if (action.press !== undefined) {
    await context.begin();
    await browser.tabs.current.keyboard.press(action.press);
  }
  browser.traffic.acted();
  await browser.settle(timeoutMs);
  return undefined;
}
