// Parcels are shipped, and a carrier signals each delivery: early, twice, late or never.
import type { JobState } from '../../../src/core/ledger/state.js';
import type { JobSummary } from '../../../src/core/receipt/schema.js';
import type { Signal, SignalOutcome } from '../../../src/core/signals/receive.js';
import type { Random } from '../random.js';
import { auditEffects, auditReceipt, type Intention } from '../stage/audit.js';
import { answer } from '../stage/clerk.js';
import { catalogFor, habitsOf, parseJob, sendStep } from '../stage/props.js';
import { Stage } from '../stage/stage.js';

const MAX_SECONDS = 90;
const LOOK_EVERY_MS = 3000;
const intentionOf: Intention = ({ subject, to }) => `${subject} ${to}`;

function writeJob(random: Random, parcels: string[]) {
  const each = { each: parcels };
  const delivery = {
    id: 'delivery',
    wait: { signal: 'delivered', maxSeconds: MAX_SECONDS },
    output: { parcel: 'string', state: 'string' },
    checks: ["$output.state = 'delivered'", '$output.parcel = $item'],
    onFailure: 'continue',
  };
  const steps = [
    sendStep('ship', { to: '{% $item %}' }, 'by key', { ...each, approve: random.chance(0.2) }),
    { id: 'pause', wait: { seconds: random.pick([0, 20]) } },
    { ...delivery, ...each },
    sendStep('notify', { to: '{% $item.parcel %}' }, 'by key', { each: '$steps.delivery', if: '$item != null' }),
  ];
  return parseJob({ steps });
}

/** What a server can tell from the job's row alone. */
function isDue({ status, awaiting }: JobSummary, now: number): boolean {
  return status === 'running' && (!awaiting || (awaiting.until !== undefined && Date.parse(awaiting.until) <= now));
}

interface Told {
  outcome: SignalOutcome;
  at: number;
}

function auditWaits(stage: Stage, state: JobState, told: (Told | undefined)[]) {
  const hashes = state.signals?.map(({ hash }) => hash) ?? [];
  if (new Set(hashes).size < hashes.length) stage.violations.add('a signal was kept twice');
  for (const [index, reply] of told.entries()) {
    const step = state.steps.find(({ id }) => id === `delivery[${index}]`);
    if (!step) continue;
    const deadline = (step.waitingSince ?? 0) + MAX_SECONDS * 1000;
    const isTaken = step.status === 'succeeded';
    const mustCount = reply && (reply.at <= deadline || reply.outcome === 'counted');
    stage.note(isTaken ? 'waits that got their signal' : 'waits that ran out');
    if (mustCount && !isTaken) stage.violations.add(`signal lost: ${step.id}, although it was ${reply.outcome}`);
    if (isTaken && (!reply || reply.outcome === 'late')) stage.violations.add(`false "done": ${step.id}`);
    if (!isTaken && state.updatedAt < deadline) stage.violations.add(`${step.id} was given up early`);
    const mails = stage.office.effects.filter(({ subject, to }) => subject === 'notify' && to === `p${index}`);
    if (state.status === 'succeeded' && mails.length !== Number(isTaken))
      stage.violations.add(`${mails.length} mails for ${step.id}, which ${step.status}`);
  }
}

export async function playSignals(random: Random, killAt?: number) {
  const stage = new Stage(random, { ...habitsOf(random), writeFaultRate: random.pick([0, 0, 0.2]) });
  const { time, disk } = stage;
  const catalog = catalogFor(stage.office.habits);
  const parcels = Array.from({ length: random.between(1, 3) }, (_, index) => `p${index}`);
  const job = writeJob(random, parcels);
  const kills = random.pick([0, 0.02]);
  stage.killAt = killAt;

  async function serve(id: string) {
    for (; ; await time.sleep(LOOK_EVERY_MS)) {
      const summary = disk.heads.get(id)?.summary as JobSummary;
      if (summary.status === 'waiting') await answer(stage, id, { catalog, kills, mayCrash: true });
      else if (summary.status !== 'running') return;
      else if (isDue(summary, time.now))
        await stage.command(catalog, { kills }, (engine) =>
          engine.drive(id, { resumes: true, sleepsUntil: () => !summary.awaiting }),
        );
    }
  }

  async function send(id: string, signal: Signal): Promise<Told> {
    const reply = await stage.request('signal', catalog, kills, (engine) => engine.signal(id, signal));
    if (!reply) throw new Error('a signal was refused');
    stage.note(`signals that were ${reply.outcome}`);
    return { outcome: reply.outcome, at: time.now };
  }

  async function carry(id: string, parcel: string, item: number): Promise<Told | undefined> {
    const dice = random.fork(parcel);
    const way = dice.pick(['by item', 'by checks', 'by callback']);
    const report = async (state: string) => {
      await time.sleep(dice.pick([0, 5, 150, 3000, 21_000, 21_000, 100_000]));
      const shipped = stage.office.effects.find(({ subject, to }) => subject === 'ship' && to === parcel);
      const address = { 'by item': { item }, 'by callback': { from: shipped?.key } }[way];
      return { name: 'delivered', data: { parcel, state }, by: 'carrier', ...address };
    };
    if (dice.chance(0.5)) await send(id, await report('in_transit'));
    if (dice.chance(0.15)) return undefined;
    const signal = await report('delivered');
    const told = await send(id, signal);
    const again = dice.chance(0.4) ? await send(id, signal) : undefined;
    if (again && again.outcome !== 'duplicate' && again.outcome !== 'late')
      stage.violations.add('a signal counted twice');
    return told;
  }

  async function play() {
    const engine = stage.engine(catalog);
    const { id } = (await engine.submit({ job })).receipt;
    const [told] = await Promise.all([Promise.all(parcels.map((one, item) => carry(id, one, item))), serve(id)]);
    auditWaits(stage, await engine.state(id), told);
    auditReceipt(stage, await engine.receipt(id), intentionOf);
  }

  await stage.play(play());
  auditEffects(stage, intentionOf);
  return stage;
}
