// What a person may say with `cancel` and with `undo`.
import * as z from 'zod';
import { text, usd } from '../../language/fields.js';

export const cancelSchema = z.strictObject({
  undo: z.boolean().optional().describe('With `false`, the job ends at once and its writes stay as they are'),
});

export const undoSchema = z.strictObject({
  past: z.array(text).optional().describe('Steps or items whose writes undo leaves as they are, and goes past'),
  byHand: z.array(text).optional().describe('Steps or items whose writes you took back yourself. They count as undone'),
  budgetUsd: usd.optional().describe('The most that the job may spend in all'),
});

export type CancelOptions = z.infer<typeof cancelSchema>;
/** `isRemote`: it came through the API, and not from whoever owns the catalog. */
export type UndoOptions = z.infer<typeof undoSchema> & { isRemote?: boolean };
