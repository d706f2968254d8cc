// One attempt's browser, with its rules in force before the first page exists.
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { BrowserContext, Download } from 'playwright-core';
import { Redactor } from '../../base/redact.js';
import type { AttemptRequest } from '../../engine/transport.js';
import { unlessAborted, within } from '../../system/waiting.js';
import { type Backend, type BackendOptions, VIEWPORT } from './backend.js';
import { startChromium } from './chromium.js';
import { Connector } from './connector.js';
import { BrowserError } from './error.js';
import { findChromium } from './find-chromium.js';
import { PREPARE_PAGE } from './in-page.js';
import { type Guards, interceptRequests, interceptSockets } from './intercept.js';
import { Rules, toHostEntry } from './rules.js';
import { type BrowserSettings, countCommits } from './schema.js';
import { Tabs } from './tabs.js';
import { Traffic } from './traffic.js';

export interface GuardedBrowser {
  context: BrowserContext;
  /** Those that are named. */
  hosts: readonly string[];
  rules: Rules;
  connector: Connector;
  traffic: Traffic;
  tabs: Tabs;
  /** Dialogs and blocked requests, until the session reports them. */
  notes: Set<string>;
  downloads: Download[];
  /** The answer for the next `prompt()`, which takes it away. */
  prompt: { answer?: string };
  /** Waits for the page's requests and new tabs. Throws if a top-level navigation failed. */
  settle(patienceMs?: number): Promise<void>;
  close(): Promise<void>;
}

/** `url` and `allowPost` with their placeholders filled. */
type Destinations = Pick<BrowserSettings, 'url' | 'hosts' | 'allowPost' | 'fetchPublic'> & {
  secret: string | undefined;
};

const PATIENCE_MS = 15_000;
const MOST_NOTES = 8;

async function startBackend({ catalog }: AttemptRequest, options: BackendOptions): Promise<Backend> {
  const settings = catalog.settings.browser;
  if (settings?.backend === 'agentcore') return (await import('./agentcore.js')).startAgentCore(settings, options);
  const found = findChromium(settings, catalog.dir);
  if ('problem' in found) throw new BrowserError(`${found.problem}; install it with: ${found.install}`);
  return startChromium(found.path, options);
}

async function settle(
  { traffic, tabs }: Pick<GuardedBrowser, 'traffic' | 'tabs'>,
  patienceMs: number,
  signal: AbortSignal,
) {
  const began = Date.now();
  for (let round = 0; round < 5; round += 1) {
    await traffic.settle(began, patienceMs, signal);
    traffic.checkNavigations();
    while (tabs.opening) await sleep(10, undefined, { signal });
    const quietAt = Date.now();
    // A busy page may not yet have run the script that makes its next request.
    await within(patienceMs, tabs.current.waitForLoadState('domcontentloaded', { timeout: patienceMs }));
    await within(patienceMs, tabs.current.evaluate('new Promise((done) => setTimeout(done))'));
    if (!traffic.wasActiveSince(quietAt)) break;
  }
  traffic.checkNavigations();
}

async function prepare(backend: Backend, limits: Omit<Guards, 'traffic' | 'tabs'>) {
  const { rules } = limits;
  const { browser, proxy } = backend;
  const [cdp, context] = await Promise.all([
    browser.newBrowserCDPSession(),
    browser.newContext({ viewport: VIEWPORT, proxy, acceptDownloads: true, reducedMotion: 'reduce' }),
  ]);
  context.setDefaultTimeout(10_000);
  const traffic = new Traffic(context, cdp, (url) => rules.isTracker(url));
  const tabs = new Tabs(context, cdp);
  const notes = new Set<string>();
  const downloads: Download[] = [];
  const note = (text: string): void => void (notes.size < MOST_NOTES && notes.add(text));
  traffic.onProblem = (message, failedUrl) => {
    note(message);
    if (failedUrl && rules.isNamed(failedUrl) && rules.commits.made > 0) rules.commits.doubts.push(message);
  };
  traffic.onAbandoned = (request) => rules.noteAbandoned(request);
  traffic.onPage = () => rules.blockedWrites.notePageArrived();
  context.on('page', (page) => page.on('download', (download) => downloads.push(download)));
  const prompt: GuardedBrowser['prompt'] = {};
  context.on('dialog', (dialog) => {
    const answer = dialog.type() === 'prompt' ? prompt.answer : undefined;
    if (answer !== undefined) prompt.answer = undefined;
    const accepts =
      answer !== undefined || dialog.type() === 'beforeunload' || (dialog.type() === 'confirm' && rules.commits.isOpen);
    note(`the ${dialog.type()} dialog ${JSON.stringify(dialog.message())} was ${accepts ? 'accepted' : 'dismissed'}`);
    (accepts ? dialog.accept(answer) : dialog.dismiss()).catch(() => {});
  });
  const guards = { ...limits, traffic, tabs };
  await Promise.all([
    interceptRequests(cdp, guards),
    interceptSockets(context, guards),
    context.addInitScript(PREPARE_PAGE),
    cdp.send('Target.setDiscoverTargets', { discover: true }),
  ]);
  await tabs.open();
  return { context, traffic, tabs, notes, downloads, prompt };
}

/** The core says whether the job allows it. AgentCore's browser connects by itself, where no address can be checked. */
function fetchesPublic({ mayFetchPublic, catalog }: AttemptRequest, { hosts, fetchPublic }: Destinations): boolean {
  return mayFetchPublic === true && (fetchPublic ?? !hosts) && catalog.settings.browser?.backend !== 'agentcore';
}

export async function openGuardedBrowser(request: AttemptRequest, destinations: Destinations): Promise<GuardedBrowser> {
  const { deadline } = request;
  const closing = new AbortController();
  const signal = AbortSignal.any([request.signal, closing.signal]);
  // A page opens many connections at once, and each listens for the attempt's end.
  setMaxListeners(0, signal);
  const secretHosts = request.account?.hosts ?? [];
  const hosts = destinations.hosts ?? [toHostEntry(destinations.url), ...secretHosts];
  const password = new Redactor();
  if (destinations.secret) password.add(destinations.secret);
  const rules = new Rules({
    hosts,
    secretHosts,
    fetchesPublic: fetchesPublic(request, destinations),
    commits: countCommits(request.route.browser, request.subAgent !== undefined),
    allowPost: destinations.allowPost.map((entry) =>
      entry.startsWith('/') ? new URL(destinations.url).origin + entry : entry,
    ),
    deadline,
    signal,
    hasSecret: destinations.secret !== undefined,
    holdsSecret: (text) => request.redact(text) !== text,
    holdsPassword: (text) => password.text(text) !== text,
  });
  const connector = new Connector(hosts, signal);
  const recordWrite = async (what: string): Promise<void> =>
    request.recordWrite?.(`${what}, by ${rules.commits.action}`, rules.commits.hasParts);
  const backend = await startBackend(request, { hosts, connector, deadline, signal: request.signal });
  let closed: Promise<void> | undefined;
  const close = (): Promise<void> => {
    closing.abort();
    closed ??= backend.close();
    return closed;
  };
  try {
    const parts = await unlessAborted(signal, prepare(backend, { rules, connector, deadline, signal, recordWrite }));
    return {
      ...parts,
      hosts,
      rules,
      connector,
      close,
      settle: (ms = 0) => settle(parts, Math.max(ms, PATIENCE_MS), signal),
    };
  } catch (error) {
    await close();
    throw error;
  }
}
