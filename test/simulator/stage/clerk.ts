// Someone who sees a job through: they start its drivers again, and answer its questions from the provider's record.

import type { Wait } from '../../../src/core/ledger/events.js';
import { type FrozenStep, getStep } from '../../../src/core/ledger/state.js';
import type { Receipt } from '../../../src/core/receipt/schema.js';
import type { Engine } from '../../../src/engine/engine.js';
import type { Catalog } from '../../../src/language/catalog.js';
import { recordOf } from './post-office.js';
import type { Stage } from './stage.js';

const MAX_TURNS = 8;

export interface Manner {
  catalog: Catalog;
  kills: number;
  /** Whether they approve. Without it, they do. */
  approves?(wait: Wait, step: FrozenStep): boolean;
  /** They look at once and answer later, so that their `not-applied` may be out of date. */
  looksEarly?: boolean;
  /** How likely they are to retry a job that failed. */
  retries?: number;
  /** The process that takes their answer can be killed, as a driver can. */
  mayCrash?: boolean;
}

/** Another driver or person may have moved the job on meanwhile. */
export const unlessLate = (error: { code?: string }) => (error.code === 'conflict' ? undefined : Promise.reject(error));

export async function answer(stage: Stage, id: string, { catalog, kills, approves, looksEarly, mayCrash }: Manner) {
  const { time, office } = stage;
  const engine = stage.engine(catalog);
  const state = await engine.state(id);
  const wait = state.waiting;
  if (!wait) return;
  const give = (choice: string, output?: ReturnType<typeof recordOf>) => {
    stage.note(`answers to "${wait.about}"`, `${id} ${wait.step} ${choice}`);
    const send = (to: Engine) => to.answer(id, { wait: wait.id, choice, output, by: 'clerk' });
    return mayCrash ? stage.request('answer', catalog, kills, send) : send(engine).catch(unlessLate);
  };
  if (wait.about === 'question') return give('done');
  const step = getStep(state, wait.step) as FrozenStep;
  if (wait.about === 'other-job') return time.sleep(3000).then(() => give('retry'));
  if (wait.about !== 'write') return give(approves?.(wait, step) === false ? 'deny' : wait.choices[0]);

  const look = () => office.effects.find(({ key }) => key === step.key);
  const early = look();
  const stillOutUntil = Date.parse(/could still go out until (\S+Z)/.exec(wait.question)?.[1] ?? '') || 0;
  await time.sleep(stillOutUntil - time.now - time.skew);
  await time.sleep(Math.max(0, office.quietAt - time.now) + 100);
  const effect = looksEarly ? early : look();
  return effect ? give('applied', { ...recordOf(effect), state: 'sent' }) : give('not-applied');
}

/** Gives the job's last receipt. */
export async function seeThrough(stage: Stage, id: string, manner: Manner): Promise<Receipt | undefined> {
  const { random } = stage;
  const { catalog, kills, retries = 0 } = manner;
  const follow = async () => {
    const { value, refusal } = await stage.command(catalog, { kills, onStall: race }, (engine) => engine.follow(id));
    if (refusal) throw refusal;
    if (value) stage.onReceipt(value);
    return value;
  };
  const race = () => stage.start(follow());
  if (random.chance(0.15)) race();
  let receipt: Receipt | undefined;
  for (let turn = 0; turn < MAX_TURNS; turn++) {
    receipt = await follow();
    if (!receipt || receipt.status === 'running') continue;
    if (receipt.status === 'waiting') await answer(stage, id, manner);
    else if (receipt.status !== 'failed' || !random.chance(retries)) break;
    else await stage.engine(catalog).retry(id, 'clerk').catch(unlessLate);
  }
  return receipt;
}
