// Finds the job that a guarded call goes on with, or makes its own.
import { hashOf } from '../../base/json.js';
import { enforcePolicy, resolveBudget } from '../../core/admission.js';
import { buildJob, CALL_STEP, storeTool } from '../../core/guard/call-job.js';
import type { Call, Claim, ParsedCallRequest } from '../../core/guard/protocol.js';
import type { Created, Session } from '../../core/ledger/events.js';
import { findStep, hasEnded, type JobState } from '../../core/ledger/state.js';
import type { EntryId } from '../../core/once/entries.js';
import { limitSession } from '../../core/once/program-sessions.js';
import { isForgotten, readSession } from '../../core/once/sessions.js';
import type { EntryTransaction } from '../entries.js';
import { refuseSecretsIn } from '../known-secrets.js';
import { Ledger } from '../ledger.js';
import type { Ports } from '../ports.js';
import type { CallOrigin } from '../service.js';

/** How long a call that waits for a person is found again. A write in a session with a key is found for good. */
const KEPT_MS = 30 * 86_400_000;

export interface Admission extends CallOrigin {
  ports: Ports;
  session: Session;
  terms: ParsedCallRequest['session'];
  entries: EntryTransaction;
}

const lastCallEntry = ({ id }: Session, { tool, input, key }: Call): EntryId<string> => ({
  group: `last-call#${hashOf([id, tool.name, tool.effect, key ?? input])}`,
  name: 'job',
});

/** A person's no stands, so that a model cannot ask until someone gives in. Access that was refused may come back. */
const wasDenied = ({ status, answers, failure }: JobState): boolean =>
  status === 'failed' && answers.at(-1)?.choice === 'deny' && failure?.class !== 'authentication';

/**
 * A read that is under way may have begun before a write, or be of another `guard`'s function, so no other call shares
 * it. Only the request that began it goes on with it, or any call once a person has had a part in it.
 */
function mayTakeOverRead(state: JobState, claim: Claim | undefined): boolean {
  const last = findStep(state, CALL_STEP)?.attempts.at(-1);
  if (last && !last.verdict) return last.claim?.id === claim?.id;
  const answeredAt = Math.max(state.answers.at(-1)?.at ?? 0, state.retriedAt ?? 0);
  return state.waiting !== undefined || answeredAt > (last?.startedAt ?? 0);
}

/** The job of an equal call that is not over. Whether a write repeats one that is over is for the session to say. */
export async function findEqualCall(
  { ports, session, entries }: Admission,
  call: Call,
  claim?: Claim,
): Promise<Ledger | undefined> {
  const id = await entries.get(lastCallEntry(session, call));
  const ledger = id === undefined ? undefined : await Ledger.openUnlessPruned(ports, id);
  if (!ledger) return undefined;
  if (!hasEnded(ledger.state))
    return call.tool.effect === 'write' || mayTakeOverRead(ledger.state, claim) ? ledger : undefined;
  const stands = wasDenied(ledger.state) && !isForgotten(session, ledger.state.updatedAt, ports.clock.now());
  return stands ? ledger : undefined;
}

/** Nothing is stored yet, so that the job and its first intent share a commit. */
export async function draftCall(admission: Admission, call: Call): Promise<Ledger> {
  const { ports, session, terms, entries, caller } = admission;
  const catalog = await ports.catalog(admission.catalog);
  const { policy } = catalog.settings;
  const job = buildJob(call, session.id);
  const params = { input: call.input };
  // The tool is the caller's own code, on none of the catalog's accounts.
  if (caller !== undefined) await enforcePolicy({ ...job, steps: [] }, catalog, false);
  await refuseSecretsIn(ports, catalog, { params, key: call.key });

  const now = ports.clock.now();
  const limits = limitSession(terms, policy, caller);
  const { awaiting = [] } = call;
  const { open } = await readSession(entries, session, now);
  const undelivered = open.filter((one) => one.do === call.tool.name && !awaiting.includes(one.job));
  const undeliveredWrites = undelivered.map(({ job, do: phrase, phrases }) => ({ job, do: phrase, phrases }));
  const created: Created = {
    type: 'job.created',
    at: now,
    id: ports.randomId(),
    job,
    params,
    catalog: admission.catalog,
    budget: { ...resolveBudget(job), usd: limits.program?.usd ?? 0 },
    session: { ...session, ...limits, awaiting, ...(undelivered.length > 0 && { undeliveredWrites }) },
    tool: storeTool(call.tool),
  };
  const isKeptForGood = call.tool.effect === 'write' && session.seconds === undefined;
  entries.set(lastCallEntry(session, call), created.id, isKeptForGood ? undefined : now + KEPT_MS);
  return Ledger.draft(ports, created, entries);
}
