// Orders that fail, are denied or are cancelled part of the way. Every write must end applied once, undone once, or
// named as standing. Some have a `key`, so that jobs take writes from each other while these are being undone.
import type { Receipt } from '../../../src/core/receipt/schema.js';
import type { Random } from '../random.js';
import { LATEST_COMMIT_MS } from '../scenario.js';
import { auditSpend } from '../stage/audit.js';
import { unlessLate } from '../stage/clerk.js';
import { recordOf } from '../stage/post-office.js';
import { catalogFor, habitsOf, parseJob, pickConfirming, sendStep } from '../stage/props.js';
import { Stage } from '../stage/stage.js';
import { auditUndo, UNDO } from '../stage/undo-audit.js';

const MAX_TURNS = 60;

function writeOrder(random: Random, to: string, isKeyed: boolean, usd: number) {
  const confirming = pickConfirming(random);
  // It names the record that it takes back, which only the write's output can tell it.
  const { id: _, effect: __, ...undo } = sendStep(UNDO, { to, text: '{% $string($output.id) %}' }, confirming);
  const shared = isKeyed && { key: 'one-for-all' };
  const steps = [
    sendStep('charge', { to }, confirming, { undo: { ...undo, approve: random.chance(0.1) } }),
    sendStep('hold', { to: isKeyed ? 'all' : to }, confirming, { undo, ...shared }),
    sendStep('reserve', { to, text: '{% $item %}' }, confirming, { undo, each: ['x', 'y'], concurrency: 2 }),
    sendStep('mail', { to }, confirming, { undo: 'none' }),
    sendStep('ship', { to }, confirming, { approve: random.chance(0.2) }),
  ].filter(({ id }) => id === 'charge' || (id === 'hold' ? isKeyed : random.chance(0.6)));
  const last = sendStep('close', { to, text: random.pick(['typo', 'Hello']) }, confirming, { undo });
  return parseJob({ budget: { usd }, ask: random.chance(0.9), steps: [...steps, last] });
}

export async function playUndo(random: Random, killAt?: number) {
  const stage = new Stage(random, habitsOf(random, ['rejected']));
  stage.killAt = killAt;
  const { office, time } = stage;
  const priceUsd = random.pick([0, 0, 1]);
  const catalog = catalogFor(office.habits, { priceUsd });
  const kills = random.pick([0, 0, 0.03]);
  const jobs = random.pick([1, 2, 3]);
  const engine = stage.engine(catalog);
  const ids: string[] = [];

  /** The person tells the truth, once nothing can land any more, or gives up. */
  async function answer({ id, waiting }: Receipt) {
    if (!waiting) return;
    await time.sleep(1000 + LATEST_COMMIT_MS + 100);
    const key = (await engine.state(id)).steps.find((step) => step.id === waiting.step)?.key;
    const effect = office.effects.find((one) => one.job === id && one.key === key);
    let choice = waiting.choices[0] === 'applied' && !effect ? 'not-applied' : waiting.choices[0];
    if (random.chance(0.25)) choice = 'deny';
    stage.note(`answers ${choice}`);
    const output = choice === 'applied' && effect ? recordOf(effect) : undefined;
    await engine.answer(id, { wait: waiting.id, choice, output, by: 'clerk' }).catch(unlessLate);
  }

  async function seeToEnd(id: string) {
    const follow = () =>
      stage.command(catalog, { kills, onStall: () => stage.start(follow()) }, (one) => one.follow(id));
    for (let turn = 0; turn < MAX_TURNS; turn++) {
      await follow();
      const receipt = await engine.receipt(id);
      if (receipt.status === 'waiting') await answer(receipt);
      else if (receipt.status !== 'running') return receipt;
    }
    throw new Error(`job ${id} does not end`);
  }

  async function runOrder(_: unknown, index: number) {
    await time.sleep(random.pick([0, 100, 400, 900, 1500, 3000]));
    const usd = random.pick([5, 8, 100]);
    const { id } = (await engine.submit({ job: writeOrder(random, `buyer${index}`, jobs > 1, usd) })).receipt;
    ids.push(id);
    const undo = random.chance(0.85);
    if (random.chance(0.4))
      time.after(random.between(0, 2000), () => stage.start(engine.cancel(id, undo ? 'clerk' : 'boss', { undo })));
    let receipt = await seeToEnd(id);
    for (let round = 0; round < 2 && receipt.status !== 'succeeded' && random.chance(0.5); round++) {
      const asked = random.pick(['undo', 'retry'] as const);
      if (await engine[asked](id, 'clerk').catch(unlessLate)) stage.note(`a person asks for ${asked}`);
      receipt = await seeToEnd(id);
    }
    auditSpend(stage, 'the budget', usd, ({ job }) => job === id);
  }

  await stage.play(
    (async () => {
      await Promise.all(Array.from({ length: jobs }, runOrder));
      // A cancel may come after its job has been retried, and a lost send may still land.
      await time.sleep(30_000);
      for (const id of ids) await seeToEnd(id);
      await time.sleep(30_000);
      for (const id of ids) auditUndo(stage, await engine.receipt(id), (await engine.events(id)).events);
    })(),
  );
  return stage;
}
