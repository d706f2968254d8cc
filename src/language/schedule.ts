// When a named job runs by itself.
import * as z from 'zod';
import { text } from './fields.js';

export const scheduleSchema = z.strictObject({
  cron: text.describe('Minute, hour, day of the month, month and day of the week, as in "0 2 * * *"'),
  timezone: text.default('UTC').describe('An IANA name, such as Europe/Berlin'),
});

export type Schedule = z.output<typeof scheduleSchema>;
