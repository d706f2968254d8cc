// A step's `undo` as the write step that it is.
import type { Step } from './job.js';

/** No declared step has such an id, since those are made of letters, digits and _. */
const UNDO_MARK = '.undo';

/** `charge` is undone by `charge.undo`, and `charge[2]` by `charge.undo[2]`. */
export const toUndoId = (id: string): string => id.replace(/(?=\[)|$/, UNDO_MARK);
export const toWriteId = (id: string): string => id.replace(UNDO_MARK, '');
export const isUndoId = (id: string): boolean => id.includes(UNDO_MARK);

/** Undefined unless the step says how it is undone. It has the step's `each`, so that it sees the same `$item`. */
export function toUndoStep({ id, each, askSeconds, undo }: Step): Step | undefined {
  if (undo === undefined || undo === 'none') return undefined;
  return {
    ...undo,
    id: toUndoId(id),
    each,
    askSeconds,
    effect: 'write',
    concurrency: 1,
    files: [],
    maxAgeSeconds: 0,
    onFailure: 'fail',
  };
}

/** The steps, each followed by its undo if it has one. */
export const withUndoSteps = (steps: Step[]): Step[] => steps.flatMap((step) => [step, toUndoStep(step) ?? []].flat());
