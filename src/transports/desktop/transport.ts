// One attempt of a desktop route: a new desktop, driven by the route's recipe or by a sub-agent.

import { BywayError, messageOf } from '../../base/errors.js';
import { clip } from '../../base/json.js';
import { LIMITS } from '../../base/limits.js';
import type { Report } from '../../core/ledger/report.js';
import type { AttemptRequest, FailedOutcome, Outcome, Transport } from '../../engine/transport.js';
import { PlaceholderError } from '../../language/placeholders.js';
import { valuesFor } from '../../language/route.js';
import { decodeBody } from '../../replies/body.js';
import { judgeReply } from '../../replies/judge-reply.js';
import { notSent } from '../../replies/outcomes.js';
import { isWrite, type Reply } from '../../replies/reply.js';
import { findInterruption } from '../failures.js';
import { type Action, fillAction } from './action.js';
import { DesktopSession } from './session.js';
import type { ShellResult } from './shell.js';

/** Byway cannot see what a desktop sends, so only a person's recipe may send, and only as a write. */
const hasNetwork = (request: AttemptRequest): boolean =>
  isWrite(request) && !request.subAgent && request.route.desktop?.network === true;

/** A program that is not told to run headless may need a display, whether or not a recipe looks at it. */
function needsDisplay({ run, wait, writeFile, writeCsv }: Action): boolean {
  return run ? !run.some((word) => word === '--headless' || word === '--convert-to') : !wait && !writeFile && !writeCsv;
}

function toReply({ stdout, stderr, exitCode }: ShellResult): Reply {
  const tooLong = { body: null, unreadable: 'it is larger than the limit of 64 MB' };
  return { ...(stdout.length > LIMITS.responseBytes ? tooLong : decodeBody(stdout)), stderr, exitCode };
}

async function followRecipe(session: DesktopSession, request: AttemptRequest, actions: Action[]): Promise<Outcome> {
  let reply: Reply = { body: null };
  for (const action of actions) {
    const printed = await session.act(action);
    if (printed) reply = toReply(printed);
    if (printed?.exitCode) {
      const message = `${action.run?.[0]} exited with ${printed.exitCode}`;
      return judgeReply(request, reply, { class: 'route_unavailable', message, mayHaveApplied: true });
    }
  }
  await session.finish();
  return judgeReply(request, reply);
}

function classifyError(error: unknown, request: AttemptRequest, session?: DesktopSession): FailedOutcome {
  if (error instanceof BywayError && error.code === 'storage') throw error;
  const last = session?.trace.at(-1);
  const during = last?.error ? `${clip(last.action, 100)}: ` : '';
  const cause = clip(request.redact(messageOf(error)), 700);
  const failed = findInterruption(request, during) ?? notSent('route_unavailable', during + cause);
  return { ...failed, sent: last !== undefined, mayHaveApplied: true };
}

/** Without a network nothing can have changed outside. With one, anything can have, from the first action on. */
function applyWriteRules(failed: FailedOutcome, request: AttemptRequest, acted: boolean): FailedOutcome {
  const { failure } = failed;
  if (!acted || !hasNetwork(request)) return { ...failed, mayHaveApplied: false };
  // A `failures` rule of the recipe's author says that nothing was applied.
  if (!failed.mayHaveApplied) return failed;
  const unknown = failure.class === 'wrong_output' ? failure.class : 'ambiguous_completion';
  return { ...failed, failure: { ...failure, class: unknown }, sent: true, mayHaveApplied: true };
}

/**
 * A success has a report too: if its files then fail their checks, the open windows often say why. The engine fits
 * it into 2 KB.
 */
async function buildReport(outcome: Outcome, request: AttemptRequest, session: DesktopSession): Promise<Report> {
  const windows = await session.windows().catch(() => []);
  const dialog = session.findBlockingDialog(windows);
  const told = outcome.report ?? {
    status: outcome.ok ? 'done' : 'failed',
    stopped: outcome.ok ? 'the recipe ran to its end' : outcome.failure.message,
    tried: session.trace.slice(-6).map(({ action }) => action),
    seen: {},
  };
  return {
    ...(dialog && { inTheWay: `the dialog "${dialog}"` }),
    ...told,
    mayHaveApplied: outcome.ok ? hasNetwork(request) : outcome.mayHaveApplied,
    seen: { ...told.seen, windows: windows.slice(-5).map(({ title }) => title) },
  };
}

/** Opens a desktop, lets `drive` work in it, and closes it. */
export async function inNewDesktop(
  request: AttemptRequest,
  display: boolean,
  drive: (session: DesktopSession) => Promise<Outcome>,
): Promise<Outcome> {
  let session: DesktopSession;
  try {
    session = await DesktopSession.open({
      ...request,
      display,
      network: hasNetwork(request),
      memoryMb: request.route.desktop?.memoryMb,
      catalogDir: request.catalog.dir,
    });
  } catch (error) {
    return applyWriteRules(classifyError(error, request), request, false);
  }
  try {
    const driven = await drive(session).catch((error) => classifyError(error, request, session));
    const outcome = driven.ok ? driven : applyWriteRules(driven, request, session.trace.length > 0);
    return { ...outcome, trace: session.trace, report: await buildReport(outcome, request, session) };
  } finally {
    await session.close();
  }
}

export const desktopRecipeTransport: Transport = async (request) => {
  let actions: Action[];
  try {
    // All are filled first, so that a bad input is found before anything starts.
    const values = valuesFor(request.route, request.input, { key: request.key });
    actions = (request.route.desktop?.recipe ?? []).map((action) => fillAction(action, values));
  } catch (error) {
    if (error instanceof PlaceholderError) return notSent('invalid_input', error.message);
    throw error;
  }
  return inNewDesktop(request, actions.some(needsDisplay), (session) => followRecipe(session, request, actions));
};
