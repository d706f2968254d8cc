import { expect, test } from 'vitest';
import type { Attempt } from '../../src/core/ledger/state.js';
import { listCountedAttempts } from '../../src/core/routing/backoff.js';
import { embedded, httpRoute } from '../support/engine.js';
import { serve } from '../support/server.js';

test('routing looks at no more after 2,000 polls than after 100, and still sees the first and every failed route', () => {
  const history = { attempts: [] as Attempt[], firstAttemptSinceRetry: 0 };
  const add = (route: string, verdict: object) =>
    history.attempts.push({ number: history.attempts.length, route, verdict } as Attempt);
  const poll = (times: number) => {
    for (let n = 0; n < times; n++) {
      add('b', { outcome: 'ok', pending: true });
      if (n % 10 === 0) add('b', { outcome: 'failed' });
      listCountedAttempts(history);
    }
    return listCountedAttempts(history).map(({ number }) => number);
  };
  add('a', { outcome: 'failed' });
  const early = poll(100);
  const late = poll(1900);
  expect(late).toHaveLength(early.length);
  expect([late[0], late[1], late.at(-1)]).toEqual([0, 1, history.attempts.length - 1]);
});

test('a long poll does not go back to a route that has failed, and keeps every poll on the receipt', async () => {
  let polls = 0;
  const { url, requests } = await serve(({ path }, response) =>
    path === '/a' ? response.writeHead(404).end() : { done: ++polls === 60 },
  );
  const { run } = await embedded({ routes: [httpRoute(url, 'a'), httpRoute(url, 'b', { priceUsd: 0.000001 })] });
  const until = { check: '$output.done', everySeconds: 0.001, maxSeconds: 600 };
  const receipt = await run({ steps: [{ id: 's', do: 'get thing', output: { done: 'boolean' }, until }] });
  expect(receipt.status).toBe('succeeded');
  expect(requests.filter(({ path }) => path === '/a')).toHaveLength(1);
  expect(receipt.steps[0]?.attempts).toHaveLength(61);
});
