import { expect, onTestFinished, test } from 'vitest';
import { byway } from '../support/command.js';
import { call, startConverse } from '../support/converse.js';
import { folder } from '../support/folder.js';
import { KEY, startHost } from '../support/model-hosts.js';

test('doctor says which model answers, which has no access and which has no price', async () => {
  const model = await startConverse(({ turn }) => (turn === 0 ? call('get_word') : 'byway'), {
    denied: ['global.anthropic.claude-sonnet-5-5'],
  });
  onTestFinished(model.close);
  const cwd = folder({ 'byway.yaml': { models: { planner: {}, browser: {}, desktop: { id: 'mine' } } } });
  const { code, json } = await byway(['doctor', '--json'], { cwd, env: model.env });
  expect(code).toBe(1);
  expect(json.findings.filter(({ name }: { name: string }) => name.startsWith('model'))).toMatchObject([
    { name: 'model planner', status: 'ok' },
    { name: 'model browser', status: 'problem', message: expect.stringContaining('bedrock:InvokeModel') },
    { name: 'model desktop', status: 'problem', message: expect.stringContaining('usdPerMTok') },
  ]);
});

test('doctor tries a tool call and a second turn in each role, and only a question of any other model', async () => {
  const works = await startHost('google', ({ turn }) => (turn === 0 ? { call: ['get_word', {}] } : { text: 'byway' }));
  const talks = await startHost('openai-compatible', () => ({ text: 'Hello' }));
  const forgets = await startHost('openai', ({ turn, response }) =>
    turn === 0 ? { call: ['get_word', {}] } : void response.writeHead(400).end('unknown item'),
  );
  const models = { planner: works.settings, browser: talks.settings, desktop: forgets.settings, small: talks.settings };
  const cwd = folder({ 'byway.yaml': { models } });
  const { json } = await byway(['doctor', '--json'], { cwd, env: { KEY } });
  expect(json.findings.filter(({ name }: { name: string }) => name.startsWith('model'))).toMatchObject([
    { name: 'model planner', status: 'ok' },
    { name: 'model browser', status: 'problem', message: expect.stringContaining('did not call the tool') },
    { name: 'model desktop', status: 'problem', message: expect.stringMatching(/second turn failed.*unknown item/) },
    { name: 'model small', status: 'ok' },
  ]);
  expect(works.requests).toHaveLength(2);
});
