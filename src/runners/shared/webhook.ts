// Tells the catalog's `webhook` that a job waits or has ended. It is signed as Standard Webhooks lays down.
import { createHmac } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { request } from 'undici';
import { messageOf } from '../../base/errors.js';
import { hashOf } from '../../base/json.js';
import { buildNotice } from '../../core/receipt/notice.js';
import type { JobSummary, Receipt } from '../../core/receipt/schema.js';
import type { Secrets } from '../../engine/ports.js';
import type { Catalog } from '../../language/catalog.js';
import { dispatcherFor } from '../../system/dispatcher.js';

const PAUSES_MS = [0, 500, 2000];
const TIMEOUT_MS = 5000;

function signature(secret: string, signed: string): string {
  const key = secret.startsWith('whsec_') ? Buffer.from(secret.slice('whsec_'.length), 'base64') : Buffer.from(secret);
  return `v1,${createHmac('sha256', key).update(signed).digest('base64')}`;
}

async function post(url: string, secret: string, id: string, body: string): Promise<string | undefined> {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const headers = {
    'content-type': 'application/json',
    'user-agent': 'byway',
    'webhook-id': id,
    'webhook-timestamp': timestamp,
    'webhook-signature': signature(secret, `${id}.${timestamp}.${body}`),
  };
  const dispatcher = dispatcherFor(new URL(url));
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  try {
    const { statusCode } = await request(url, { method: 'POST', headers, body, dispatcher, signal });
    return statusCode >= 200 && statusCode < 300 ? undefined : `it answered HTTP ${statusCode}`;
  } catch (error) {
    if (signal.aborted) return `it did not answer within ${TIMEOUT_MS / 1000} s`;
    // The message of a network error can quote the URL, which is often a secret itself.
    return `it could not be reached (${(error as NodeJS.ErrnoException).code ?? messageOf(error).split(':')[0]})`;
  } finally {
    await dispatcher.destroy();
  }
}

/** Gives the reason if it was not delivered. `summary` is the job as it was when it stopped; `receipt` is the job now. */
export async function sendWebhook(
  catalog: Catalog,
  secrets: Secrets,
  summary: JobSummary,
  receipt: Receipt,
): Promise<string | undefined> {
  const id = hashOf([summary.id, summary.waiting?.id ?? summary.updatedAt]);
  const data = buildNotice(summary, receipt);
  return postToWebhook(catalog, secrets, id, { type: `job.${summary.status}`, timestamp: summary.updatedAt, data });
}

/** Gives the reason if it was not delivered. `hash` is the same for each delivery of one message. */
export async function postToWebhook(
  catalog: Catalog,
  secrets: Secrets,
  hash: string,
  message: { type: string; timestamp: string; data: object },
): Promise<string | undefined> {
  const { webhook } = catalog.settings;
  if (!webhook) return undefined;
  const secret = await secrets.resolve(webhook.secret, catalog.dir);
  if (secret === undefined) return `its secret (${webhook.secret}) is missing`;
  const id = `msg_${hash.slice(0, 24)}`;
  const body = JSON.stringify(message);
  let problem: string | undefined;
  for (const pause of PAUSES_MS) {
    await sleep(pause);
    problem = await post(webhook.url, secret, id, body);
    if (problem === undefined) break;
  }
  return problem;
}
