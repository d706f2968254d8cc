// What a person may say with `cancel` and with `undo`.
import * as z from 'zod';
import { text } from '../../language/fields.js';

export const cancelSchema = z.strictObject({
  undo: z.boolean().optional().describe('With `false`, the job ends at once and its writes stay as they are'),
});

export const undoSchema = z.strictObject({
  past: z.array(text).optional().describe('Steps or items whose writes undo leaves as they are, and goes past'),
});

export type CancelOptions = z.infer<typeof cancelSchema>;
export type UndoOptions = z.infer<typeof undoSchema>;
