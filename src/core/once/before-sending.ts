// What the store knows that holds a write back: it was made already, or another job has one like it in doubt.

import { canonical } from '../../base/json.js';
import { isoTime } from '../../base/time.js';
import { isUndoId } from '../../language/undo.js';
import type { AlreadyDone } from '../ledger/events.js';
import { currentStep, type JobState, recordKey, splitId } from '../ledger/state.js';
import { findUndoneWrite } from '../ledger/undone.js';
import { fail, type Move, record, sleep } from '../move.js';
import { listRoutes } from '../routing/accounts.js';
import { findMovedVariables } from '../routing/destinations.js';
import { isAllowed } from '../steps/allowance.js';
import { beginStep } from '../steps/begin-step.js';
import { listPlaces } from '../steps/freeze.js';
import { judgeOutput } from '../steps/judge.js';
import {
  askAboutDestination,
  askAboutOtherJob,
  askAboutRepeat,
  askAboutUndo,
  askForApproval,
} from '../steps/questions.js';
import { createScope } from '../steps/scope.js';
import type { World } from '../world.js';
import { findBatchRepeat } from './batch-repeats.js';
import { readClaim } from './claims.js';
import { compareHosts, nextGeneration, type OwnKey, readOwnKey } from './own-keys.js';
import { isPastAllowance } from './program-sessions.js';
import { getInputHash, type WriteStep } from './sent-write.js';
import {
  findOtherTry,
  findWriteOfRecord,
  hasWrittenAlike,
  isForgotten,
  isLastWrite,
  listEqualWrites,
  type OpenWrites,
  readSession,
  type SessionRecord,
  writesIn,
} from './sessions.js';
import { findSiblingWrite } from './sibling-jobs.js';

/** How often a waiting write checks whether the other job has settled its own. */
const LOOK_EVERY_MS = 250;

interface Unsent {
  state: JobState;
  world: World;
  step: WriteStep;
}

/**
 * Gives undefined if the write may be sent. The entries that were read here are stored in one commit with the write's
 * intent, so if two jobs both get this far, only one of them sends.
 */
export async function beforeSending(unsent: Unsent): Promise<Move | undefined> {
  return (
    (await checkClaim(unsent)) ??
    (await checkHosts(unsent)) ??
    (await checkOwnKey(unsent)) ??
    (await checkSession(unsent)) ??
    (await checkSiblings(unsent)) ??
    (await checkOtherBatches(unsent)) ??
    checkPassed(unsent)
  );
}

async function checkClaim({ state, world, step }: Unsent): Promise<Move | undefined> {
  const key = findUndoneWrite(state, step.id)?.key;
  if (key === undefined) return undefined;
  const { takenBy } = await readClaim(world.entries, { job: state.created.id, key });
  // Rule: a job never undoes a write that another has taken from it.
  if (takenBy !== undefined) return fail('state_conflict', `not sent: job ${takenBy} has taken the write for its own`);
  return undefined;
}

/** Only the person who had undo go past a write knows whether it was taken back by hand. */
async function checkPassed(unsent: Unsent): Promise<Move | undefined> {
  const { state, step } = unsent;
  if (step.mayRepeat || !state.passedWrites?.[recordKey(splitId(step.id).name)]) return undefined;
  return askAboutRepeat(unsent, 'Undo went past an earlier write of this step, which may still stand.');
}

/** The store records writes by their hosts, so the step must hold the hosts that it would go to now. */
async function checkHosts(unsent: Unsent): Promise<Move | undefined> {
  const { state, world, step } = unsent;
  const { id, contract, hash, key, write } = step;
  if (!write.hosts) return undefined;
  const routes = await listRoutes(state, contract, world.catalog);
  for (const route of routes) {
    const moved = findMovedVariables(state, world.catalog, route);
    // Rule: a job stays on the host where it began, until a person moves it.
    if (moved) return askAboutDestination(unsent, route, moved);
  }
  const hosts = listPlaces(world.catalog, contract.account, routes);
  if (canonical(hosts) === canonical(write.hosts)) return undefined;
  return record({ type: 'step.frozen', step: id, contract, hash, key, write: { ...write, hosts } });
}

async function reuseResult({ state, world, step }: Unsent, done: AlreadyDone): Promise<Move> {
  const { undo } = await readClaim(world.entries, done);
  // Rule: no job takes a write that is being undone.
  if (undo)
    return undo.isDone || world.now < undo.busyUntil ? waitForJob(done.job, world.now) : askAboutUndo(step, done.job);
  const judged = await judgeOutput(step.contract, done.output, createScope(state, world, step.id));
  if ('output' in judged) return record({ type: 'write.found', step: step.id, done: { ...done, ...judged } });
  const made = `job ${done.job} made this write at ${isoTime(done.at)}, so it was not sent again`;
  const message = `${made}, but what it gave then does not pass this step: ${judged.problems.join('; ')}`;
  return { ...fail('wrong_output', message), relatedJob: done.job };
}

/** Whether another job may yet settle its write. A server takes up a job whose driver has died, and a program does not. */
async function isBusy({ state, world }: Unsent, other: { job: string; busyUntil: number }): Promise<boolean> {
  const { program, caller } = state.created.session ?? {};
  return world.now < other.busyUntil && !(program && !caller && (await world.hasDeadDriver?.(other.job)));
}

const waitForJob = (job: string, now: number): Move => sleep(now + LOOK_EVERY_MS, `the write of job ${job}`);

// Rule: a write with a `key` is made once in the store, whatever job asks for it.
async function checkOwnKey(unsent: Unsent): Promise<Move | undefined> {
  const { state, world, step } = unsent;
  const { contract, write } = step;
  if (contract.key === undefined) return undefined;
  const known = await readOwnKey(world.entries, contract);
  const { id, tool, session } = state.created;
  const others = (known?.holders ?? [])
    .filter(({ job, key }) => job !== id || key !== step.key)
    // A tool's key holds only in its session, which may forget.
    .filter(({ done }) => !(tool && session && done && isForgotten(session, done.at, world.now)));
  const holding = (relation: string) => others.find(({ hosts }) => compareHosts(hosts, write.hosts ?? []) === relation);
  const named = `the key ${JSON.stringify(contract.key)}`;

  const holder = holding('same');
  if (holder && !holder.done && (await isBusy(unsent, holder))) return waitForJob(holder.job, world.now);
  // Rule: a key whose write is unknown is not free.
  if (holder && !holder.done) return askAboutOtherJob(step, holder.job);
  // Rule: other input under the same key is a conflict, not "already done".
  if (holder?.done && holder.input !== getInputHash(write))
    return fail(
      'state_conflict',
      `${named} was used with other input by job ${holder.job} at ${isoTime(holder.done.at)}`,
    );
  if (holder?.done) return reuseResult(unsent, holder.done);

  const unclear = holding('unclear');
  if (unclear && !step.mayRepeat)
    return askAboutRepeat(
      unsent,
      `Job ${unclear.job} used ${named} on ${unclear.hosts.join(', ')}, which may be another place.`,
    );
  const declared = currentStep(state);
  if (!declared || hasCurrentKey(unsent, known)) return undefined;
  // The key was used and freed since the step was frozen, and a provider may answer that `$key` with the old refusal.
  return record(await beginStep(state, world, declared, step.id));
}

function hasCurrentKey({ state, step }: Unsent, known: OwnKey | undefined): boolean {
  const { generation } = step.write;
  if (generation === nextGeneration(known)) return true;
  if (known?.holders.some(({ job, key }) => job === state.created.id && key === step.key)) return true;
  // Between two attempts of one step nobody holds the key, and the step goes on with its `$key` if nobody took it.
  return known?.job === state.created.id && known.generation === generation && !step.freedKey;
}

const isAlike = ({ phrases }: { phrases: string[] }, { write }: WriteStep): boolean =>
  phrases.some((phrase) => write.phrases?.includes(phrase));

async function checkSession(unsent: Unsent): Promise<Move | undefined> {
  const { state, world, step } = unsent;
  const { session, id, byModel } = state.created;
  if (!session) return undefined;
  const known = await readSession(world.entries, session, world.now);
  const alike = known.open.filter((one) => one.job !== id && isAlike(one, step));

  // Rule: no write of a session runs beside an unknown one, however it is worded.
  const unknown = alike.find((one) => one.unknown > 0);
  if (unknown && (await isBusy(unsent, unknown))) return waitForJob(unknown.job, world.now);
  if (unknown) {
    const doubt = `job ${unknown.job} sent "${unknown.do}", and whether it was applied is unknown`;
    const remedy = `No such write runs in this session until a person settles it: \`byway show ${unknown.job}\``;
    return { ...fail('state_conflict', `not sent: ${doubt}. ${remedy}`), fatal: true };
  }
  const repeat = await checkForRepeat(unsent, known);
  // Rule: an equal write in a session gives the stored result.
  if (repeat) return repeat;
  if (step.mayRepeat) return undefined;

  // An undo is no call of the agent's, so it cannot be a second try of one.
  const isCall = !isUndoId(step.id);
  const refusal = isCall && (await holdIfResultUndelivered(unsent, alike));
  // Rule: a caller is told of a result that never reached it, before it writes again.
  if (refusal) return refusal;
  const otherTry = isCall ? findOtherTry(known, state, step) : undefined;
  // Rule: a call that was given up does not write after its second try has.
  if (otherTry !== undefined) {
    const what = otherTry.made === undefined ? '' : `, ${otherTry.made}`;
    const made = `Since this job began, its caller's job ${otherTry.job} has made such a write${what}`;
    return askAboutRepeat(unsent, `${made}. The two may be one in other words.`, 'all the same');
  }
  const found = await findWriteOfRecord(world.entries, session, step, world.now);
  if (found) {
    const made = `Its \`confirm\` already finds what may be the write of job ${found.job}, whose reply was lost`;
    return askAboutRepeat(unsent, `${made}, so the two may be one in other words.`, 'all the same');
  }
  if (step.approved) return undefined;
  const isBound = byModel || session.program;
  if (isBound && (await isPastAllowance(world.entries, session, step.contract.do, world.now)))
    return askForApproval(unsent);
  const { writes } = world.catalog.settings.policy.allow;
  // Rule: the jobs of a session share one allowance of writes.
  const needsPerson = byModel && !isAllowed(writes, step.contract.do, writesIn(known, step.contract.do));
  return needsPerson ? askForApproval(unsent) : undefined;
}

/** An agent that never heard of a write may be asking for it again in other words. */
async function holdIfResultUndelivered(unsent: Unsent, alike: OpenWrites[]): Promise<Move | undefined> {
  const { state, step } = unsent;
  const { session, at } = state.created;
  const isWithPerson = state.answers.length > 0;
  if (!session?.awaiting) return undefined;
  // If the agent was still waiting for the earlier call when it made this one, this one is not a retry of it.
  const undelivered = alike.filter(
    (one) =>
      one.undeliveredResult &&
      one.createdAt < at &&
      !session.awaiting?.includes(one.job) &&
      !(isWithPerson && one.approved),
  );
  // `undeliveredWrites` is from when this call was made. A result that was delivered later could not have informed it.
  const lost = [...undelivered, ...(session.undeliveredWrites ?? []).filter((one) => isAlike(one, step))].find(
    ({ job }) => !state.steps.some(({ alreadyDone }) => alreadyDone?.job === job),
  );
  if (!lost || (isWithPerson && hasWrittenAlike(state, step))) return undefined;
  const made = undelivered.find(({ job }) => job === lost.job)?.undeliveredResult;
  const what = made ? `Job ${lost.job} made it ${made}` : `See the receipt of job ${lost.job}`;
  // The agent no longer waits for this job, and an answer to another question says nothing of that write.
  if (isWithPerson)
    return askAboutRepeat(unsent, `The result of an earlier "${lost.do}" never reached the caller. ${what}.`);
  const message = `not sent: the result of an earlier "${lost.do}" never reached you. ${what}. If you mean another write, call again`;
  return { ...fail('state_conflict', message), fatal: true, relatedJob: lost.job };
}

/** A key says which writes are the same, so a write that has one is not compared by its input. */
async function checkForRepeat(unsent: Unsent, known: SessionRecord): Promise<Move | undefined> {
  const { state, world, step } = unsent;
  const { session, id, key } = state.created;
  if (!session || key !== undefined || step.contract.key !== undefined) return undefined;
  const [latest] = (await listEqualWrites(world.entries, session, step))
    .filter(({ done }) => !isForgotten(session, done.at, world.now))
    .filter(({ hosts }) => compareHosts(hosts, step.write.hosts ?? []) !== 'other')
    .sort((a, b) => b.done.at - a.done.at);
  if (!latest || latest.done.job === id) return undefined;
  const { done } = latest;
  if ((await readClaim(world.entries, done)).undo?.isDone) return undefined;
  const undone = findUndoneWrite(state, step.id);
  // What was made before a write cannot have undone it.
  if (undone && done.at < (undone.attempts[0]?.startedAt ?? 0)) return undefined;
  // The person who approved a repeat knew only of the writes that were made before they were asked.
  if (step.mayRepeat && done.at <= step.mayRepeat.askedAt) return undefined;
  const mayBeUndone = !isLastWrite(known, state, step.contract, done);
  const made = `Job ${done.job} made an equal write at ${isoTime(done.at)}`;
  if (undone) return askAboutRepeat(unsent, `${made}, which may have undone step ${undone.id} already.`);
  if (compareHosts(latest.hosts, step.write.hosts ?? []) === 'unclear')
    return askAboutRepeat(unsent, `${made}, on ${latest.hosts.join(', ')}.`);
  // Rule: an equal write is not "already done" if another came in between.
  if (mayBeUndone) return askAboutRepeat(unsent, `${made}, and another write on that account came after it.`);
  const taken = state.steps.find(({ alreadyDone }) => alreadyDone?.key === done.key);
  return taken
    ? askAboutRepeat(unsent, `${made}, and that one stands for step ${taken.id}.`)
    : reuseResult(unsent, done);
}

async function checkSiblings(unsent: Unsent): Promise<Move | undefined> {
  const { state, world, step } = unsent;
  // Rule: a write that a sibling job has made waits for a person.
  const sibling = step.mayRepeat ? undefined : await findSiblingWrite(state, world.entries, step);
  if (sibling === undefined) return undefined;
  const { key } = state.created;
  const bond = key === undefined ? 'in another run of this job' : `under the same key, ${JSON.stringify(key)}`;
  return askAboutRepeat(unsent, `Job ${sibling} sent an equal write ${bond}.`);
}

/** A batch is checked for this as a whole, but another may have sent the write since. */
async function checkOtherBatches(unsent: Unsent): Promise<Move | undefined> {
  const { state, world, step } = unsent;
  const item = { contract: step.contract, identity: step.write };
  const repeat = step.mayRepeat ? undefined : await findBatchRepeat(state, world.entries, step.id, item);
  return repeat && askAboutRepeat(unsent, `Job ${repeat.job} sent ${repeat.what} from its input file.`);
}
