// Every provider from the deployed bundle, by `model` routes on the emulated stack. The models are scripts.
import { expect, onTestFinished, test } from 'vitest';
import { modelNeeds } from '../support/aws/iam.js';
import { startStack } from '../support/aws/stack.js';
import { userOf } from '../support/aws/user.js';
import { startConverse } from '../support/converse.js';
import { hostNames, KEY, startHost } from '../support/model-hosts.js';

test('Reason serves the model routes of every provider, and alone may call them or read their key', async () => {
  const bedrock = await startConverse(() => 'nova');
  const hosts = await Promise.all(hostNames.map((name) => startHost(name, () => ({ text: name }))));
  const [ANTHROPIC = '', OPENAI = '', GOOGLE = '', COMPATIBLE = ''] = hosts.map(({ settings }) => settings.baseUrl);
  const env = { ...bedrock.env, ANTHROPIC, OPENAI, GOOGLE, COMPATIBLE };
  const stack = await startStack({ stack: 'Models', env, secrets: { 'byway/models': KEY } });
  onTestFinished(() => {
    for (const part of [stack, bedrock]) part.close();
  });
  const user = userOf(stack);
  const names = ['nova', ...hostNames];
  const steps = names.map((name, index) => ({
    id: `ask${index}`,
    do: 'name provider',
    only: [name],
    output: 'string',
  }));

  const receipt = await user.reached(await user.submit({ steps }), 'succeeded');

  expect(receipt.steps).toMatchObject(names.map((name) => ({ output: name, trail: [name] })));
  for (const { signer = '', model } of bedrock.requests) stack.permits(signer, modelNeeds(model));
  const calls = stack.calls.filter(({ action }) => /InvokeModel|GetSecretValue/.test(action));
  expect(new Set(calls.map(({ role, action }) => `${role} ${action}`))).toEqual(
    new Set(
      ['bedrock:InvokeModel', 'secretsmanager:GetSecretValue'].map((action) => `Byway/Functions/ReasonRole ${action}`),
    ),
  );
  expect([stack.calls.filter(({ allowed }) => !allowed), bedrock.refused]).toEqual([[], []]);
}, 600_000);
