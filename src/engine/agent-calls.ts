// An agent calls again when a call seems to have timed out. Such a call is given the job of the first.
// Whether a write repeats another is for the session's rules to say (core/once/before-sending.ts).

import { hashOf } from '../base/json.js';
import type { Created, Session } from '../core/ledger/events.js';
import { identifyInputs } from '../core/ledger/input-files.js';
import { mayHaveWritten } from '../core/ledger/results.js';
import { hasEnded, isComplete, type JobState } from '../core/ledger/state.js';
import { hashDefinition } from '../core/ledger/stored-job.js';
import type { Entries, EntryId } from '../core/once/entries.js';
import { limitSession } from '../core/once/program-sessions.js';
import { accountKey, hasUnknownWrite, identifySession, isForgotten, readSession } from '../core/once/sessions.js';
import { listAccounts } from '../core/routing/accounts.js';
import type { Catalog, Policy } from '../language/catalog.js';
import { readsOf } from '../language/expression/evaluate.js';
import type { Step } from '../language/job.js';
import { phraseKey } from '../language/phrase.js';
import { expressionsIn } from '../language/template.js';
import { EntryTransaction } from './entries.js';
import { Ledger } from './ledger.js';
import type { Ports } from './ports.js';
import type { Submission } from './service.js';

/** The session as a new job stores it. */
export async function openSession(
  ports: Ports,
  named: NonNullable<Submission['session']>,
  policy: Policy,
): Promise<Session> {
  const session = identifySession(named);
  // An agent's session with no key is itself the one of all that its caller does.
  if (named.program || named.key !== undefined)
    Object.assign(session, limitSession(named.program, policy, named.caller));
  const { awaiting } = session;
  if (!awaiting) return session;
  const { open } = await readSession(new EntryTransaction(ports), session, ports.clock.now());
  const undeliveredWrites = open
    .filter(({ job }) => !awaiting.includes(job))
    .map(({ job, do: phrase, phrases }) => ({ job, do: phrase, phrases }));
  return undeliveredWrites.length > 0 ? { ...session, undeliveredWrites } : session;
}

/** Calls are equal if they ask for the same job in one session, or each for one write that is the same. */
export async function lastCallId(created: Created, catalog: Catalog): Promise<EntryId<string>> {
  const { session, job, params, variables } = created;
  const [step, ...others] = job.steps;
  let asked: unknown = hashDefinition(created);
  if (step?.effect === 'write' && step.do !== undefined && others.length === 0) {
    const account = step.account ?? listAccounts(await catalog.candidates(step.do, step.only))[0];
    asked = [phraseKey(step.do), account, step.input, step.if, step.each, step.key, step.checks];
    // A program relies on the shape that it asks for. Its write has a key, so a second job does not repeat it.
    if (session?.program && step.key !== undefined) asked = [asked, step.output];
  }
  return {
    group: `last-call#${hashOf([session?.id, asked, params, variables, ...identifyInputs(created)])}`,
    name: 'job',
  };
}

/** What it writes depends on what it has read, so a second run may have other writes to make. */
function readsResults(step: Step): boolean {
  const conditions = [step.if, step.each].flatMap((part) =>
    typeof part === 'string' ? part : expressionsIn(part ?? null),
  );
  const sources = [...conditions, ...expressionsIn([step.input, step.key ?? null])];
  return sources.some((source) => ['steps', 'status', 'files'].some((name) => readsOf(source).variables.has(name)));
}

/** Whether a new run could only ask for the same writes, which nothing has undone since. */
async function canReuseResult(state: JobState, entries: Entries, now: number): Promise<boolean> {
  const { id, session, job } = state.created;
  const writes = state.steps.filter(mayHaveWritten);
  const isFixed = job.goal === undefined && !job.steps.some((step) => step.effect === 'write' && readsResults(step));
  if (!session || !isFixed || writes.length === 0 || !isComplete(state)) return false;
  if (isForgotten(session, state.updatedAt, now)) return false;
  const known = await readSession(entries, session, now);
  const isLast = (account: string | null = null): boolean =>
    known.lastWrites[accountKey(account)]?.job === id && !hasUnknownWrite(known, account);
  // Rule: an equal call is a new job if another write came in between.
  const mayBeUndone = writes.some(({ contract }) => !isLast(contract?.account));
  return !mayBeUndone;
}

/** The job of an equal call, if it is still under way or its writes still stand. */
export async function findRepeatedCall(
  ports: Ports,
  entries: Entries,
  call: EntryId<string>,
): Promise<Ledger | undefined> {
  const id = await entries.get(call);
  const ledger = id === undefined ? undefined : await Ledger.openUnlessPruned(ports, id);
  if (!ledger) return undefined;
  return !hasEnded(ledger.state) || (await canReuseResult(ledger.state, entries, ports.clock.now()))
    ? ledger
    : undefined;
}
