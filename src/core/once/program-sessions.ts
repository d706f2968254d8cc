// The session of a program's own code. It has its own ceilings, and on a server the policy's too, which hold for all the
// sessions of its caller together.
import type { Policy } from '../../language/catalog.js';
import { DEFAULT_BUDGET } from '../../language/job.js';
import { refuseBudgetPast } from '../admission.js';
import type { SessionTerms } from '../guard/protocol.js';
import type { Session } from '../ledger/events.js';
import { isAllowed } from '../steps/allowance.js';
import type { EntryReader } from './entries.js';
import { findCappingSession, identifySession, readSession, writesIn } from './sessions.js';

/** `caller` is who a server found the caller to be. The owner of an embedded store is bound by no policy. */
export function limitProgram(terms: SessionTerms, policy: Policy, caller: string | undefined): Session['program'] {
  const cap = policy.budget.usd ?? DEFAULT_BUDGET.usd;
  const own = { usd: terms.budget?.usd ?? cap, writes: terms.allow && (terms.allow.writes ?? {}) };
  if (caller === undefined) return own;
  refuseBudgetPast(terms.budget ?? {}, policy, true);
  return { ...own, caller: { id: identifySession({ caller }).id, usd: cap, writes: policy.allow.writes } };
}

/** Whether one more such write is past the session's `allow`, or past a number that the policy gives for it. */
export async function isPastProgramAllowance(
  entries: EntryReader,
  session: Session,
  phrase: string,
  now: number,
): Promise<boolean> {
  const countIn = async (one: Session) => writesIn(await readSession(entries, one, now), phrase);
  const { writes, caller } = session.program ?? {};
  if (writes && !isAllowed(writes, phrase, await countIn(session))) return true;
  const capping = findCappingSession(session, phrase);
  return capping !== undefined && !isAllowed(caller?.writes ?? {}, phrase, await countIn(capping));
}
