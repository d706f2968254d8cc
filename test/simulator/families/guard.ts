// Programs with a guarded refund, in several sessions of one caller. They race, die, and lose their keeper's replies.
import {
  type CallReply,
  type CallRequest,
  callRequestSchema,
  REPORT_GRACE_MS,
  type Run,
  type RunOutcome,
  type RunReport,
} from '../../../src/core/guard/protocol.js';
import type { Receipt } from '../../../src/core/receipt/schema.js';
import type { Random } from '../random.js';
import { LATEST_COMMIT_MS } from '../scenario.js';
import { unlessLate } from '../stage/clerk.js';
import { ABSENT_AFTER_SECONDS, catalogFor, habitsOf } from '../stage/props.js';
import { Stage } from '../stage/stage.js';

const PRICE_USD = 0.1;
const MOST_CALLS = 4;
/** A tool that ignores its signal makes its write this long after it began. */
const SLOW_MS = 20_000;
const PATIENCE_MS = 90_000;

interface Program {
  name: string;
  /** Its session has the order's name as its key, and is meant to refund that order once. */
  order: string;
  isDead: boolean;
}

export async function playGuard(random: Random) {
  const stage = new Stage(random, habitsOf(random));
  const { time, violations } = stage;
  const [usd, allowance] = [random.pick([0.25, 5, 5, 5]), random.pick([2, 20, 20])];
  const policy = { budget: { usd }, allow: { writes: { refund: allowance } } };
  const catalog = catalogFor(stage.office.habits, { policy });
  const kills = random.pick([0, 0.03, 0.1]);
  const isOneMachine = random.chance(0.7);
  const looksBy = random.pick([undefined, 'order', 'key']);
  const readsKey = random.chance(0.6);
  const confirm = looksBy && { absentAfterSeconds: ABSENT_AFTER_SECONDS };
  const tool = { name: 'refund', guard: ['refund'], effect: 'write', fallbacks: 0, checks: [], confirm };
  const terms = { priceUsd: PRICE_USD, timeoutSeconds: 1 };
  const programs: Program[] = [];
  const refunds: { order: string; key?: string }[] = [];
  const findRefund = (order: string) => refunds.find((one) => one.order === order);
  let runs = 0;
  let quietAt = 0;

  function send(request: object, key: string, caller = 'shop') {
    const parsed = callRequestSchema.parse({ ...request, session: { key } });
    return stage.command(catalog, { kills, onStall() {} }, (engine) => engine.call(parsed, { caller }));
  }

  /** Sends the request until its reply arrives, or the program has died together with its keeper. */
  async function ask(program: Program, request: object): Promise<{ reply: CallReply; tookMs: number } | undefined> {
    while (!program.isDead) {
      const sentAt = time.now;
      const { value, refusal } = await send(request, program.order);
      if (refusal) throw refusal;
      if (value && !random.chance(0.1)) return { reply: value, tookMs: time.now - sentAt };
      if (value) stage.note('replies that were lost');
      else program.isDead = random.chance(0.5);
    }
    return undefined;
  }

  async function refund(program: Program, { key }: Run, fault: string): Promise<RunOutcome> {
    const record = { order: program.order, ...(readsKey && { key }) };
    const apply = () => stage.note('refunds', JSON.stringify(refunds[refunds.push(record) - 1]));
    runs += 1;
    quietAt = Math.max(quietAt, time.now + SLOW_MS);
    if (fault === 'slow') await time.sleep(SLOW_MS);
    if (fault === 'late commit') time.after(random.between(0, LATEST_COMMIT_MS), apply);
    else if (fault !== 'lost request' && !program.isDead) apply();
    await time.sleep(random.between(5, 200));
    if (random.chance(kills * 2)) program.isDead = true;
    if (fault === 'none' || fault === 'slow') return { kind: 'returned', value: record };
    return { kind: 'threw', failure: { class: 'ambiguous_completion', message: fault }, mayHaveApplied: true };
  }

  async function perform(program: Program, run: Run, claim: string, tookMs: number): Promise<RunReport> {
    const { job } = run;
    if (tookMs >= run.timeoutMs + REPORT_GRACE_MS)
      return { job, claim, outcome: { kind: 'unstarted', reason: 'its turn came too late' } };
    if (run.function === 'confirm') {
      const found = looksBy === 'key' ? refunds.find(({ key }) => key === run.key) : findRefund(program.order);
      return { job, claim, outcome: { kind: 'returned', value: found ?? null }, readKey: looksBy === 'key' };
    }
    const fault = random.pick(['none', 'none', 'lost request', 'lost reply', 'late commit', 'slow']);
    const report = (outcome: RunOutcome) => ({ job, claim, outcome, readKey: readsKey });
    const running = refund(program, run, fault).then(report);
    if (fault !== 'slow') return running;
    stage.start(running.then((late) => exchange(program, { job, report: late }, true)));
    await time.sleep(run.timeoutMs);
    return report({ kind: 'overdue' });
  }

  /** A program's side of one call, as src/library/guard/exchange.ts has it in real time. */
  async function exchange(program: Program, first: object, readsOnly = false): Promise<CallReply | undefined> {
    let { call, job, report, settling } = first as Partial<CallRequest>;
    const giveUpAt = time.now + PATIENCE_MS;
    for (;;) {
      const id = `claim ${random.between(0, 2 ** 30)}`;
      const claim = time.now < giveUpAt ? { id, process: program.name, readsOnly } : undefined;
      const gone = Object.fromEntries(programs.map(({ name, isDead }) => [name, isOneMachine && isDead]));
      const answered = await ask(program, { ...(job ? { job } : { call }), report, settling, claim, gone });
      if (!answered || answered.reply.receipt) return answered?.reply;
      const { reply, tookMs } = answered;
      [job, settling] = [job ?? reply.job, reply.settling ?? settling];
      report = reply.run && (await perform(program, reply.run, id, tookMs));
      if (!report) await time.sleep(Math.min(Math.max(reply.wait?.ms ?? 500, 1), 1500));
    }
  }

  /** A person looks once nothing is under way, and answers truthfully. */
  async function settle({ id, waiting }: Receipt, order: string) {
    if (waiting?.about !== 'write') return;
    while (time.now <= quietAt) await time.sleep(quietAt - time.now + 500);
    const output = findRefund(order);
    const choice = output ? 'applied' : 'not-applied';
    stage.note(`answers of "${choice}"`, id);
    await stage.engine(catalog).answer(id, { wait: waiting.id, choice, output, by: 'clerk' }).catch(unlessLate);
  }

  /** A program that has the session to itself calls again in other words, until it is told of the refund. */
  async function pursue(order: string, rewords: boolean) {
    for (let tries = 0; tries < MOST_CALLS; tries++) {
      const program = { name: `program ${programs.length}`, order, isDead: false };
      programs.push(program);
      const input = { order, reason: rewords ? random.pick(['damaged', 'broken']) : 'damaged' };
      const call = { tool: { ...tool, ...terms }, input, approve: false };
      const { receipt, tellsOf = [] } = (await exchange(program, { call })) ?? {};
      stage.note(`calls that ended as ${receipt?.status ?? 'killed'}`, `${receipt?.id} ${JSON.stringify(input)}`);
      if (receipt?.status === 'succeeded' && !findRefund(order)) violations.add(`false "done": no refund of ${order}`);
      if (tellsOf.length > 0) return void (await ask(program, { delivered: tellsOf }));
      if (!receipt) continue;
      if (random.chance(0.2) && (await send({ job: receipt.id }, order, 'neighbour')).value)
        violations.add("a caller was let into another's session");
      if (random.chance(0.7)) await settle(receipt, order);
      await time.sleep(random.pick([10, 1000, 30_000]));
    }
  }

  const pursuits = ['A', 'B', 'C'].flatMap((order) =>
    random.chance(0.5) ? [pursue(order, true)] : [pursue(order, false), pursue(order, false)],
  );
  await stage.play(Promise.all(pursuits));
  for (const one of refunds) if (one !== findRefund(one.order)) violations.add(`effect twice: refund of ${one.order}`);
  if (runs * PRICE_USD > usd) violations.add(`spend past the caller's budget: ${runs} runs`);
  if (refunds.length > allowance) violations.add(`writes past the caller's allowance: ${refunds.length}`);
  return stage;
}
