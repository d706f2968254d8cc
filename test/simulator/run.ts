// One seed: the real engine against a faulty provider, with drivers that crash, pause, stop and race.

import type { JobSummary, Receipt } from '../../src/core/receipt/schema.js';
import { createEngine } from '../../src/engine/engine.js';
import { learnedRoutes } from '../../src/engine/learned-service.js';
import type { Head } from '../../src/engine/ports.js';
import { jobSchema } from '../../src/language/job.js';
import { violationsOf } from './invariants.js';
import { learningViolations, review, withInstructions } from './learning.js';
import { Person } from './person.js';
import { Disk, portsOf, type Surroundings, simCatalog } from './ports.js';
import { Provider, type Sent } from './provider.js';
import { Random } from './random.js';
import { catalogOf, generate, isWellEquipped, jobOf, SECRET } from './scenario.js';
import { sweep } from './sweep.js';
import { Process, START, Time } from './time.js';

export const FAULTS_LAST_MS = 120_000;
const LIMIT_MS = 3 * 3600_000;
const MAX_ANSWERS = 4;

export interface JobResult {
  status: Receipt['status'];
  /** Nobody answered, retried or cancelled. */
  unattended: boolean;
  /** It succeeded, with every step done and every effect there exactly once. */
  complete: boolean;
}

export interface Run {
  violations: string[];
  jobs: JobResult[];
  appends: number;
  /** The requests that learned recipes sent. */
  replays: Sent[];
  wellEquipped: boolean;
  /** The ledgers and the provider's record. Equal seeds give equal text. */
  transcript(): string;
}

/** With `crashAt`, the only trouble that drivers have is one crash, at that edge of an append: two edges to each. */
export async function runSeed(seed: number, crashAt?: number, learns = false): Promise<Run> {
  const root = new Random(seed);
  const generated = generate(root.fork('scenario'));
  const scenario = learns ? withInstructions(generated) : generated;
  const time = new Time();
  const provider = new Provider(scenario, root.fork('provider'), time, START + FAULTS_LAST_MS);
  const random = root.fork('drivers');
  const trouble = crashAt === undefined ? random.pick([0, 0, 0.02, 0.08]) : 0;
  const job = jobSchema.parse(JSON.parse(JSON.stringify(jobOf(scenario))));
  const errors: string[] = [];
  const disk = new Disk();
  /** How to start another driver for the job that a process drives. */
  const restarts = new Map<Process, () => void>();
  let edges = 0;
  let sawEverything = true;

  const around: Surroundings = {
    disk,
    provider,
    catalog: simCatalog(catalogOf(scenario)),
    random: root.fork('latency'),
    atAppend(process) {
      const restart = restarts.get(process);
      if (!restart || process.isDead) return;
      const isHit = edges++ === crashAt || (random.chance(trouble) && time.now < START + FAULTS_LAST_MS);
      if (!isHit) return;
      sawEverything = false;
      if (crashAt === undefined && random.chance(0.4)) process.pause(random.pick([2000, 12_000, 19_000, 40_000]));
      else process.isDead = true;
      time.after(random.pick([100, 3000, 10_000]), restart);
    },
  };
  const outsider = createEngine({ ...portsOf(new Process(time), around), health: undefined });
  const person = new Person(outsider, provider, time, root.fork('person'));
  const approvedAt = learns && review(learnedRoutes(outsider.ports), time, root.fork('review'));
  const noting = (work: Promise<unknown>) => void work.catch((error) => errors.push(`Byway threw: ${error.stack}`));

  function start(name: string) {
    const ids = new Set<string>();
    let answers = 0;
    let isAttended = false;
    let isBusy = false;
    let hasRetried = false;

    async function attend(receipt: JobSummary) {
      if (isBusy || answers >= MAX_ANSWERS) return;
      const retries = receipt.status === 'failed' && !hasRetried && random.chance(0.3);
      if (receipt.status !== 'waiting' && !retries) return;
      [isBusy, isAttended] = [true, true];
      answers += 1;
      if (retries) {
        hasRetried = true;
        await time.sleep(random.pick([100, 9000]));
        person.decided.push({ ref: name, choice: 'reopen', question: '', at: time.now });
        await outsider.retry(receipt.id, 'simulator');
      } else if (random.chance(0.2)) await outsider.resume(receipt.id);
      else await person.answer(name, receipt);
      isBusy = false;
      drive();
    }

    function drive() {
      const process = new Process(time);
      const engine = createEngine(portsOf(process, around));
      const stop = new AbortController();
      restarts.set(process, drive);
      if (random.chance(trouble * 2) && time.now < START + FAULTS_LAST_MS) {
        sawEverything = false;
        process.after(random.between(0, 2000), () => stop.abort());
      }
      noting(
        engine.submit({ job, key: name, params: { job: name } }).then(async ({ receipt: { id } }) => {
          ids.add(id);
          const receipt = await engine.follow(id, { signal: stop.signal });
          if (receipt.status === 'running') drive();
          else await attend((disk.heads.get(id) as Head).summary);
        }),
      );
    }

    drive();
    // The same request again, at the same instant or later, with a driver of its own.
    if (random.chance(0.3)) time.after(random.pick([0, 0, 300, 60_000]), drive);
    if (random.chance(0.02)) {
      time.after(random.between(20, 3000), () => {
        sawEverything = false;
        isAttended = true;
        for (const id of ids) noting(outsider.cancel(id, 'simulator'));
      });
    }
    return { name, ids, isAttended: () => isAttended };
  }

  const started = [start('j0')];
  for (let index = 1; index < scenario.jobs; index++) time.after(index * 6000, () => started.push(start(`j${index}`)));
  if (!(await time.run(START + LIMIT_MS))) errors.push('the job neither ended nor waits');

  const jobs: JobResult[] = [];
  for (const { name, ids, isAttended } of started) {
    if (ids.size !== 1) errors.push(`one key made ${ids.size} jobs`);
    for (const id of ids) {
      const receipt = await outsider.receipt(id);
      errors.push(...violationsOf({ scenario, provider, decided: person.decided, job: name, receipt, sawEverything }));
      const isDone = ({ id: step, status, contract }: Receipt['steps'][number]) =>
        status === 'succeeded' && (contract?.effect !== 'write' || provider.effectsOf(`${name}/${step}`).length === 1);
      jobs.push({
        status: receipt.status,
        unattended: !isAttended(),
        complete: receipt.status === 'succeeded' && receipt.steps.every(isDone),
      });
    }
  }
  if (approvedAt) errors.push(...learningViolations(provider, approvedAt));
  const ledgers = [...disk.commits.values()].flat().map(({ text }) => text);
  if ([...ledgers, ...disk.memory.values()].some((text) => text.includes(SECRET))) errors.push('a secret was stored');
  if (person.lateAnswersTaken > 0) errors.push('a second answer was taken');
  const transcript = () => {
    const requests = provider.requests.map(
      ({ route, ref, at, fault }) => `+${at - START} ms ${route.id} ${ref} ${fault ?? 'ok'}`,
    );
    return [JSON.stringify(scenario), ...ledgers, ...requests, JSON.stringify(provider.effects)].join('\n');
  };
  return {
    violations: errors,
    jobs,
    replays: provider.requests.filter(({ sender }) => sender?.recipe),
    appends: Math.ceil(edges / 2),
    wellEquipped: isWellEquipped(scenario),
    transcript,
  };
}

/** Runs the seed once for each edge of each of its appends, with a crash there. */
export async function sweepSeed(seed: number) {
  const { appends } = await runSeed(seed, -1);
  const runs = appends * 2;
  return { violations: await sweep(runs, async (edge) => (await runSeed(seed, edge)).violations), runs };
}
