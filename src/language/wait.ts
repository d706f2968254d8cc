// A step's `wait`: a timer, or a signal from outside.
import * as z from 'zod';
import type { Json } from '../base/json.js';
import { positiveSeconds, seconds, text } from './fields.js';
import { readByShape } from './shape/from-text.js';

export const waitSchema = z.strictObject({
  signal: z
    .string()
    .regex(/^\w[\w.-]{0,99}$/, 'a name is up to 100 letters, digits, _, . and -, and is no expression')
    .optional()
    .describe("The name of the signal whose data is the step's output"),
  maxSeconds: z
    .union([positiveSeconds, text])
    .optional()
    .describe('With `signal`: past this the step fails with `budget`. Without it there is no limit'),
  seconds: z.union([seconds, text]).optional().describe('A timer of this length'),
  until: text.optional().describe('A timer that ends at this time, such as 2027-03-01T09:00:00+01:00'),
});

export const waitTimes = ['maxSeconds', 'seconds', 'until'] as const;

const SECONDS = 'expected a number of seconds, from 0 to 1,000,000,000';
/** A time with no offset would mean one moment on a laptop and another on a server. */
const TIME = 'expected a time with its offset, such as 2027-03-01T09:00:00Z or 2027-03-01T09:00:00+01:00';

/** A param that has no default is text, and to refuse its digits would fail the job after its earlier writes. */
export const readWaitTime = (field: (typeof waitTimes)[number], value: Json): Json =>
  field === 'until' ? value : readByShape(value, 'number', 'csv');

/** For a value as it is written, or as its expression gave it. */
export function findWaitTimeProblem(field: (typeof waitTimes)[number], value: Json): string | undefined {
  if (field === 'until') return z.iso.datetime({ offset: true }).safeParse(value).success ? undefined : TIME;
  return seconds.safeParse(value).success ? undefined : SECONDS;
}
