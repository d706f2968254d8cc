// An attempt on an account with `signIn`. Its browser starts with the session and without the password, and what a
// read found counts only if the session still held afterwards.
import { hostAllowed } from '../../../base/hosts.js';
import type { FailedOutcome, Outcome } from '../../../engine/transport.js';
import { isWrite } from '../../../replies/reply.js';
import { notReached } from '../../../replies/slow-down.js';
import { unlessAborted } from '../../../system/waiting.js';
import { findInterruption } from '../../failures.js';
import { BrowserError, summarizeError } from '../error.js';
import type { BrowserSession } from '../session.js';
import { findForm } from './form.js';
import { type Admission, getSession } from './sessions.js';
import { openBeside, type SignInRequest } from './sign-in.js';
import { holdsToken, listTokens, restoreState } from './site-state.js';
import { looksSignedIn } from './witness.js';

type Work = (session: BrowserSession) => Promise<Outcome>;

interface Step {
  /** Opens a browser for `work`, and closes it. */
  withBrowser(work: Work): Promise<Outcome>;
  doStep: Work;
}

function classifyError(error: unknown, request: SignInRequest): FailedOutcome {
  const prefix = `the sign-in of account ${request.route.account}: `;
  const known = error instanceof BrowserError ? error : new BrowserError(summarizeError(error));
  const failed = notReached(known.class, prefix + request.redact(known.message), { body: null, ...known.detail.reply });
  return known.class === 'authentication' ? failed : (findInterruption(request, prefix) ?? failed);
}

/** Gives the function that hides the session's cookies as they are now, since a site may change them at any request. */
async function admit(session: BrowserSession, { state }: Admission, request: SignInRequest) {
  const { context } = session.browser;
  const hide = (token: string): void => {
    request.hide(token);
    session.privacy.addToken(token);
  };
  const names = new Set(state.cookies.filter(holdsToken).map(({ name }) => name));
  const hideCookies = async (): Promise<void> => {
    const cookies = await context.cookies().catch(() => []);
    for (const cookie of cookies) if (names.has(cookie.name) && holdsToken(cookie)) hide(cookie.value);
  };
  listTokens(state).forEach(hide);
  session.values.secret = undefined;
  await restoreState(context, state);
  context.on('requestfinished', (finished) => {
    if (['document', 'xhr', 'fetch'].includes(finished.resourceType())) void hideCookies();
  });
  return hideCookies;
}

async function stillHolds(session: BrowserSession, witness: string, admission: Admission, request: SignInRequest) {
  const { hosts } = request.account;
  if (hostAllowed(witness, request.route.browser?.hosts ?? hosts))
    return looksSignedIn(session.browser, witness, hosts);
  // The step's browser may not go there.
  const other = await openBeside(request, []);
  try {
    await restoreState(other.browser.context, admission.state);
    return await looksSignedIn(other.browser, witness, hosts);
  } finally {
    await other.close();
  }
}

/** With no witness, the session is the attempt's own and is taken to hold, unless the step ended at a password form. */
async function judgeWithoutWitness(
  session: BrowserSession,
  outcome: Outcome,
  request: SignInRequest,
): Promise<Outcome> {
  const form = await findForm(session.browser.tabs.current, request.account.hosts).catch(() => undefined);
  if (form?.password) throw new BrowserError('the site asks for the password again', { class: 'authentication' });
  return outcome.ok ? { ...outcome, whole: false } : outcome;
}

/** What the witness asked for in vain is no problem of the step's pages. */
async function leaveWitness({ browser }: BrowserSession): Promise<void> {
  const { tabs, notes, traffic, rules } = browser;
  await tabs.current.goto('about:blank');
  for (const problems of [notes, rules.blockedOnSite, rules.missingHosts]) problems.clear();
  traffic.lastProblem = undefined;
}

/** `hadLapsed` says that the step did not begin, because the kept session was over. */
async function attemptWith(admission: Admission, request: SignInRequest, { withBrowser, doStep }: Step) {
  const { witness, isNew } = admission;
  let hadLapsed = false;
  const work: Work = async (session) => {
    const holds = (page: string) => unlessAborted(request.signal, stillHolds(session, page, admission, request));
    const ended = new BrowserError('the session ended before the step did', { class: 'transient' });
    let outcome: Outcome | undefined;
    try {
      const hideCookies = await unlessAborted(request.signal, admit(session, admission, request));
      // Looking only afterwards would not do: a visit to the witness may itself revive a session, by "remember me".
      if (witness && !isNew) {
        hadLapsed = !(await holds(witness));
        if (hadLapsed) throw ended;
        await leaveWitness(session);
      }
      outcome = await doStep(session);
      await hideCookies();
      if (session.committed || (!outcome.ok && outcome.failure.class === 'transient')) return outcome;
      if (!witness) return await judgeWithoutWitness(session, outcome, request);
      if (!isWrite(request) && !(await holds(witness))) throw ended;
      return outcome;
    } catch (error) {
      // The failure below says that nothing was applied. The engine takes a write that throws for unknown.
      if (session.committed) throw error;
      return { ...classifyError(error, request), sent: outcome !== undefined };
    }
  };
  return { outcome: await withBrowser(work), hadLapsed };
}

/** `lapsed` is the id of the session that the first try found to be over. */
export async function attemptSignedIn(request: SignInRequest, step: Step, lapsed?: string): Promise<Outcome> {
  const admission = await getSession(request, lapsed).catch((error) => classifyError(error, request));
  if ('ok' in admission) return admission;
  const { outcome, hadLapsed } = await attemptWith(admission, request, step);
  return hadLapsed && lapsed === undefined ? attemptSignedIn(request, step, admission.id) : outcome;
}
