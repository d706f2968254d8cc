// Shows what a job would do when its routes break. It sends no write, and keeps nothing.
import { BywayError } from '../base/errors.js';
import { createEngine } from '../engine/engine.js';
import type { Ports } from '../engine/ports.js';
import type { Submission } from '../engine/service.js';
import { createWorld } from '../engine/world.js';
import type { DrillReport } from './report.js';
import { drillSteps } from './steps.js';
import { createThrowawayPorts } from './throwaway.js';

/** `offline` runs no route at all, and takes every secret to be there. */
export async function drill(real: Ports, submission: Submission, offline = false): Promise<DrillReport> {
  const ports = createThrowawayPorts(real);
  const about = { name: submission.job.name ?? submission.named ?? null, offline };
  if (submission.job.goal !== undefined) {
    if (offline) {
      const remedy = 'Drill it beside its catalog or on `byway serve`, without --offline.';
      throw new BywayError(
        'bad_input',
        `The drill of a goal asks the planner's model, and this one is offline. ${remedy}`,
      );
    }
    const result = await (await import('./goal.js')).drillGoal(ports, submission);
    return { ok: result.findings.length === 0, ...about, steps: [], ...result };
  }
  // A step with `recover: model` is admitted only if a model can be opened, and this drill asks none.
  const unasked = { converse: () => Promise.reject(new Error('a drill of declared steps asks no model')) };
  const engine = createEngine({ ...ports, models: { open: async () => unasked } });
  const state = await engine.state((await engine.submit(submission)).receipt.id);
  const world = createWorld(ports, state.created.id, await ports.catalog(submission.catalog));
  if (offline) world.hasSecret = async () => true;
  const { steps, undo, findings } = await drillSteps({ ports, world }, state, offline);
  return { ok: findings.length === 0, ...about, costUsd: 0, steps, undo, findings };
}
