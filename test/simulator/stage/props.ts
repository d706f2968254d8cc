// The catalogs, steps and habits that the families put together.
import type { Catalog } from '../../../src/language/catalog.js';
import { type Job, jobSchema } from '../../../src/language/job.js';
import { simCatalog } from '../ports.js';
import type { Random } from '../random.js';
import { LATEST_COMMIT_MS } from '../scenario.js';
import { type Habits, LOST_READS, LOST_WRITES } from './post-office.js';

export const HOST = 'post.test';
export const ABSENT_AFTER_SECONDS = LATEST_COMMIT_MS / 1000 + 1;

export const MESSAGE_SHAPE = { subject: 'string', to: 'string', text: 'string', 'reference?': 'string' };

export function habitsOf(random: Random, moreWriteFaults: string[] = []): Habits {
  return {
    writeFaults: [...LOST_WRITES, ...moreWriteFaults],
    readFaults: LOST_READS,
    writeFaultRate: random.pick([0.1, 0.3, 0.5]),
    readFaultRate: random.pick([0, 0.1, 0.3]),
    honoursKeys: random.chance(0.3),
  };
}

interface Terms {
  host?: string;
  priceUsd?: number;
  policy?: object;
  moreRoutes?: object[];
}

export function catalogFor(
  { honoursKeys }: Habits,
  { host = HOST, priceUsd = 0, policy, moreRoutes = [] }: Terms = {},
): Catalog {
  const url = `https://${host}/messages`;
  const route = { account: 'main', timeoutSeconds: 1 };
  const idempotency = honoursKeys ? { header: 'Idempotency-Key', seconds: 86_400 } : undefined;
  const send = { does: ['send message', 'post message'], input: MESSAGE_SHAPE, priceUsd, idempotency };
  return simCatalog({
    accounts: { main: { secret: 'env:SECRET', hosts: [host] } },
    policy,
    publicUrl: 'https://hooks.test',
    routes: [
      { ...route, ...send, id: 'send', effect: 'write', http: { method: 'POST', url } },
      { ...route, id: 'list', does: 'list messages', effect: 'read', priceUsd: 0, http: { url } },
      ...moreRoutes,
    ],
  });
}

export type Confirming = 'none' | 'by key' | 'by key, with no wait' | 'by content' | 'by key or content';

export const pickConfirming = (random: Random) =>
  random.pick<Confirming>(['none', 'by key', 'by key', 'by key, with no wait']);

export function sendStep(id: string, input: Record<string, string>, confirming: Confirming, more: object = {}) {
  const isByKey = confirming.startsWith('by key');
  const byContent = 'subject = $input.subject and to = $input.to';
  const byKey = confirming === 'by key or content' ? `reference = $key or (${byContent})` : 'reference = $key';
  const confirm = {
    do: 'list messages',
    found: `$output[${isByKey ? byKey : byContent}]`,
    output: [{ id: 'integer' }],
    absentAfterSeconds: confirming === 'by key, with no wait' ? undefined : ABSENT_AFTER_SECONDS,
  };
  return {
    id,
    do: 'send message',
    effect: 'write',
    input: { subject: id, text: 'Hello', ...input, ...(isByKey && { reference: '{% $key %}' }) },
    output: { id: 'integer' },
    confirm: confirming === 'none' ? undefined : confirm,
    ...more,
  };
}

/** As it is read from a file, where no field is undefined. */
export const parseJob = (written: object): Job => jobSchema.parse(JSON.parse(JSON.stringify(written)));
