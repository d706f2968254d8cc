// EventBridge: requests for jobs, notices of waiting jobs, and the rules that invoke the reconciler.
import { Duration, Stack } from 'aws-cdk-lib';
import {
  EventField,
  type EventPattern,
  type IEventBus,
  type IRuleTarget,
  Rule,
  RuleTargetInput,
  Schedule,
} from 'aws-cdk-lib/aws-events';
import { LambdaFunction, SnsTopic } from 'aws-cdk-lib/aws-events-targets';
import { Grant, type IGrantable } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { SqsDestination } from 'aws-cdk-lib/aws-lambda-destinations';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import { Queue, QueueEncryption } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import { EVENT_SOURCE, NOTICES, REQUESTED, SIGNALLED } from '../src/runners/aws/layout.js';
import { acknowledge } from './common.js';
import type { Functions } from './functions.js';
import type { Tasks } from './tasks.js';

/** How `Byway.jobTarget` makes a job of an event. */
export interface JobTargetOptions {
  /** The job's params. A string that is wholly `{% … %}` is an expression over `$event`, the whole event. */
  readonly params?: Readonly<Record<string, unknown>>;
  /** The job's files, each as s3://BUCKET/KEY or such an expression. One that is left out is an S3 event's object. */
  readonly inputs?: Readonly<Record<string, string>>;
  /** Text or such an expression. The job's own `key` beats it. Default: a schedule's ARN and tick, or the event's id. */
  readonly key?: string;
}

interface EventsProps {
  bus: IEventBus;
  functions: Functions;
  tasks: Tasks | undefined;
  machineArn: string;
  waitTopic?: ITopic;
  retention?: Duration;
}

export class Events extends Construct {
  readonly deadLetters: Queue;
  private readonly bus: IEventBus;
  private readonly intake: IFunction;

  constructor(scope: Construct, id: string, props: EventsProps) {
    super(scope, id);
    const { intake } = props.functions;
    this.bus = props.bus;
    this.intake = intake;
    this.deadLetters = new Queue(this, 'DeadLetters', {
      retentionPeriod: Duration.days(14),
      encryption: QueueEncryption.SQS_MANAGED,
      enforceSSL: true,
    });
    acknowledge(this.deadLetters, 'SQS3', 'This is the dead-letter queue.');
    // Three ways lead there: the intake refuses an event, the intake fails, or EventBridge cannot reach it.
    intake.addEnvironment('BYWAY_DEAD_LETTERS', this.deadLetters.queueUrl);
    intake.configureAsyncInvoke({ onFailure: new SqsDestination(this.deadLetters) });
    new Rule(this, 'Requested', {
      eventBus: this.bus,
      eventPattern: { detailType: [REQUESTED, SIGNALLED] },
      targets: [new LambdaFunction(intake, { deadLetterQueue: this.deadLetters })],
    });
    this.addReconcilerRules(props);
    if (props.waitTopic) this.notifyOfWaits(props.waitTopic, props.machineArn);
  }

  grantEvent(grantee: IGrantable, type: string): Grant {
    return Grant.addToPrincipal({
      grantee,
      actions: ['events:PutEvents'],
      resourceArns: [this.bus.eventBusArn],
      // Otherwise a submitter could announce that a job has succeeded.
      conditions: { 'ForAllValues:StringEquals': { 'events:detail-type': [type] } },
    });
  }

  jobTarget(job: string, options: Omit<JobTargetOptions, 'inputs'> & { inputs?: object }): IRuleTarget {
    // EventBridge pastes single values in unescaped, so the whole event goes through and the intake picks from it.
    // It also takes any <name> for a placeholder, which an expression must not look like.
    const start = JSON.stringify({ job, ...options }).replace(
      /[<>]/g,
      (mark) => `\\u00${mark.charCodeAt(0).toString(16)}`,
    );
    const inputTemplate = `{"byway":${start},"event":<aws.events.event.json>}`;
    const event: RuleTargetInput = { bind: () => ({ inputTemplate, inputPathsMap: { id: '$.id' } }) };
    const target = new LambdaFunction(this.intake, { event, deadLetterQueue: this.deadLetters });
    return {
      bind: (rule, id) => {
        // The queue's policy would have to name a rule of another stack, which in turn names the intake.
        const isSameStack = Construct.isConstruct(rule) && Stack.of(rule) === Stack.of(this);
        return (isSameStack ? target : new LambdaFunction(this.intake, { event })).bind(rule, id);
      },
    };
  }

  private addReconcilerRules({ functions: { reconciler }, tasks, machineArn, retention }: EventsProps): void {
    const every = (id: string, interval: Duration, chore: string) =>
      new Rule(this, id, {
        schedule: Schedule.rate(interval),
        targets: [
          new LambdaFunction(reconciler, { event: RuleTargetInput.fromObject({ chore, time: EventField.time }) }),
        ],
      });
    // AWS's own events arrive on the default bus. One that is lost is made up for by the sweep.
    const on = (id: string, eventPattern: EventPattern) =>
      new Rule(this, id, { eventPattern, targets: [new LambdaFunction(reconciler)] });
    every('Sweep', Duration.minutes(2), 'sweep');
    if (retention) every('Prune', Duration.minutes(30), 'prune');
    on('ExecutionDied', {
      source: ['aws.states'],
      detailType: ['Step Functions Execution Status Change'],
      detail: { stateMachineArn: [machineArn], status: ['FAILED', 'TIMED_OUT', 'ABORTED'] },
    });
    if (!tasks) return;
    on('TaskStopped', {
      source: ['aws.ecs'],
      detailType: ['ECS Task State Change'],
      detail: { clusterArn: [tasks.cluster.clusterArn], lastStatus: ['STOPPED'] },
    });
  }

  private notifyOfWaits(topic: ITopic, machineArn: string): void {
    // As JSON, because EventBridge cannot paste a question with quotes or line ends into a text.
    const message = RuleTargetInput.fromEventPath('$.detail');
    new Rule(this, 'Waiting', {
      eventBus: this.bus,
      eventPattern: { source: [EVENT_SOURCE], detailType: [NOTICES.waiting], resources: [machineArn] },
      targets: [new SnsTopic(topic, { message, deadLetterQueue: this.deadLetters })],
    });
  }
}
