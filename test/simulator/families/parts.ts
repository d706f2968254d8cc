// A checkout of several requests in a browser, which breaks off anywhere, with every way on offer to send it again.
import type { AttemptRequest } from '../../../src/engine/transport.js';
import { judgeReply } from '../../../src/replies/judge-reply.js';
import { noReply, notSent } from '../../../src/replies/outcomes.js';
import { simCatalog } from '../ports.js';
import type { Random } from '../random.js';
import { auditEffects } from '../stage/audit.js';
import { unlessLate } from '../stage/clerk.js';
import { ABSENT_AFTER_SECONDS, HOST, habitsOf, parseJob } from '../stage/props.js';
import { Stage } from '../stage/stage.js';
import type { Process } from '../time.js';

const PARTS = ['cart', 'address', 'order'];
const SHOP = new URL(`https://${HOST}/messages`);
const MAX_TURNS = 8;

const toMessage = (subject: string, reference: string) => ({ subject, reference, to: 'ann', text: 'Hello' });

function catalogOf(random: Random) {
  const recipe = PARTS.map((name) => ({ click: { text: `${name} {$key}` }, commit: true }));
  const checkOut = {
    does: 'check out',
    effect: 'write',
    priceUsd: 0,
    timeoutSeconds: 3,
    idempotency: random.pick([undefined, { seconds: 86_400 }]),
    browser: { url: SHOP.href, recipe, instruction: 'Check out with {$key}.' },
  };
  const list = { id: 'list', does: 'list messages', effect: 'read', priceUsd: 0, http: { url: SHOP.href } };
  return simCatalog({ routes: [{ ...checkOut, id: 'web' }, { ...checkOut, id: 'spare' }, list] });
}

/** Like a browser, it has each part stored, and then sends it unless the attempt is over. */
async function checkOut(stage: Stage, request: AttemptRequest, process: Process) {
  const { job, step, key } = request;
  if (stage.random.chance(0.2)) return { ...notSent('route_unavailable', 'the page has changed'), sent: true };
  for (const part of PARTS) {
    await process.sleep(stage.random.between(5, 200));
    await request.recordWrite?.(`POST /${part}`, true);
    if (process.isDead) return new Promise<never>(() => {});
    if (process.now() >= request.deadline) return noReply(request, 'the attempt is over');
    const reply = stage.office.receive({
      url: SHOP,
      job,
      step,
      key,
      micros: 0,
      process,
      message: toMessage(part, key),
    });
    if (typeof reply === 'string' || reply.status !== 201) return noReply(request, `${part} failed`);
  }
  return judgeReply(request, { body: null });
}

export async function playParts(random: Random) {
  // A careless person says "not applied" and undoes nothing. Only a `confirm` that works can put that right.
  const isCareless = random.chance(0.3);
  const habits = { ...habitsOf(random), honoursKeys: false, ...(isCareless && { readFaultRate: 0 }) };
  const stage = new Stage(random, habits);
  const { office, time } = stage;
  stage.sandbox = (request, process) => checkOut(stage, request, process);
  const catalog = catalogOf(random);
  const confirm = {
    do: 'list messages',
    found: `$output[reference = $key and subject = '${isCareless ? 'cart' : random.pick(PARTS)}']`,
    output: [{ id: 'integer' }],
    absentAfterSeconds: ABSENT_AFTER_SECONDS,
  };
  const step = { id: 'buy', do: 'check out', effect: 'write', onFailedWrite: 'switch', confirm };
  const listMissing = () => PARTS.filter((part) => !office.effects.some(({ subject }) => subject === part));

  async function settle(id: string, isFirstTime: boolean) {
    const { waiting, steps } = await stage.engine(catalog).state(id);
    if (!waiting) return;
    await time.sleep(3000 + ABSENT_AFTER_SECONDS * 1000);
    const unlisted = office.effects.find(({ subject }) => !waiting.question.includes(`POST /${subject}`));
    if (unlisted && waiting.question.includes('partly applied'))
      stage.violations.add(`the question does not list ${unlisted.subject}`);
    const key = steps[0]?.key ?? '';
    const choice = isCareless && isFirstTime ? 'not-applied' : random.pick(['applied', 'not-applied']);
    if (choice === 'applied') for (const part of listMissing()) office.store(toMessage(part, key), { host: HOST });
    else if (!isCareless || !isFirstTime || listMissing().includes('cart')) office.effects.length = 0;
    stage.note(`answers ${choice}`);
    await stage.engine(catalog).answer(id, { wait: waiting.id, choice, by: 'clerk' }).catch(unlessLate);
  }

  async function runJob() {
    const { id } = (await stage.engine(catalog).submit({ job: parseJob({ steps: [step] }) })).receipt;
    const kills = random.pick([0, 0.05, 0.15]);
    const follow = () => stage.command(catalog, { kills, onStall: race }, (engine) => engine.follow(id));
    const race = () => stage.start(follow());
    for (let turn = 0, answers = 0; turn < MAX_TURNS; turn++) {
      const status = (await follow()).value?.status ?? 'running';
      // The person's own repairs must not hide what Byway did before them.
      auditEffects(stage, ({ subject }) => subject);
      if (status === 'succeeded' && listMissing().length > 0)
        stage.violations.add(`false "done": ${listMissing()} never arrived`);
      if (status === 'waiting') await settle(id, answers++ === 0);
      else if (status !== 'running') break;
    }
  }

  await stage.play(runJob());
  return stage;
}
