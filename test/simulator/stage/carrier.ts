// A carrier that calls back once for each address that it is sent, and holds a job's wait against what it has reported.
import { findStep, type JobState } from '../../../src/core/ledger/state.js';
import type { Signal } from '../../../src/core/signals/receive.js';
import type { Signalled } from '../../../src/engine/service.js';
import type { Effect } from './post-office.js';
import type { Stage } from './stage.js';

export const MAX_SECONDS = 20;

export const hasCallback = ({ subject }: Pick<Effect, 'subject'>) => subject === 'book' || subject === 'notice';

export class Carrier {
  /** When each record's callback was answered, by the record's id. */
  readonly #reportedAt = new Map<number, number>();

  constructor(
    private readonly stage: Stage,
    private readonly send: (job: string, signal: Signal) => Promise<Signalled | undefined>,
  ) {
    const dice = stage.random.fork('carrier');
    stage.office.onStore = (effect) => {
      if (!hasCallback(effect) || dice.chance(0.1)) return;
      stage.time.after(dice.pick([0, 400, 400, 2500, 7000, 30_000]), () => stage.start(this.#report(effect)));
    };
  }

  async #report({ id, job = '', key }: Effect) {
    const reply = await this.send(job, { name: 'delivered', data: { id }, from: key, by: 'carrier' });
    this.stage.note(`callbacks that were ${reply?.outcome}`);
    this.#reportedAt.set(id, this.stage.time.now);
  }

  /** The wait has the callback of the write before it, or else that did not come in time. */
  audit(state: JobState) {
    const { violations, office } = this.stage;
    const wait = findStep(state, 'delivery');
    const sender = state.steps.find(({ id }) => hasCallback({ subject: id }));
    if (!wait || !sender || wait.pendingAfterRewind) return;
    const { key } = sender.alreadyDone ?? sender;
    const effect = office.effects.find((one) => one.job === state.created.id && one.key === key);
    const hasRunOut = wait.failure?.class === 'budget';
    if (wait.signal) this.stage.note('callbacks that counted');
    if (wait.signal && (wait.signal.output as { id: number }).id !== effect?.id)
      violations.add('the callback of another write counted');
    if (hasRunOut && !effect) violations.add('a job waited for a callback that nobody had');
    const deadline = (wait.waitingSince ?? 0) + MAX_SECONDS * 1000;
    if (hasRunOut && effect && (this.#reportedAt.get(effect.id) ?? Number.POSITIVE_INFINITY) <= deadline)
      violations.add(`signal lost: the callback of record ${effect.id}`);
  }
}
