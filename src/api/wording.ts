// What the command and the console say alike. The console bundles this file, so it imports only types.
import type { Contract } from '../core/ledger/contract.js';
import type { Choice } from '../core/ledger/events.js';
import type { RouteHealthReport } from '../engine/health-report.js';

/** Controls, which a terminal obeys, and the marks that make text read in another order than it has. */
const UNSAFE = /[^\P{Cc}\n\t]|[\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

/** Spells out unsafe characters as JSON does, so that JSON text keeps its meaning. */
export function plain(text: string): string {
  return text.replace(UNSAFE, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export const number = (count: number): string => count.toLocaleString('en-US');
export const counted = (count: number, noun: string): string => `${number(count)} ${noun}${count === 1 ? '' : 's'}`;

/** The results of a `confirm` read. */
export const FOUND = { found: 'found the write', absent: 'did not find the write', unclear: 'could not tell' };

export function takesOutput(choice: Choice | undefined, contract: Contract | null | undefined): boolean {
  return choice === 'done' || (choice === 'applied' && contract?.output !== undefined);
}

/** The engine calls a route `healthy` until it moves it to last place, even one that has never worked. */
export function describeHealth({
  status,
  successRate,
}: RouteHealthReport): RouteHealthReport['status'] | 'failing' | 'unsteady' {
  if (status !== 'healthy' || successRate === null) return status;
  return successRate === 0 ? 'failing' : successRate <= 0.5 ? 'unsteady' : status;
}

/** Comes before a route's `until`. */
export const untilLabel = ({ status }: RouteHealthReport): string =>
  status === 'ailing' ? 'next probe from' : 'until';

export const HEALTH_NOTE =
  'A route keeps its place until it lets down several steps in a row. It is then ailing, and is tried last.';
