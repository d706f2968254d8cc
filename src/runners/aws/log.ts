// One JSON document a line. CloudWatch makes metrics of the lines that carry `_aws`, with no call of ours.
import { messageOf } from '../../base/errors.js';
import { toUsd } from '../../base/money.js';
import type { JobEvent } from '../../core/ledger/events.js';
import { findAttempt, findStep, type JobState } from '../../core/ledger/state.js';
import type { Observer } from '../../engine/ports.js';
import { METRIC_NAMESPACE, type MetricName } from './layout.js';

type Fields = { job: string | undefined } & Record<string, unknown>;
type Metrics = Partial<Record<MetricName, number>>;

export function log(level: 'info' | 'warn' | 'error', message: string, fields: Fields, metrics: Metrics = {}): void {
  const Metrics = Object.keys(metrics).map((Name) => ({ Name, Unit: Name === 'SpendUsd' ? 'None' : 'Count' }));
  const embedded = Metrics.length > 0 && {
    _aws: {
      Timestamp: Date.now(),
      CloudWatchMetrics: [{ Namespace: METRIC_NAMESPACE, Dimensions: [['Deployment']], Metrics }],
    },
    Deployment: process.env.BYWAY_DEPLOYMENT,
    ...metrics,
  };
  // Lambda puts a prefix before whatever goes through `console`, and the line is then no longer JSON.
  process.stdout.write(`${JSON.stringify({ level, message, ...fields, ...embedded })}\n`);
}

const OUTCOMES = { succeeded: 'Succeeded', failed: 'Failed', cancelled: 'Cancelled' } as const;

/** Only names and classes are logged: inputs, outputs and messages are the user's data, and stay in the ledger. */
function describe(event: JobEvent, state: JobState): [Record<string, unknown>, Metrics] | undefined {
  switch (event.type) {
    case 'job.created':
      return [{ name: event.named ?? event.job.name }, {}];
    case 'job.ended':
      return [
        { status: event.status, class: event.failure?.class, costUsd: toUsd(state.spent) },
        { [OUTCOMES[event.status]]: 1 },
      ];
    case 'attempt.started': {
      const before = findStep(state, event.step)?.attempts.findLast(({ number }) => number < event.attempt);
      const switched = !event.confirms && before !== undefined && before.route !== event.intent.route;
      return [{ step: event.step, route: event.intent.route }, switched ? { Failovers: 1 } : {}];
    }
    case 'attempt.ended': {
      const step = findStep(state, event.step);
      const attempt = step && findAttempt(step, event.attempt);
      const { verdict } = event;
      const unsent = verdict.outcome === 'failed' && verdict.unsent;
      return [
        {
          step: event.step,
          route: attempt?.route,
          outcome: verdict.outcome,
          class: verdict.outcome === 'ok' ? undefined : verdict.failure.class,
        },
        {
          ...(verdict.outcome === 'unknown' && { UnknownWrites: 1 }),
          ...(attempt?.reserved && !unsent && { SpendUsd: toUsd(attempt.reserved) }),
        },
      ];
    }
    case 'charge.settled':
      return [{}, { SpendUsd: toUsd(event.micros) }];
    case 'job.delayed':
      return [{ step: event.step, until: new Date(event.until).toISOString() }, {}];
    case 'wait.opened':
      return [{ step: event.wait.step, about: event.wait.about }, { Waits: 1 }];
    case 'wait.answered':
      return [{ choice: event.choice, by: event.by }, {}];
    default:
      return undefined;
  }
}

export const logEvents: Observer = (event, state) => {
  const [fields, metrics] = describe(event, state) ?? [];
  if (fields) log('info', event.type, { job: state.created.id, ...fields }, metrics);
};

/** Lambda logs what a handler throws, but not for which job. */
export const logFailure =
  (job: string) =>
  (error: unknown): never => {
    log('error', 'failed', { job, error: messageOf(error) });
    throw error;
  };
