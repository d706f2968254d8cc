// One sign-in, in a browser of its own. Only that one is given the password and reaches the single sign-on, it has no
// trace and no model, and nothing that it sends is a write of the step.
import { whyNoToken } from '../../../base/credentials.js';
import { canonical } from '../../../base/json.js';
import type { AttemptRequest } from '../../../engine/transport.js';
import type { Account } from '../../../language/catalog.js';
import { fillUrl } from '../../../language/placeholders.js';
import type { Route } from '../../../language/route.js';
import type { SignIn } from '../../../language/sign-in.js';
import { unlessAborted } from '../../../system/waiting.js';
import { BrowserError, describePlace, summarizeError } from '../error.js';
import { BrowserSession } from '../session.js';
import { type Credentials, Dialogue } from './dialogue.js';
import { parseTotp, takeCode } from './totp.js';
import { asksToSignIn, findWitness, type Survey, visit } from './witness.js';

export type SignInRequest = AttemptRequest & { account: Account & { signIn: SignIn } };

/** It may have to wait 30 s for a code that is not spent. */
export const SIGN_IN_MS = 120_000;
const COMPLAINT = /incorrect|invalid|wrong|locked|failed|denied|disabled|suspended|expired|too many|try again/i;

export async function readCredentials(request: SignInRequest) {
  const { account, secrets, catalog } = request;
  const { secret: reference = '', auth, signIn } = account;
  const password = await request.secret();
  if (password === undefined) throw new BrowserError(`its secret (${reference}) is missing`);
  const unfit = whyNoToken(reference, password);
  if (unfit) throw new BrowserError(unfit);
  const totp = signIn.totp ? await parseTotp(signIn.totp, await secrets.resolve(signIn.totp, catalog.dir)) : undefined;
  if (totp) request.hide(totp.secret.base32);
  const user = signIn.user ?? (typeof auth === 'object' && 'basic' in auth ? auth.basic : undefined);
  return { user, password, totp };
}

/** The step's own hosts are open too, since they may serve the site's scripts. */
export function openBeside(request: SignInRequest, singleSignOn: string[]): Promise<BrowserSession> {
  const { route, account, contract } = request;
  const hosts = [...account.hosts, ...singleSignOn];
  const browser = route.browser && { ...route.browser, hosts: [...hosts, ...(route.browser.hosts ?? [])] };
  return BrowserSession.open({
    ...request,
    route: { ...route, browser } as Route,
    account: { ...account, hosts },
    contract: { ...contract, effect: 'read' },
  });
}

async function enter(session: BrowserSession, dialogue: Dialogue, request: SignInRequest): Promise<Survey> {
  const { browser } = session;
  const { hosts, signIn } = request.account;
  browser.rules.isPartOfSignIn = (outgoing, reads) => dialogue.gate.admit(outgoing, reads);
  await visit(browser, signIn.url);
  const knownOut = (await asksToSignIn(browser.tabs.current, hosts)) ? signIn.url : undefined;
  const cookiesBefore = canonical(await browser.context.cookies());
  await dialogue.follow(signIn.recipe ?? []);
  await dialogue.finish();
  browser.rules.isPartOfSignIn = undefined;

  const landing = browser.tabs.current.url();
  const complains = COMPLAINT.test(await session.text());
  const gotCookie = canonical(await browser.context.cookies()) !== cookiesBefore;
  const start = fillUrl(request.route.browser?.url ?? '', session.values);
  const survey = await findWitness(browser, [signIn.url, landing, start], knownOut, hosts);
  if (survey.witness) return survey;
  // The sign-in page of some sites shows its form to everyone.
  const isShutOut = survey.isShutOut && ![signIn.url, landing].includes(start);
  // A refusal may set a cookie too.
  const isUnmoved = !gotCookie || survey.looksOut || describePlace(landing) === describePlace(signIn.url);
  if (isShutOut || (complains && isUnmoved)) throw new BrowserError(`${describePlace(landing)} did not let it in`);
  return survey;
}

/** Whatever goes wrong once the password is sent counts as a refusal, unless the site was down. */
function classify(error: unknown, { exchange }: Dialogue, session: BrowserSession, signal: AbortSignal): BrowserError {
  if (signal.aborted) return new BrowserError('it did not end in time', { class: 'transient', timedOut: true });
  if (exchange.failure?.class === 'transient') return exchange.failure;
  const cause = error instanceof BrowserError ? error : new BrowserError(summarizeError(error));
  if (cause.class === 'transient') return cause;
  const blocked = [cause.message, ...session.takeNotes()].find((note) => /was blocked.*outside/.test(note));
  const parts = new Set([
    cause.message,
    ...(blocked ? [blocked, 'if it needs that host, name it in `signIn.hosts`'] : []),
  ]);
  return new BrowserError([...parts].join('; '), { class: exchange.hasTried ? 'authentication' : 'route_unavailable' });
}

/** Rejects with a `BrowserError`. Its class is `authentication` only if the site was sent the password. */
export async function signIn(
  attempt: SignInRequest,
  { user, password, totp }: Awaited<ReturnType<typeof readCredentials>>,
  recordTry: Credentials['recordTry'],
): Promise<Survey> {
  const signal = AbortSignal.any([attempt.signal, AbortSignal.timeout(SIGN_IN_MS)]);
  const request = { ...attempt, signal };
  const { hosts: site, signIn } = request.account;
  const takeHiddenCode = async (key: NonNullable<typeof totp>): Promise<string> => {
    const code = await takeCode(key, request.signIns, signal);
    request.hide(code);
    return code;
  };
  const credentials: Credentials = { user, password, recordTry, takeCode: totp && (() => takeHiddenCode(totp)) };
  const session = await openBeside(request, signIn.hosts);
  const dialogue = new Dialogue(session, credentials, { site, singleSignOn: signIn.hosts });
  try {
    return await unlessAborted(signal, enter(session, dialogue, request));
  } catch (error) {
    throw classify(error, dialogue, session, signal);
  } finally {
    await session.close();
  }
}
