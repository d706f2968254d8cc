// The kinds of story that the simulator plays, by name.

import { Faults } from '../faults.js';
import { Random } from '../random.js';
import type { Stage } from '../stage/stage.js';
import { playBatches } from './batches.js';
import { playConfirms } from './confirms.js';
import { playDiscovery } from './discovery.js';
import { playGateways } from './gateways.js';
import { playJobKeys } from './job-keys.js';
import { playOperator } from './operator.js';
import { playParts } from './parts.js';
import { playPlanner } from './planner.js';
import { playReplies } from './replies.js';
import { playSessions } from './sessions.js';
import { playSideBySide } from './side-by-side.js';
import { Signals } from './signals.js';
import { playStepKeys } from './step-keys.js';
import { playUndo } from './undo.js';

// An expression that seems slow by the real clock yields to the event loop. Virtual time would run on meanwhile, and a
// busy machine would then play another story for the same seed.
performance.now = () => 0;

const SWEPT = 'further runs with a crash at one append';

export interface Family {
  play(seed: number, isAlone: boolean, edge: number | undefined): Promise<string[]>;
  report(): void;
}

/** With `sweepEvery`, so many seeds apart one is played again for each edge of an append, with a crash there. */
function staged(play: (random: Random, killAt?: number) => Promise<Stage>, sweepEvery?: number): Family {
  const counts = new Map<string, number>();
  return {
    async play(seed, isAlone, edge) {
      const stage = await play(new Random(seed), edge);
      if (isAlone) console.log(stage.transcript());
      const effects = stage.office.effects.filter(({ job }) => job !== undefined).map(() => 'effects');
      for (const what of [...stage.seen, ...effects]) counts.set(what, (counts.get(what) ?? 0) + 1);
      const violations = [...stage.violations];
      const isSwept = sweepEvery !== undefined && edge === undefined && seed % sweepEvery === 0;
      for (let killAt = 0; isSwept && killAt < stage.edges; killAt++) {
        const crashed = await play(new Random(seed), killAt);
        violations.push(...[...crashed.violations].map((violation) => `with --edge ${killAt}: ${violation}`));
        counts.set(SWEPT, (counts.get(SWEPT) ?? 0) + 1);
      }
      return violations;
    },
    report() {
      for (const what of [...counts.keys()].sort()) console.log(`  ${what}: ${counts.get(what)}`);
    },
  };
}

export const families = new Map<string, Family>([
  ['faults', new Faults()],
  ['operator', staged(playOperator)],
  ['step-keys', staged(playStepKeys)],
  ['job-keys', staged(playJobKeys)],
  ['side-by-side', staged(playSideBySide)],
  ['sessions', staged(playSessions)],
  ['confirms', staged(playConfirms)],
  ['batches', staged(playBatches)],
  ['parts', staged(playParts)],
  ['replies', staged(playReplies)],
  ['gateways', staged(playGateways)],
  ['planner', staged(playPlanner)],
  ['discovery', staged(playDiscovery)],
  ['signals', new Signals()],
  ['undo', staged(playUndo, 100)],
]);
