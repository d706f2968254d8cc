import type { Receipt } from '../types.js';

/**
 * What a guarded function throws when it has no result to give. A model is given its `message` instead.
 *
 * @example
 * ```ts
 * import { GuardError, session } from 'byway';
 *
 * const work = await session({ key: 'ticket 7' });
 * const { notify } = work.guard({ notify: (note: { text: string }) => Promise.reject(new Error(note.text)) });
 * try {
 *   await notify({ text: 'hello' });
 * } catch (error) {
 *   if (!(error instanceof GuardError)) throw error;
 *   console.error(error.reason, error.receipt.id); // unknown, and the job that a person can settle
 * }
 * await work.close();
 * ```
 */
export class GuardError extends Error {
  override readonly name = 'GuardError';
  /**
   * `unknown`: the write, or an earlier one of the tool that holds it up, may have been applied. `applied`: it was, and
   * its result is lost. `waiting`: a person must answer first. `failed`: this call applied nothing.
   */
  readonly reason: 'unknown' | 'applied' | 'waiting' | 'failed';
  readonly receipt: Receipt;

  /** `cause` is what the tool threw, if it did. */
  constructor(reason: GuardError['reason'], message: string, receipt: Receipt, options?: ErrorOptions) {
    super(message, options);
    this.reason = reason;
    this.receipt = receipt;
  }
}
