// An EventBridge schedule for each named job that has a `schedule`.
import { Duration, Stack } from 'aws-cdk-lib';
import { EventField, Rule, RuleTargetInput, Schedule } from 'aws-cdk-lib/aws-events';
import { LambdaFunction } from 'aws-cdk-lib/aws-events-targets';
import { PolicyStatement, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { SqsDestination } from 'aws-cdk-lib/aws-lambda-destinations';
import { CfnSchedule } from 'aws-cdk-lib/aws-scheduler';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import type { CatalogRequirements } from './requirements.js';

interface SchedulesProps {
  schedules: CatalogRequirements['schedules'];
  ticks: IFunction;
  deadLetters: IQueue;
}

export function addSchedules(parent: Construct, { schedules, ticks, deadLetters }: SchedulesProps): void {
  const scope = new Construct(parent, 'Schedules');
  const conditions = { StringEquals: { 'aws:SourceAccount': Stack.of(scope).account } };
  const role = new Role(scope, 'Role', { assumedBy: new ServicePrincipal('scheduler.amazonaws.com', { conditions }) });
  role.addToPolicy(new PolicyStatement({ actions: ['lambda:InvokeFunction'], resources: [ticks.functionArn] }));
  role.addToPolicy(new PolicyStatement({ actions: ['sqs:SendMessage'], resources: [deadLetters.queueArn] }));
  ticks.configureAsyncInvoke({ onFailure: new SqsDestination(deadLetters) });
  for (const { job, expression, timezone } of schedules) {
    const schedule = new CfnSchedule(scope, `Job-${job}`, {
      description: `Runs the job ${job}`,
      scheduleExpression: expression,
      scheduleExpressionTimezone: timezone,
      flexibleTimeWindow: { mode: 'OFF' },
      target: {
        arn: ticks.functionArn,
        roleArn: role.roleArn,
        input: JSON.stringify({ job, time: '<aws.scheduler.scheduled-time>' }),
        deadLetterConfig: { arn: deadLetters.queueArn },
      },
    });
    schedule.node.addDependency(role);
  }
  // Scheduler leaves out a tick whose time the clocks skip in spring. This finds it, and any other that was missed.
  new Rule(scope, 'CatchUp', {
    schedule: Schedule.rate(Duration.minutes(2)),
    targets: [new LambdaFunction(ticks, { event: RuleTargetInput.fromObject({ time: EventField.time }) })],
  });
}
