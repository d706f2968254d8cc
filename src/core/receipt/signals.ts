// The signals that a job has had, as its receipt lists them.
import { isoTime } from '../../base/time.js';
import type { JobState } from '../ledger/state.js';
import type { Receipt } from './schema.js';

export function listSignals({ signals, steps }: JobState): NonNullable<Receipt['signals']> {
  if (!signals) return [];
  const takers = new Map(steps.map(({ id, signal }) => [signal?.number, id]));
  return signals.map(({ number, name, by, at, item, isTaken, problems }) => {
    const signal = { name, by, at: isoTime(at), item };
    if (isTaken) return { ...signal, state: 'counted', step: takers.get(number) };
    const [key, reason] = Object.entries(problems).at(-1) ?? [];
    return key === undefined
      ? { ...signal, state: 'kept' }
      : { ...signal, state: 'ignored', step: key.slice(1), reason };
  });
}
