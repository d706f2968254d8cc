// Each SDK's real agent loop, in processes that are killed, against a provider that counts its refunds.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { folder } from '../support/folder.js';
import { serve } from '../support/server.js';
import { binOf } from '../support/tools.js';

type Fault = 'loses its reply' | 'is killed while it waits' | 'is killed before the model has read the result';

/** One for each reply of the model, or a list for a reply with several calls. */
type Reasons = (string | string[])[];

/** The first process meets the fault and is killed. A second takes the conversation up, in other words. */
async function converseTwice(sdk: string, isGuarded: boolean, fault: Fault, asked?: [Reasons, Reasons]) {
  let child: ChildProcess;
  const provider = await serve((_, response) => {
    const count = provider.requests.length;
    if (count === 1 && fault === 'loses its reply') return void response.destroy();
    if (count === 1 && fault === 'is killed while it waits') return void child.kill('SIGKILL');
    return { id: `re_${count}` };
  });
  const [node, driverFile] =
    sdk === 'strands'
      ? [join(binOf('node24'), 'node'), '../strands/driver.mjs']
      : [process.execPath, `./drivers/${sdk}.mjs`];
  const settings = { driverFile, url: provider.url, home: folder(), isGuarded };

  async function runAgent(reasons: Reasons, hangs: boolean) {
    const args = ['test/guard-sdks/agent.mjs', JSON.stringify({ ...settings, reasons, hangs })];
    const agent = spawn(node, args, { stdio: ['ignore', 'pipe', 'inherit'] });
    child = agent;
    onTestFinished(() => void agent.kill('SIGKILL'));
    let printed = '';
    agent.stdout.on('data', (chunk) => {
      printed += chunk;
      if (hangs) agent.kill('SIGKILL');
    });
    expect(await once(agent, 'close')).toEqual(hangs ? [null, 'SIGKILL'] : [0, null]);
    return printed;
  }

  const wasAnswered = fault === 'is killed before the model has read the result';
  const [first, second] = asked ?? [
    wasAnswered ? ['damaged'] : ['damaged', 'it arrived broken'],
    ['the customer says it is broken', 'damaged'],
  ];
  await runAgent(first, true);
  const shown: string[] = JSON.parse(await runAgent(second, false));
  return { refunds: provider.requests.length, shown };
}

describe.for(['ai-sdk', 'openai-agents', 'langchain', 'strands'])('an agent of %s', (sdk) => {
  test.for(['loses its reply', 'is killed while it waits'] as const)('that %s makes one refund', async (fault) => {
    const { refunds, shown } = await converseTwice(sdk, true, fault);
    expect(refunds).toBe(1);
    expect(shown).toEqual(Array(2).fill(expect.stringMatching(/Do not repeat|No such write runs/)));
  });

  test('that is killed before the model has read the result is shown that result', async () => {
    const { refunds, shown } = await converseTwice(sdk, true, 'is killed before the model has read the result');
    expect(refunds).toBe(1);
    expect(shown).toEqual(Array(2).fill(expect.stringContaining('re_1')));
  });

  test('that is killed after two calls of one reply repeats neither', async () => {
    const asked: [Reasons, Reasons] = [[['damaged', 'late']], ['late', 'it arrived broken']];
    const { refunds, shown } = await converseTwice(sdk, true, 'is killed before the model has read the result', asked);
    expect(refunds).toBe(2);
    expect(shown[1]).toMatch(/never reached you.*damaged/);
  });

  test('that loses its reply makes four refunds without `guard`', async () => {
    expect((await converseTwice(sdk, false, 'loses its reply')).refunds).toBe(4);
  });
});
