import { onTestFinished } from 'vitest';
import { GuardError, type SessionOptions, session } from '../../src/library/index.js';

export interface Refund {
  order: string;
  cents?: number;
}

/** A session that is closed when its test ends. */
export async function openWithoutKey(options: SessionOptions) {
  const work = await session(options);
  onTestFinished(() => work.close());
  return work;
}

export const open = (options: SessionOptions) => openWithoutKey({ key: 'chat', ...options });

/** A provider whose next calls can be made to lose their reply, or their request. */
export function payments(...faults: ('reply' | 'request')[]) {
  const made: (Refund & { id: number })[] = [];
  return {
    made,
    async refund(input: Refund) {
      const fault = faults.shift();
      if (fault !== 'request') made.push({ id: made.length + 1, ...input });
      if (fault) throw new Error('socket hang up');
      return { id: made.length };
    },
    find: ({ order }: Refund) => made.find((one) => one.order === order),
  };
}

export async function reportOf(call: Promise<unknown>): Promise<GuardError> {
  const error = await call.then(
    (value) => new Error(`it gave ${JSON.stringify(value)}`),
    (thrown: unknown) => thrown,
  );
  if (error instanceof GuardError) return error;
  throw error;
}
