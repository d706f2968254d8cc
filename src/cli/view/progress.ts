// Progress on stderr. A terminal gets one line that changes and is gone at the end; a log gets a line an event.

import { describeAwaiting, describeDelay, FOUND_BEFORE } from '../../api/job-status.js';
import { FOUND } from '../../api/wording.js';
import { clip } from '../../base/json.js';
import { isoTime } from '../../base/time.js';
import type { Contract } from '../../core/ledger/contract.js';
import { NOTICEABLE_MS } from '../../core/ledger/delays.js';
import type { JobEvent } from '../../core/ledger/events.js';
import { splitId } from '../../core/ledger/state.js';
import type { Receipt } from '../../core/receipt/schema.js';
import { trackBatch } from './batch-progress.js';
import { duration, formatTime, line, styleFor } from './style.js';
import { measureWidth } from './table.js';

interface Progress {
  onEvent(event: JobEvent): void;
  /** Prints a line that is not erased. */
  say(text: string): void;
  stop(): void;
}

const FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const ROOM_FOR_BAR = 60;
const LOG_COUNTS_EVERY_MS = 5000;
const ERASE = '\r\x1b[K';

export function startProgress(begun: Receipt): Progress {
  const stream = process.stderr;
  const style = styleFor(stream);
  const isLive = stream.isTTY && process.env.TERM !== 'dumb';
  const describe = createDescriber();
  const began = Date.now();
  const batch = trackBatch(begun, began);
  let countedAt = began;
  let current = 'starting';
  let frame = 0;

  const draw = () => {
    const room = (stream.columns || 80) - 16;
    const counts = batch.describe(Date.now(), room >= ROOM_FOR_BAR);
    const whole = counts === undefined ? current : `${counts} · ${current}`;
    const text = clip(whole, measureWidth(current) > current.length ? room / 2 : room);
    const mark = FRAMES[frame++ % FRAMES.length] ?? '';
    stream.write(`${ERASE}${style.cyan(mark)} ${text} ${style.dim(duration(Date.now() - began))}`);
  };
  const timer = isLive ? setInterval(draw, 100).unref() : undefined;
  const say = (text: string) => void stream.write(`${isLive ? ERASE : ''}${text}\n`);

  return {
    say,
    onEvent(event) {
      batch.onEvent(event);
      if (!isLive && event.type === 'step.ended' && Date.now() - countedAt >= LOG_COUNTS_EVERY_MS) {
        countedAt = Date.now();
        const counts = batch.describe(countedAt, false);
        if (counts !== undefined) say(counts);
      }
      const update = describe(event);
      if (!update) return;
      current = line(update.text, 200);
      if (!isLive) say(current);
      else if (update.isFailure) say(style.dim(clip(current, Math.max(style.columns - 1, 20))));
    },
    stop() {
      clearInterval(timer);
      if (isLive) stream.write(ERASE);
    },
  };
}

interface Update {
  text: string;
  isFailure?: boolean;
}

/** Gives a function that is to see a job's events in order. */
export function createDescriber(): (event: JobEvent) => Update | undefined {
  const inFlight = new Map<number, { route: string; isBefore: boolean }>();
  const lookingBefore = new Set<string>();
  /** The steps whose `confirm` read before the write left it open whether a later match is the write. */
  const inDoubt = new Set<string>();
  return (event) => {
    if (event.type === 'confirm.opened' && event.before) lookingBefore.add(event.step);
    else if (event.type === 'confirm.opened') lookingBefore.delete(event.step);
    if (event.type === 'attempt.started') {
      const { route, method, takesOver } = event.intent;
      const isBefore = event.confirms === true && lookingBefore.has(event.step);
      if (isBefore) inDoubt.add(event.step);
      inFlight.set(event.attempt, { route, isBefore });
      const successor = method === 'learned' ? 'the learned recipe' : 'the sub-agent';
      if (takesOver) return { text: `${event.step}: ${successor} takes over on ${route}` };
      const doing = isBefore ? 'looking before the write by' : event.confirms ? 'confirming by' : 'trying';
      return { text: `${event.step}: ${doing} ${route}` };
    }
    if (event.type !== 'attempt.ended') return describeOther(event);
    const { verdict } = event;
    const attempt = inFlight.get(event.attempt);
    inFlight.delete(event.attempt);
    // An earlier process started this attempt, and a mend may since have given its item's index to another item.
    const subject = attempt ? `${event.step}: ${attempt.route}` : `${splitId(event.step).name}: an earlier attempt`;
    if (verdict.outcome !== 'ok') {
      const what = verdict.outcome === 'failed' ? 'failed' : 'has an unknown outcome';
      const cause = verdict.slowDown ? 'throttled' : verdict.failure.class;
      return { text: `${subject} ${what} (${cause})`, isFailure: true };
    }
    const result = verdict.finding?.result;
    if (attempt?.isBefore && result === 'absent') inDoubt.delete(event.step);
    const words = inDoubt.has(event.step) ? { ...FOUND, found: 'found a match' } : FOUND;
    const found = result && (attempt?.isBefore ? FOUND_BEFORE : words)[result];
    return { text: `${subject} ${found ?? (verdict.pending ? 'says not yet' : 'ok')}` };
  };
}

function describeWait(step: string, { signal, seconds = 0, until }: NonNullable<Contract['wait']>): string {
  if (signal !== undefined) return describeAwaiting({ step, signal });
  return `${step}: waiting ${until === undefined ? duration(seconds * 1000) : `until ${formatTime(until)}`}`;
}

function describeOther(event: JobEvent): Update | undefined {
  switch (event.type) {
    case 'route.rejected':
      return { text: `${event.step}: ${event.route} rejected at the ${event.gate} gate` };
    case 'confirm.failed':
      return { text: `${event.step}: confirm failed: ${event.reason}`, isFailure: true };
    case 'confirm.weighed':
      if (event.doubt === undefined) return undefined;
      return { text: `${event.step}: that look proves nothing: ${event.doubt}`, isFailure: true };
    case 'write.reappeared':
      return { text: `${event.step}: a matching record turned up, so the write is not sent again`, isFailure: true };
    case 'write.found': {
      const { job, at } = event.done;
      return { text: `${event.step}: already done by job ${job} at ${formatTime(isoTime(at))}` };
    }
    case 'step.frozen':
      return event.contract.wait && { text: describeWait(event.step, event.contract.wait) };
    case 'signal.taken':
      return { text: `${event.step}: its signal came` };
    case 'signal.ignored':
      return { text: `${event.step}: a signal does not count: ${event.problem}` };
    case 'step.kept':
      return { text: `${event.step}: kept as it was` };
    case 'undo.began':
      return { text: `undoing: ${event.end.failure?.message ?? 'the job was cancelled'}`, isFailure: true };
    case 'job.mended':
      return { text: `mended by ${event.by}` };
    case 'job.paused':
      return { text: 'stopped' };
    case 'job.resumed':
      return { text: 'resumed' };
    case 'planner.told':
    case 'call.answered':
      return { text: 'planner: thinking' };
    case 'job.delayed':
      if (event.until - event.at < NOTICEABLE_MS) return undefined;
      return {
        text: `${describeDelay(event)} ${formatTime(isoTime(event.until))} (${duration(event.until - event.at)})`,
      };
    case 'planner.failed':
      return { text: `planner: ${event.failure.message}`, isFailure: true };
    default:
      return undefined;
  }
}
