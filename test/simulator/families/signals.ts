// Parcels are shipped, and a carrier signals each delivery: early, twice, late or never. The story is played once
// whole, and then with a crash of the driver or of the signal's receiver: at one edge of an append, or at each in turn.
import type { JobState } from '../../../src/core/ledger/state.js';
import type { JobSummary } from '../../../src/core/receipt/schema.js';
import type { Signal, SignalOutcome } from '../../../src/core/signals/receive.js';
import type { Engine } from '../../../src/engine/engine.js';
import { Random } from '../random.js';
import { auditEffects, auditReceipt, type Intention } from '../stage/audit.js';
import { answer } from '../stage/clerk.js';
import { catalogFor, habitsOf, parseJob, sendStep } from '../stage/props.js';
import { Stage } from '../stage/stage.js';
import { Process } from '../time.js';
import type { Family } from './index.js';

const MAX_SECONDS = 90;
const LOOK_EVERY_MS = 3000;
const EVERY_EDGE_ONE_IN = 20;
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

async function playOnce(seed: number, crashAt: number | undefined) {
  const random = new Random(seed);
  const stage = new Stage(random, { ...habitsOf(random), writeFaultRate: random.pick([0, 0, 0.2]) });
  const { time, disk } = stage;
  const catalog = catalogFor(stage.office.habits);
  const parcels = Array.from({ length: random.between(1, 3) }, (_, index) => `p${index}`);
  const job = writeJob(random, parcels);
  let edges = 0;

  /** Gives nothing if the process was killed. */
  function command<T>(work: (engine: Engine) => Promise<T>): Promise<T | undefined> {
    return new Promise((resolve, reject) => {
      const atAppend = (process: Process) => {
        if (edges++ !== crashAt) return;
        stage.note('kills');
        process.isDead = true;
        time.after(50, () => resolve(undefined));
      };
      work(stage.engine(catalog, new Process(time), { atAppend })).then(resolve, reject);
    });
  }

  async function serve(id: string) {
    for (; ; await time.sleep(LOOK_EVERY_MS)) {
      const summary = disk.heads.get(id)?.summary as JobSummary;
      if (summary.status === 'waiting') await answer(stage, id, { catalog, kills: 0 });
      else if (summary.status !== 'running') return;
      else if (isDue(summary, time.now))
        await command((engine) => engine.drive(id, { resumes: true, sleepsUntil: () => !summary.awaiting }));
    }
  }

  /** A sender that gets no reply sends again. */
  async function send(id: string, signal: Signal): Promise<Told> {
    for (;;) {
      const reply = await command((engine) => engine.signal(id, signal));
      if (!reply) continue;
      stage.note(`signals that were ${reply.outcome}`);
      return { outcome: reply.outcome, at: time.now };
    }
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
  return { stage, edges };
}

export class Signals implements Family {
  readonly #counts = new Map<string, number>();

  async play(seed: number, isAlone: boolean, edge: number | undefined): Promise<string[]> {
    const { stage, edges } = await playOnce(seed, edge);
    if (isAlone) console.log(stage.transcript());
    const violations = [...stage.violations];
    this.#count([...stage.seen, ...stage.office.effects.map(() => 'effects')]);
    const all = Array.from({ length: edge === undefined ? edges : 0 }, (_, index) => index);
    for (const crashAt of all.filter((one) => seed % EVERY_EDGE_ONE_IN === 0 || one === seed % edges)) {
      const crashed = (await playOnce(seed, crashAt)).stage;
      violations.push(...[...crashed.violations].map((violation) => `with a crash at edge ${crashAt}: ${violation}`));
      this.#count(crashed.seen.filter((what) => what === 'kills'));
    }
    return violations;
  }

  #count(seen: string[]): void {
    for (const what of seen) this.#counts.set(what, (this.#counts.get(what) ?? 0) + 1);
  }

  report(): void {
    for (const what of [...this.#counts.keys()].sort()) console.log(`  ${what}: ${this.#counts.get(what)}`);
  }
}
