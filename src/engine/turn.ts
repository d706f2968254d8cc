// Performs one turn of the planner.

import { BywayError } from '../base/errors.js';
import type { NewEvent } from '../core/ledger/events.js';
import type { Turn } from '../core/move.js';
import { outOfTime } from '../core/routing/budget.js';
import type { AttemptContext } from './attempt-context.js';

/** Gives nothing if the driver was stopped during the turn. The next driver then takes it again. */
export async function performTurn(
  context: AttemptContext,
  { turn, prompt, counted }: Turn,
): Promise<NewEvent | undefined> {
  const { ports, state, world, meter, controller } = context;
  let isTimeUp = false;
  const cancelTimer = ports.clock.after(state.timeUpAt - ports.clock.now(), () => {
    isTimeUp = true;
    controller.abort();
  });
  try {
    const model = await ports.models.open('planner', world.catalog);
    const answer = await model.converse({ prompt, counted, meter, signal: controller.signal });
    if ('reply' in answer) return { type: 'planner.replied', turn, ...answer };
    const cause = answer.throttled ? `. ${answer.failure.message}` : '';
    if (isTimeUp) return { type: 'planner.failed', failure: outOfTime(state, cause).failure };
    return controller.signal.aborted ? undefined : { type: 'planner.failed', failure: answer.failure };
  } catch (error) {
    if (!(error instanceof BywayError) || error.code === 'storage') throw error;
    return { type: 'planner.failed', failure: { class: 'route_unavailable', message: error.message } };
  } finally {
    cancelTimer();
  }
}
