// The ceilings that a session brings with it: those of a program's own code, and on a server the policy's, which hold for
// all the sessions of its caller together.
import type { Policy } from '../../language/catalog.js';
import { DEFAULT_BUDGET } from '../../language/job.js';
import { refuseBudgetPast } from '../admission.js';
import type { SessionTerms } from '../guard/protocol.js';
import type { Session } from '../ledger/events.js';
import { isAllowed } from '../steps/allowance.js';
import type { EntryReader } from './entries.js';
import { findCappingSession, identifySession, readSession, writesIn } from './sessions.js';

/** `caller` is who a server found the caller to be. The owner of an embedded store is bound by no policy. */
export function limitSession(
  terms: SessionTerms | undefined,
  policy: Policy,
  caller: string | undefined,
): Pick<Session, 'program' | 'caller'> {
  const cap = policy.budget.usd ?? DEFAULT_BUDGET.usd;
  const program = terms && { usd: terms.budget?.usd ?? cap, writes: terms.allow && (terms.allow.writes ?? {}) };
  if (caller === undefined) return { program };
  refuseBudgetPast(terms?.budget ?? {}, policy, true);
  return { program, caller: { id: identifySession({ caller }).id, usd: cap, writes: policy.allow.writes } };
}

/** Whether one more such write is past a program's `allow`, or past the policy's number for all of the caller's. */
export async function isPastAllowance(
  entries: EntryReader,
  session: Session,
  phrase: string,
  now: number,
): Promise<boolean> {
  const countIn = async (one: Session) => writesIn(await readSession(entries, one, now), phrase);
  const { writes } = session.program ?? {};
  if (writes && !isAllowed(writes, phrase, await countIn(session))) return true;
  // Rule: all the sessions of a caller share the policy's allowance of writes.
  const capping = findCappingSession(session, phrase);
  return capping !== undefined && !isAllowed(session.caller?.writes ?? {}, phrase, await countIn(capping));
}
