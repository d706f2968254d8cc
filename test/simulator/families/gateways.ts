// A provider that redirects a write after it has applied it, behind a gateway that may answer a read with no content.
import { simCatalog } from '../ports.js';
import type { Random } from '../random.js';
import { auditEffects, auditReceipt, type Intention } from '../stage/audit.js';
import { seeThrough } from '../stage/clerk.js';
import { LOST_READS } from '../stage/post-office.js';
import { ABSENT_AFTER_SECONDS, HOST, MESSAGE_SHAPE, parseJob } from '../stage/props.js';
import { Stage } from '../stage/stage.js';

function routesFor(isKeyed: boolean) {
  const send = (id: string, host: string) => ({
    id,
    does: 'send message',
    effect: 'write',
    priceUsd: 0,
    input: MESSAGE_SHAPE,
    http: { method: 'POST', url: `https://${host}/messages` },
    ...(isKeyed && { idempotency: { header: 'Idempotency-Key', seconds: 3600 } }),
  });
  const http = { url: `https://${HOST}/messages` };
  const list = { id: 'list', does: 'list messages', effect: 'read', priceUsd: 0, http };
  // The spare host does not know the keys that the first has seen.
  return isKeyed ? [send('send', HOST), send('spare', `spare.${HOST}`)] : [send('send', HOST), list];
}

export async function playGateways(random: Random) {
  const isKeyed = random.chance(0.5);
  const stage = new Stage(random, {
    writeFaults: ['applied redirect', 'refused', 'lost reply'],
    readFaults: [...LOST_READS, 'no content'],
    writeFaultRate: 0.8,
    readFaultRate: 0.2,
    honoursKeys: isKeyed,
    outage: random.chance(0.5) ? 'no content' : undefined,
  });
  const catalog = simCatalog({ routes: routesFor(isKeyed) });
  const confirm = { do: 'list messages', found: '$output[reference = $key]', absentAfterSeconds: ABSENT_AFTER_SECONDS };
  const send = {
    id: 'send',
    do: 'send message',
    effect: 'write',
    onFailedWrite: 'switch',
    input: { subject: 'new', to: 'ann', text: 'Hello', reference: '{% $key %}' },
    output: { id: 'integer' },
    confirm: isKeyed ? undefined : confirm,
  };
  const intentionOf: Intention = ({ to }) => to;
  stage.onReceipt = (receipt) => auditReceipt(stage, receipt, intentionOf);
  const submitted = stage.engine(catalog).submit({ job: parseJob({ steps: [send] }) });
  await stage.play(submitted.then(({ receipt }) => seeThrough(stage, receipt.id, { catalog, kills: 0.005 })));
  auditEffects(stage, intentionOf);
  return stage;
}
