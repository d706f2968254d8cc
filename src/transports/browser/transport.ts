// One attempt of a browser route: a new browser, driven by the route's recipe or by a sub-agent.

import type { Json } from '../../base/json.js';
import type { Report } from '../../core/ledger/report.js';
import { usesSignIn } from '../../core/routing/route-secret.js';
import type { AttemptRequest, FailedOutcome, Outcome, Transport } from '../../engine/transport.js';
import { PlaceholderError } from '../../language/placeholders.js';
import { judgeReply } from '../../replies/judge-reply.js';
import { notSent } from '../../replies/outcomes.js';
import { isWrite } from '../../replies/reply.js';
import { within } from '../../system/waiting.js';
import { findInterruption } from '../failures.js';
import { fillAction, findVerb } from './action.js';
import { BrowserError, summarizeError } from './error.js';
import { addNetworkEvidence } from './network-evidence.js';
import type { BrowserAction, BrowserVerb } from './schema.js';
import { BrowserSession } from './session.js';
import type { SignInRequest } from './sign-in/sign-in.js';
import { requireWhole } from './whole-list.js';

/** After the last commit, one of these may be a further part of the write, which lacks its mark and is blocked. */
const CHANGING_VERBS: BrowserVerb[] = [
  'click',
  'doubleClick',
  'rightClick',
  'drag',
  'fill',
  'select',
  'press',
  'upload',
];

async function followRecipe(session: BrowserSession, request: AttemptRequest, recipe: BrowserAction[]) {
  // All are filled first, so that a bad input is found before anything is sent.
  const actions = recipe.map((action) => fillAction(action, session.values));
  await session.start();
  let body: Json = null;
  for (const [index, action] of actions.entries()) {
    // A route that is `reviewed: read` has a commit, which a read performs under a read's rules.
    const commit = action.commit && isWrite(request);
    const rest = actions.slice(index + 1);
    const expects = rest.flatMap(({ expect }) => expect ?? []);
    session.browser.rules.commits.mayGoOn = rest.some((later) => CHANGING_VERBS.includes(findVerb(later)));
    body = (await session.act({ ...action, commit }, expects)) ?? body;
    if (commit) await session.keepScreenshot();
  }
  return requireWhole(await judgeReply(request, { body, ...session.reply }), session.extent, request);
}

async function classifyError(error: unknown, request: AttemptRequest, session?: BrowserSession): Promise<Outcome> {
  const last = session?.trace.at(-1);
  const during = last && (last.error || request.signal.aborted) ? `${last.action}: ` : '';
  const sent = last !== undefined;
  const interruption = findInterruption(request, during);
  if (interruption) return { ...interruption, sent };
  if (error instanceof PlaceholderError) return { ...notSent('invalid_input', error.message), sent };
  const known = error instanceof BrowserError ? error : new BrowserError(request.redact(summarizeError(error)));
  const failure = { class: known.class, message: during + known.message, mayHaveApplied: false };
  const { reply, timedOut } = known.detail;
  if (!session || !sent || timedOut) {
    return { ...notSent(failure.class, failure.message), sent, ...(timedOut && { timedOut }) };
  }
  if (request.route.failures.length === 0) return judgeReply(request, { body: null, ...reply }, failure);
  // The route's own rules may know this page, such as a sign-in form that came back with status 200.
  const body = (await within(5000, session.text())) ?? null;
  return judgeReply(request, { body, ...(reply ?? session.reply) }, failure);
}

/** The session knows whether anything can have been applied, whatever a recipe's rule or a sub-agent says. */
async function applyWriteRules(outcome: Outcome, request: AttemptRequest, session: BrowserSession): Promise<Outcome> {
  if (!outcome.ok) {
    const { response: _page, ...rest } = outcome;
    if (!session.committed) return { ...rest, mayHaveApplied: false };
    const failureClass = outcome.failure.class === 'wrong_output' ? 'wrong_output' : 'ambiguous_completion';
    const failure = { ...outcome.failure, class: failureClass } as const;
    return { ...outcome, failure, sent: true, mayHaveApplied: true, answered: session.commits.wasAnswered };
  }
  const doubt = isWrite(request) ? await session.doubt().catch(summarizeError) : undefined;
  if (doubt === undefined) return outcome;
  const { committed } = session;
  const { report, response, notes } = outcome;
  const failure = { class: committed ? 'ambiguous_completion' : 'route_unavailable', message: doubt } as const;
  const corrected = report && { ...report, status: 'failed' as const, stopped: doubt };
  const answered = session.commits.wasAnswered;
  return { ok: false, failure, sent: true, mayHaveApplied: committed, answered, report: corrected, response, notes };
}

/** The report of a recipe that failed. The engine cuts it down to 2 KB. */
function buildReport({ failure }: FailedOutcome, session: BrowserSession): Report {
  const inTheWay = session.takeNotes().join('; ');
  return {
    status: 'failed',
    stopped: failure.message,
    tried: session.trace.slice(-6).map(({ action }) => action),
    ...(inTheWay && { inTheWay }),
    mayHaveApplied: session.committed,
    seen: { url: session.url },
  };
}

type Drive = (session: BrowserSession) => Promise<Outcome>;

async function driveAndReport(session: BrowserSession, request: AttemptRequest, drive: Drive): Promise<Outcome> {
  const driven = await drive(session).catch((error) => classifyError(error, request, session));
  const outcome = await applyWriteRules(driven, request, session);
  await session.keepScreenshot().catch(() => {});
  const report = outcome.report ?? (outcome.ok ? undefined : buildReport(outcome, session));
  return {
    ...addNetworkEvidence(outcome, request, session),
    trace: session.trace,
    ...(report && { report: { ...report, mayHaveApplied: session.committed } }),
  };
}

async function withBrowser(request: AttemptRequest, use: Drive): Promise<Outcome> {
  let session: BrowserSession;
  try {
    session = await BrowserSession.open(request);
  } catch (error) {
    return classifyError(error, request);
  }
  try {
    return await use(session);
  } finally {
    await session.close();
  }
}

/** Opens a browser on a blank page, signed in if the account has `signIn`, lets `drive` work in it, and closes it. */
export async function inNewBrowser(request: AttemptRequest, drive: Drive): Promise<Outcome> {
  const doStep: Drive = (session) => driveAndReport(session, request, drive);
  if (!usesSignIn(request.route, request.account)) return withBrowser(request, doStep);
  const { attemptSignedIn } = await import('./sign-in/attempt.js');
  return attemptSignedIn(request as SignInRequest, { withBrowser: (use) => withBrowser(request, use), doStep });
}

export const browserRecipeTransport: Transport = (request) =>
  inNewBrowser(request, (session) => followRecipe(session, request, request.route.browser?.recipe ?? []));
