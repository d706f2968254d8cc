// What an AWS request needs leave to do, and whether a role of the template has it. It knows identity policies only.
// biome-ignore-all lint/suspicious/noExplicitAny: requests and policies are untyped JSON
import { arnOf, type Template } from './template.js';

export interface Need {
  action: string;
  resource: string;
  context?: Record<string, string>;
}

export interface Call {
  /** The access key, which for deployed code is its role's logical id. */
  principal: string;
  service: string;
  /** As the service's API names it: `TransactWriteItems`, `PutObject`. */
  operation: string;
  url: URL;
  input: any;
}

function dynamoNeeds({ operation, input }: Call): Need[] {
  const need = (name: string, table: string, key = input.Key) => ({
    action: `dynamodb:${name}`,
    resource: arnOf('dynamodb', `table/${table}`),
    context: { 'dynamodb:LeadingKeys': key?.pk.S },
  });
  if (input.RequestItems) {
    return Object.entries<any>(input.RequestItems).flatMap(([table, batch]) =>
      (batch.Keys ?? batch).map((one: any) => need(operation, table, one.DeleteRequest?.Key ?? one)),
    );
  }
  if (!input.TransactItems)
    return [need(operation, input.TableName + (input.IndexName ? `/index/${input.IndexName}` : ''))];
  return input.TransactItems.flatMap(Object.entries).map(([kind, item]: any) => need(`${kind}Item`, item.TableName));
}

function s3Needs({ operation, url, input }: Call): Need[] {
  const path = `arn:aws:s3:::${decodeURIComponent(url.pathname).replace(/^\/|\/$/g, '')}`;
  if (operation === 'ListObjectsV2') return [{ action: 's3:ListBucket', resource: path }];
  if (operation !== 'DeleteObjects') return [{ action: `s3:${operation}`, resource: path }];
  return [...String(input).matchAll(/<Key>(.*?)<\/Key>/g)].map(([, key]) => ({
    action: 's3:DeleteObject',
    resource: `${path}/${key}`,
  }));
}

export function needsOf(call: Call): Need[] {
  const { service, operation, input, url } = call;
  const need = (resource: string, context?: Need['context']) => ({
    action: `${service}:${operation}`,
    resource,
    context,
  });
  switch (service) {
    case 'dynamodb':
      return dynamoNeeds(call);
    case 's3':
      return s3Needs(call);
    case 'states':
      return [need(input.stateMachineArn ?? input.executionArn ?? '*')];
    case 'events':
      return input.Entries.map(({ EventBusName: bus, Source, DetailType }: any) =>
        need(bus.startsWith('arn:') ? bus : arnOf('events', `event-bus/${bus}`), {
          'events:source': Source,
          'events:detail-type': DetailType,
        }),
      );
    case 'sqs':
      return [need(arnOf('sqs', input.QueueUrl.split('/').at(-1)))];
    case 'secretsmanager':
      return [need(arnOf('secretsmanager', `secret:${input.SecretId}-AbC123`))];
    case 'ecs':
      return (input.tasks ?? [input.task ?? '*']).map((task: string) => need(task, { 'ecs:cluster': input.cluster }));
    case 'lambda':
      return [{ action: 'lambda:InvokeFunction', resource: decodeURIComponent(url.pathname.split('/')[3] ?? '') }];
    default:
      throw new Error(`a call to ${service}, of which the tests know nothing`);
  }
}

/** A call through a global inference profile is checked against the profile, and the model with and without a region. */
export function modelNeeds(id: string): Need[] {
  const model = `foundation-model/${id.replace(/^(global|[a-z]{2})\./, '')}`;
  const resources = [
    arnOf('bedrock', `inference-profile/${id}`),
    `arn:aws:bedrock:us-east-1::${model}`,
    `arn:aws:bedrock:::${model}`,
  ];
  return resources.map((resource) => ({ action: 'bedrock:InvokeModel', resource }));
}

const matches = (patterns: string | string[], text: string): boolean =>
  [patterns].flat().some((pattern) => {
    const source = pattern
      .replace(/[.$+^()|[\]{}\\]/g, '\\$&')
      .replaceAll('*', '.*')
      .replaceAll('?', '.');
    return new RegExp(`^${source}$`).test(text);
  });

export function statementsOf(template: Template, role: string): any[] {
  const policies = template.all('IAM::Policy').filter(({ properties }) => properties.Roles.includes(role));
  return policies.flatMap(({ properties }) => properties.PolicyDocument.Statement);
}

export function allows(template: Template, role: string, { action, resource, context = {} }: Need): boolean {
  const applying = statementsOf(template, role).filter(({ Action, Resource, Condition = {} }) => {
    const conditions = Object.values<any>(Condition).flatMap(Object.entries<any>);
    const holds = conditions.every(([key, wanted]) => context[key] !== undefined && matches(wanted, context[key]));
    return matches(Action, action) && matches(Resource, resource) && holds;
  });
  return applying.length > 0 && applying.every(({ Effect }) => Effect === 'Allow');
}
