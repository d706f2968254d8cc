// Tells whether a session holds. A site may show a stranger an empty list and no error, so a step's own pages cannot
// say. A witness can: a page that looks signed in with the session, and signed out without it.
import type { Page, Request } from 'playwright-core';
import { hostAllowed } from '../../../base/hosts.js';
import { BrowserError, describePlace } from '../error.js';
import type { GuardedBrowser } from '../guarded-browser.js';
import { findForm, locateSignIn, locateSingleSignOn } from './form.js';
import { captureState, clearState, type SiteState } from './site-state.js';

const LOAD_MS = 30_000;

/** Opens a page, and leaves no trace of it. */
export async function visit(browser: GuardedBrowser, url: string): Promise<void> {
  const page = browser.tabs.current;
  // From the same address, a browser would only scroll to the fragment.
  if (url.includes('#')) await page.goto('about:blank');
  const hasLoaded = await page.goto(url, { waitUntil: 'commit', timeout: LOAD_MS }).then(
    () => true,
    () => false,
  );
  browser.traffic.acted();
  // This throws with the cause, if it saw one.
  await browser.settle();
  if (!hasLoaded) throw new BrowserError(`${describePlace(url)} did not load`, { class: 'transient' });
}

/** `hosts` are the site's own, without those of its single sign-on. */
export async function asksToSignIn(page: Page, hosts: readonly string[]): Promise<boolean> {
  if (!hostAllowed(page.url(), hosts)) return true;
  const form = await findForm(page, hosts);
  if (form?.password ?? form?.code) return true;
  if (form && /(sign|log)[-_]?(in|on)|auth|session/i.test(page.url())) return true;
  return (await locateSignIn(page).or(locateSingleSignOn(page)).count()) > 0;
}

/** Throws if the site is down, since that says nothing of the session. */
export async function looksSignedIn(browser: GuardedBrowser, url: string, hosts: readonly string[]): Promise<boolean> {
  const page = browser.tabs.current;
  let hasLeftSite = false;
  const watch = (request: Request): void => {
    const isOfPage = request.isNavigationRequest() && request.frame() === page.mainFrame();
    if (isOfPage && !hostAllowed(request.url(), hosts)) hasLeftSite = true;
  };
  page.on('request', watch);
  try {
    await visit(browser, url);
    return !hasLeftSite && !(await asksToSignIn(page, hosts));
  } catch (error) {
    if (hasLeftSite || (error instanceof BrowserError && error.class !== 'transient')) return false;
    throw error;
  } finally {
    page.off('request', watch);
  }
}

export interface Survey {
  state: SiteState;
  witness?: string;
  /** No page looked signed in. */
  looksOut?: boolean;
  /** Besides, the last one asked for a password. */
  isShutOut?: boolean;
}

/** Looks for a witness among `pages`, in a browser that has just signed in. `knownOut` was seen signed out before. */
export async function findWitness(
  browser: GuardedBrowser,
  pages: string[],
  knownOut: string | undefined,
  hosts: readonly string[],
): Promise<Survey> {
  const page = browser.tabs.current;
  let state = await captureState(page, hosts);
  const candidates: string[] = [];
  for (const url of new Set(pages.filter((one) => hostAllowed(one, hosts)))) {
    if (!(await looksSignedIn(browser, url, hosts))) continue;
    // A site may change a session's cookie at each visit.
    state = await captureState(page, hosts);
    if (url === knownOut) return { state, witness: url };
    candidates.push(url);
  }
  if (candidates.length === 0)
    return { state, looksOut: true, isShutOut: (await findForm(page, hosts))?.password !== undefined };
  await clearState(page);
  for (const url of candidates) if (!(await looksSignedIn(browser, url, hosts))) return { state, witness: url };
  return { state };
}
