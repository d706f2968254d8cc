// The classes of failure. What Byway does after a failed attempt depends on its class.
import * as z from 'zod';

export const failureClasses = [
  'invalid_input',
  'authentication',
  'approval',
  'budget',
  'state_conflict',
  'transient',
  'route_unavailable',
  'wrong_output',
  'ambiguous_completion',
] as const;
export type FailureClass = (typeof failureClasses)[number];

export const failureSchema = z.object({ class: z.enum(failureClasses), message: z.string() });
export type Failure = z.infer<typeof failureSchema>;

/** A failure's message is cut to this before it is stored. */
export const MESSAGE_LENGTH = 1000;
