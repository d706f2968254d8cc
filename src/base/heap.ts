// A process that runs out of heap ends at once, with every job in it. So what may be large asks first whether it fits.
import { runInNewContext } from 'node:vm';
import { BywayError } from './errors.js';
import { lazily } from './lazily.js';

const MB = 1024 * 1024;
/** Less than this is never refused, so that a small job does not pay for a large one beside it. */
const ALWAYS_FITS_BYTES = 2 * MB;
/** Reading stops short of the share at which a job is failed, so that looking at a job does not fail it. */
const SHARE_FOR_READING = 0.8;
const SHARE_FOR_RUNNING = 0.9;
const SHARE_FOR_LEDGER = 0.4;
const LARGE_LEDGER_BYTES = 32 * MB;

const v8 = lazily(() => process.getBuiltinModule('node:v8'));

/** V8's own figure includes the young generation, in which nothing stays. */
const heapLimit = lazily((): number => {
  const flags = `${process.env.NODE_OPTIONS} ${process.execArgv.join(' ')}`;
  const stated = [...flags.matchAll(/--max[-_]old[-_]space[-_]size=(\d+)/g)].at(-1)?.[1];
  return Math.min(Number(stated ?? Number.POSITIVE_INFINITY) * MB, v8().getHeapStatistics().heap_size_limit);
});

const collector = lazily((): (() => void) => {
  v8().setFlagsFromString('--expose-gc');
  return runInNewContext('gc');
});

/** V8 lets garbage pile up to several times what is alive. This allows so many percent of it. */
export function limitGarbage(percent: number): void {
  v8().setFlagsFromString(`--heap-growing-percent=${percent}`);
}

const collectSooner = lazily(() => {
  limitGarbage(20);
  return true;
});

let isOwnProcess = false;

/** V8's flags hold for a whole process, so Byway tunes them only in one that is its own. */
export function claimProcess(): void {
  isOwnProcess = true;
}

/** Beside a large job, the garbage would be hundreds of megabytes. */
export function noteLedgerSize(bytes: number): void {
  if (isOwnProcess && bytes > LARGE_LEDGER_BYTES) collectSooner();
}

const isWithin = (share: number, bytes: number): boolean =>
  v8().getHeapStatistics().used_heap_size + bytes <= share * heapLimit();

/** Garbage counts as used, so it is collected before the answer is no. */
function fits(share: number, bytes: number): boolean {
  if (isWithin(share, bytes)) return true;
  if (bytes > share * heapLimit()) return false;
  collector()();
  return isWithin(share, bytes);
}

export const hasRoomFor = (bytes: number): boolean => bytes < ALWAYS_FITS_BYTES || fits(SHARE_FOR_READING, bytes);

/**
 * For a job whose ledger has so many bytes. Its state takes about as much, and its receipt must fit beside that. Some
 * values take far more, so a full heap counts too.
 */
export function hasOutgrownHeap(bytes: number): boolean {
  return bytes >= ALWAYS_FITS_BYTES && (bytes > SHARE_FOR_LEDGER * heapLimit() || !fits(SHARE_FOR_RUNNING, 0));
}

/** Whether there is room to parse this JSON, and to copy what it gives once. Each map, list and value costs extra. */
export function hasRoomToParse(text: string): boolean {
  const worst = 64 * text.length;
  if (worst < ALWAYS_FITS_BYTES || isWithin(SHARE_FOR_READING, worst)) return true;
  const count = (mark: string): number => {
    let found = 0;
    for (let at = text.indexOf(mark); at >= 0; at = text.indexOf(mark, at + 1)) found++;
    return found;
  };
  return hasRoomFor(2 * text.length + 96 * (count('{') + count('[')) + 24 * count(','));
}

const NO_ROOM = "too large for what is left of this process's";

/** Completes "it is" or "they are". */
export const describeNoRoom = (): string =>
  `${NO_ROOM} ${Math.round(heapLimit() / MB)} MB of memory. NODE_OPTIONS=--max-old-space-size=MB gives it more`;

/** Lack of room fails a reply, an expression or a job, and only the message passes through all of these. */
export const isForLackOfRoom = (failure?: { message: string }): boolean => failure?.message.includes(NO_ROOM) ?? false;

export function refuseWithoutRoom(what: string, bytes: number): void {
  if (!hasRoomFor(bytes)) throw new BywayError('storage', `${what} is ${describeNoRoom()}`);
}
