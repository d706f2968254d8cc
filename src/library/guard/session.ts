// A session: what a program, or the agent in it, has spent and written, kept across crashes and processes.
import type { Place } from '../place.js';
import type { Receipt } from '../types.js';
import type { GuardOptions } from './options.js';
import type { SessionStep } from './step.js';
import type { ParsedOutput } from './step-output.js';

/** What {@link session} takes. */
export interface SessionOptions extends Place {
  /** Names the work, such as a conversation, and is remembered for good. Default: all of the last 24 hours. */
  key?: string;
  /** The most that the whole session may spend. Default: the catalog's `policy.budget.usd`, or 5. */
  budget?: { usd?: number };
  /** With it, only so many of each write need no person. `accounts` are those that `step` may use. */
  allow?: { writes?: Record<string, number>; accounts?: string[] };
}

/** A function that is guarded gives a promise, even if it did not before. Any other tool keeps its type. */
type GuardedOne<Tool> = Tool extends (...args: infer Args) => infer Result
  ? Result extends PromiseLike<unknown>
    ? Tool
    : (...args: Args) => Promise<Result>
  : Tool;

/** The tools that {@link Session.guard} gives back. */
export type Guarded<Tools> = { -readonly [Name in keyof Tools]: GuardedOne<Tools[Name]> };

/** An open session. */
export interface Session {
  /** Gives the same tools back, so that no write of theirs runs twice. A tool is a write unless its options say not. */
  guard<Tools extends object>(tools: Tools, options?: GuardOptions<Tools>): Guarded<Tools>;
  /**
   * Runs one step of the catalog, and gives its receipt once it ends or waits. A write needs a `key`.
   *
   * @example
   * ```ts
   * import { session } from 'byway';
   * import * as z from 'zod';
   *
   * const work = await session();
   * const receipt = await work.step({ do: 'list tasks', output: z.array(z.object({ id: z.number() })) });
   * if (receipt.status === 'succeeded') console.log(receipt.output[0]?.id);
   * await work.close();
   * ```
   */
  step<const Step extends SessionStep>(step: Step): Promise<Receipt<ParsedOutput<Step>>>;
  /** Waits for the calls that are under way, and notes that their results have reached the caller. */
  close(): Promise<void>;
}
