// Orders that fail, are denied or are cancelled part of the way. Every write must end applied once, undone once, or
// named as standing. Some have a `key`, so that jobs take writes from each other while these are being undone.
// Most hand a carrier a callback and wait for it, and no callback may be lost.
import type { Receipt } from '../../../src/core/receipt/schema.js';
import type { Engine } from '../../../src/engine/engine.js';
import type { Random } from '../random.js';
import { LATEST_COMMIT_MS } from '../scenario.js';
import { auditSpend } from '../stage/audit.js';
import { Carrier, MAX_SECONDS } from '../stage/carrier.js';
import { catalogFor, habitsOf, parseJob, pickConfirming, sendStep } from '../stage/props.js';
import { Stage } from '../stage/stage.js';
import { auditSuccess, auditUndo, UNDO } from '../stage/undo-audit.js';

const MAX_TURNS = 60;
const LOOK_EVERY_MS = 3000;

function writeOrder(random: Random, to: string, isKeyed: boolean, usd: number) {
  const confirming = pickConfirming(random);
  // It names the record that it takes back, which only the write's output can tell it.
  const { id: _, effect: __, ...undo } = sendStep(UNDO, { to, text: '{% $string($output.id) %}' }, confirming);
  const shared = isKeyed && { key: 'one-for-all' };
  const address = { text: "{% $callback('delivered') %}" };
  const booking = random.pick([
    sendStep('book', { to, ...address }, confirming, { undo }),
    sendStep('notice', { to, ...address }, confirming, { undo: 'none', key: to }),
    sendStep('notice', { to: 'all', ...address }, confirming, { undo: 'none', key: 'one-notice' }),
  ]);
  const delivery = {
    id: 'delivery',
    wait: { signal: 'delivered', maxSeconds: MAX_SECONDS },
    output: { id: 'integer' },
  };
  const steps = [
    sendStep('charge', { to }, confirming, { undo: { ...undo, approve: random.chance(0.1) } }),
    sendStep('hold', { to: isKeyed ? 'all' : to }, confirming, { undo, ...shared }),
    sendStep('reserve', { to, text: '{% $item %}' }, confirming, { undo, each: ['x', 'y'], concurrency: 2 }),
    sendStep('mail', { to }, confirming, { undo: 'none' }),
    sendStep('ship', { to }, confirming, { approve: random.chance(0.2) }),
  ].filter(({ id }) => id === 'charge' || (id === 'hold' ? isKeyed : random.chance(0.4)));
  const carried = random.chance(0.7) ? [booking, delivery] : [];
  const onFailure = random.pick(['fail', 'fail', 'continue']);
  const last = sendStep('close', { to, text: random.pick(['typo', 'Hello']) }, confirming, { undo, onFailure });
  return parseJob({ budget: { usd }, ask: random.chance(0.9), steps: [...steps, ...carried, last] });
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
  const request = <T>(name: string, work: (engine: Engine) => Promise<T>) => stage.request(name, catalog, kills, work);
  const carrier = new Carrier(stage, (id, signal) => request('signal', (one) => one.signal(id, signal)));
  const successes: Receipt[] = [];

  /** The person tells the truth, once nothing can land any more, or gives up. */
  async function answer({ id, waiting }: Receipt) {
    if (!waiting) return;
    await time.sleep(1000 + LATEST_COMMIT_MS + 100);
    const key = (await engine.state(id)).steps.find((step) => step.id === waiting.step)?.key;
    const effect = office.effects.find((one) => one.job === id && one.key === key);
    let choice = waiting.choices[0] === 'applied' && !effect ? 'not-applied' : waiting.choices[0];
    if (random.chance(0.25)) choice = 'deny';
    stage.note(`answers ${choice}`);
    const output = choice === 'applied' && effect ? { id: effect.id } : undefined;
    await request('answer', (one) => one.answer(id, { wait: waiting.id, choice, output, by: 'clerk' }));
  }

  async function seeToEnd(id: string) {
    const follow = () =>
      stage.command(catalog, { kills, onStall: () => stage.start(follow()) }, (one) => one.follow(id));
    for (let turn = 0; turn < MAX_TURNS; turn++) {
      await follow();
      const receipt = await engine.receipt(id);
      carrier.audit(await engine.state(id));
      if (receipt.status === 'succeeded') successes.push(receipt);
      if (receipt.status === 'waiting') await answer(receipt);
      else if (receipt.status !== 'running') return receipt;
      else if (receipt.awaiting) await time.sleep(LOOK_EVERY_MS);
    }
    throw new Error(`job ${id} does not end`);
  }

  async function runOrder(_: unknown, index: number) {
    await time.sleep(random.pick([0, 100, 400, 900, 1500, 3000]));
    const usd = random.pick([5, 8, 100]);
    const { id } = (await engine.submit({ job: writeOrder(random, `buyer${index}`, jobs > 1, usd) })).receipt;
    ids.push(id);
    const undo = random.chance(0.75);
    const cancel = () => request('cancel', (one) => one.cancel(id, undo ? 'clerk' : 'boss', { undo }));
    if (random.chance(0.4)) time.after(random.between(0, random.pick([2000, 6000])), () => stage.start(cancel()));
    let receipt = await seeToEnd(id);
    for (let round = 0; round < 2 && random.chance(0.6); round++) {
      const asked = receipt.undoStop && random.chance(0.7) ? 'undo' : 'retry';
      const isReopened = await request(asked, (one) => one[asked](id, 'clerk'));
      if (isReopened && receipt.status === 'succeeded' && random.chance(0.6)) {
        stage.note('jobs that were cancelled after a success');
        await cancel();
      }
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
      for (const receipt of successes) auditSuccess(stage, receipt);
    })(),
  );
  return stage;
}
