// A batch from a file is killed or left waiting, and its owner then takes rows out of the file and goes on.

import type { Random } from '../random.js';
import { auditEffects, type Intention } from '../stage/audit.js';
import { seeThrough, unlessLate } from '../stage/clerk.js';
import { catalogFor, habitsOf, parseJob, pickConfirming, sendStep } from '../stage/props.js';
import { Stage } from '../stage/stage.js';

const intentionOf: Intention = ({ to }) => String(to);
const given = (rows: object[]) => ({ 'rows.json': { bytes: Buffer.from(JSON.stringify(rows)) } });

export async function playMendedFiles(random: Random) {
  const stage = new Stage(random, habitsOf(random, ['rejected']));
  const { office, time, violations } = stage;
  const catalog = catalogFor({ ...office.habits }, { priceUsd: 0.001 });
  const rows = Array.from({ length: random.between(2, 4) }, (_, index) => ({ to: `person ${index}` }));
  const batch = sendStep('notice', { to: '{% $item.to %}' }, pickConfirming(random), {
    each: '$files."rows.json".json',
    key: random.chance(0.5) ? '{% $item.to %}' : undefined,
    attempts: random.pick([1, 6]),
    onFailure: 'continue',
  });
  const job = parseJob({ inputs: [{ name: 'rows.json' }], steps: [batch] });

  async function attend() {
    const { id } = (await stage.engine(catalog).submit({ job, inputs: given(rows) })).receipt;
    await stage.command(catalog, { kills: 0.1 }, (engine) => engine.follow(id));
    // A send of the driver that died may still be on its way.
    await time.sleep(Math.max(0, office.quietAt - time.now) + 100);
    const left = rows.filter(() => random.chance(0.5));
    const inputs = given(left);
    if (!(await stage.engine(catalog).retry(id, 'clerk', { inputs }).catch(unlessLate))) return;
    stage.note('mends');
    const since = office.calls.length;
    await seeThrough(stage, id, { catalog, kills: random.pick([0, 0.04]), retries: 0.5 });
    for (const { message } of office.calls.slice(since))
      if (message && !left.some(({ to }) => to === message.to))
        violations.add(`a row that is gone was sent: ${message.to}`);
  }

  await stage.play(attend());
  auditEffects(stage, intentionOf);
  return stage;
}
