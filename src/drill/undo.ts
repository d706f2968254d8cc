// What a drill tells of undo: which writes would be taken back if the job failed after them, and which could not be.
import type { Step } from '../language/job.js';
import type { Ending, UndoDrill } from './report.js';

function describeWrite({ id, undo }: Step, ending: Ending | undefined): UndoDrill {
  if (undo === undefined) return { step: id, outcome: 'stands', reason: 'it has no undo' };
  if (undo === 'none') return { step: id, outcome: 'passed' };
  if (ending?.outcome === 'recovered') return { step: id, outcome: 'undone', do: undo.do };
  if (ending?.outcome === 'waits') return { step: id, outcome: 'waits', do: undo.do, reason: ending.reason };
  return { step: id, outcome: 'stands', do: undo.do, reason: `its undo fails: ${ending?.reason ?? 'it cannot begin'}` };
}

/** `endings` has, by a write's id, how its undo ended with nothing broken. The last write comes first. */
export function listUndos(steps: Step[], endings: Map<string, Ending>): UndoDrill[] | undefined {
  if (steps.every(({ undo }) => undo === undefined)) return undefined;
  const undos: UndoDrill[] = [];
  let obstacle: string | undefined;
  for (const step of steps.filter(({ effect }) => effect === 'write').toReversed()) {
    const undo = describeWrite(step, endings.get(step.id));
    if (undo.outcome === 'stands') obstacle = step.id;
    else if (undo.outcome !== 'passed') undo.until = obstacle;
    undos.push(undo);
  }
  return undos;
}
