// From an event to a job, or to a signal for one. An event that is refused is reported and kept.
import { SendMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { BywayError, messageOf } from '../../base/errors.js';
import { clip, type Json, type JsonObject } from '../../base/json.js';
import type { Service, Submission } from '../../engine/service.js';
import type { Catalog } from '../../language/catalog.js';
import { fill } from '../../language/template.js';
import { clientSettings, readEnv } from './client.js';
import type { Deployment } from './deployment.js';
import { readInputObject } from './input-objects.js';
import { REJECTED, REQUESTED, SIGNALLED } from './layout.js';
import { log } from './log.js';

type BusEvent = JsonObject & { id: string; detail: Json };
/** A `Byway Job Requested`, or any event together with the request that a rule's target makes of it. */
export type Delivery = BusEvent | { byway: JsonObject; event: BusEvent };

interface Parsers {
  parseSubmission(
    body: unknown,
    catalog: Catalog,
    fallbackKey: string,
    attached: { readS3: typeof readInputObject },
  ): Promise<Submission>;
  parseSignalEvent(detail: unknown, by: string): Parameters<Service['signal']>;
}

const queue = new SQSClient({ ...clientSettings, useQueueUrlAsEndpoint: false });

const SCHEDULE_ARN = /^arn:[^:]+:scheduler:[^/]+:schedule\//;
const RULE_ARN = /^arn:[^:]+:events:[^/]+:rule\//;

/** The rule or the Scheduler's schedule whose tick this event is. */
function findSchedule({ source, 'detail-type': type, resources }: BusEvent): string | undefined {
  const arn = Array.isArray(resources) ? String(resources[0]) : '';
  const isTick = type === 'Scheduled Event';
  if (isTick && source === 'aws.events' && RULE_ARN.test(arn)) return arn;
  return (isTick || type === REQUESTED) && SCHEDULE_ARN.test(arn) ? arn : undefined;
}

/** A schedule can fire twice for one tick, with two ids. It ticks once a minute at most, at any second of that minute. */
function deriveKey(event: BusEvent): string {
  const schedule = findSchedule(event);
  const minute = /^\d{4}-\d\d-\d\dT\d\d:\d\d/.exec(String(event.time))?.[0];
  return schedule && minute ? `${schedule} ${minute}Z` : event.id;
}

async function fillRequest(template: JsonObject, event: BusEvent): Promise<Json> {
  try {
    const { key, ...request } = (await fill(template, { event })) as JsonObject;
    return key === undefined ? request : { ...request, key: typeof key === 'number' ? String(key) : key };
  } catch (error) {
    throw new BywayError('bad_input', `the rule's target: ${messageOf(error)}`);
  }
}

async function reject({ notices }: Deployment, delivery: Delivery, event: BusEvent, error: BywayError): Promise<void> {
  const reason = clip(error.message, 4000);
  // The reason may quote the request, which has no place in a log.
  log('error', 'event rejected', { job: undefined, event: event.id, code: error.code }, { RejectedEvents: 1 });
  const MessageAttributes = { ERROR_MESSAGE: { DataType: 'String', StringValue: JSON.stringify(reason) } };
  const message = { QueueUrl: readEnv('BYWAY_DEAD_LETTERS'), MessageBody: JSON.stringify(delivery), MessageAttributes };
  await queue.send(new SendMessageCommand(message));
  await notices.publish(REJECTED, { event: event.id, code: error.code, reason });
}

async function takeSignal({ engine, executions }: Deployment, event: BusEvent, parsers: Parsers): Promise<void> {
  const signal = parsers.parseSignalEvent(event.detail, `the event ${event.id}`);
  const { outcome, message, receipt } = await engine.signal(...signal);
  if (outcome === 'late') throw new BywayError('conflict', message);
  log('info', 'signal taken', { job: receipt.id, event: event.id, outcome });
  await executions.wakeOrLogFailure(receipt.id);
}

/** Throws when trying again may help. Lambda then does so twice, and keeps the event in the same queue. */
export async function handleEvent(deployment: Deployment, delivery: Delivery, parsers: Parsers): Promise<void> {
  const targeted = 'id' in delivery ? undefined : delivery;
  const event = targeted?.event ?? (delivery as BusEvent);
  const catalog = await deployment.catalog();
  try {
    if (!targeted && event['detail-type'] === SIGNALLED) return await takeSignal(deployment, event, parsers);
    const body = targeted ? await fillRequest(targeted.byway, event) : event.detail;
    const submission = await parsers.parseSubmission(body, catalog, deriveKey(event), { readS3: readInputObject });
    const { receipt, created } = await deployment.engine.submit(submission);
    log('info', created ? 'event taken' : 'event names a known job', { job: receipt.id, event: event.id });
    if (receipt.status === 'running') await deployment.executions.wakeOrLogFailure(receipt.id);
  } catch (error) {
    if (!(error instanceof BywayError) || error.code === 'storage') throw error;
    await reject(deployment, delivery, event, error);
  }
}
