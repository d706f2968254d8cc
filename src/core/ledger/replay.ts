// Whether a learned route is used without a person. The console asks this too, so it imports only types.
import type { Learned } from './learned.js';

/** It is a catalog's route under other names, or one of the planner's own two sandboxes, which take any input. */
function wasFoundForStep({ mapping, route: { id, input } }: Learned): boolean {
  const takesAny =
    typeof input === 'object' && input !== null && Object.values(input).every((shape) => shape === 'any');
  return mapping !== undefined || ((id === 'browse' || id === 'desktop') && takesAny);
}

export function mayReplay(learned: Learned): boolean {
  if (learned.approval) return true;
  // It may only fit the shape, as issues fit that of pull requests.
  if (wasFoundForStep(learned) && !learned.proof) return false;
  return learned.effect === 'read';
}
