// Equal writes that are each meant, with a `confirm` that may match another's record, or an older one.
import type { Random } from '../random.js';
import { auditEffects, auditReceipt, type Intention } from '../stage/audit.js';
import { seeThrough } from '../stage/clerk.js';
import { type Confirming, catalogFor, HOST, habitsOf, parseJob, sendStep } from '../stage/props.js';
import { Stage } from '../stage/stage.js';

/** A model that offers to list the messages. It cannot see them, so it says that there are none. */
const GUESS = {
  id: 'guess',
  does: 'list messages',
  effect: 'read',
  priceUsd: 0,
  account: 'main',
  model: { instruction: 'List them.' },
};

export async function playConfirms(random: Random) {
  // A person who looks too early is put right only by a `confirm` that works, and that knows its own record.
  const looksEarly = random.chance(0.15);
  const habits = {
    ...habitsOf(random),
    readFaultRate: looksEarly ? 0 : random.pick([0, 0.3, 0.6]),
    holdsLate: looksEarly,
  };
  const stage = new Stage(random, habits);
  const catalog = catalogFor(habits, { moreRoutes: [GUESS] });
  stage.sandbox = async () => ({ ok: true, result: [], named: true });
  const intentionOf: Intention = ({ key }) => `the write with the key ${key}`;
  stage.onReceipt = (receipt) => auditReceipt(stage, receipt, intentionOf);
  for (const to of random.pick([[], [], ['bob'], ['ann'], ['ann', 'ann']]))
    stage.office.store({ subject: 'reminder', to, text: 'Hello' }, { host: HOST });
  const manner = { catalog, kills: random.pick([0, 0.02, 0.06]), retries: 0.3, looksEarly };
  const loosely = random.pick<Confirming>(['by content', 'by content', 'by key or content']);

  async function runJob() {
    await stage.time.sleep(random.pick([0, 0, 150, 2000, 8000, 60_000]));
    const step = sendStep('reminder', { to: '{% $item %}' }, looksEarly ? 'by key, with no wait' : loosely, {
      each: random.pick([['ann'], ['ann'], ['ann'], ['ann', 'ann']]),
      concurrency: random.between(1, 2),
      output: { id: 'integer', state: 'string' },
      checks: ["$output.state = 'sent'"],
    });
    const { receipt } = await stage.engine(catalog).submit({ job: parseJob({ steps: [step] }) });
    await seeThrough(stage, receipt.id, manner);
  }

  await stage.play(Promise.all(Array.from({ length: random.between(1, 2) }, runJob)));
  auditEffects(stage, intentionOf);
  return stage;
}
