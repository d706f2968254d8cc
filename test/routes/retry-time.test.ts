import { expect, test } from 'vitest';
import { findRetryAt } from '../../src/replies/retry-time.js';

const NOW = Date.parse('2030-01-01T12:00:00Z');
const secondsOf = (headers: object, body: unknown = null, status = 429) => {
  const at = findRetryAt({ headers, body, status } as never, true, NOW);
  return at === undefined ? undefined : (at - NOW) / 1000;
};

test.for([
  [{ 'retry-after': '7' }, 7],
  [{ 'retry-after': ' 1.5 ' }, 1.5],
  [{ 'retry-after': '7, 7' }, 7],
  [{ 'retry-after': '7s' }, 7],
  [{ 'retry-after': '0' }, 0],
  [{ 'retry-after': 'Tue, 01 Jan 2030 12:00:07 GMT' }, 7],
  [{ 'retry-after': 'Tuesday, 01-Jan-30 12:00:07 GMT' }, 7],
  [{ 'retry-after': 'Tue Jan  1 12:00:07 2030' }, 7],
  [{ 'retry-after': '2030-01-01T13:00:07+01:00' }, 7],
  [{ 'retry-after': '2030-01-01T12:00:07' }, 7],
  [{ 'retry-after': String(NOW / 1000 + 7) }, 7],
  [{ 'retry-after': String(NOW + 7000) }, 7],
  [{ 'retry-after': 'Tue, 01 Jan 2030 11:00:07 GMT', date: 'Tue, 01 Jan 2030 11:00:00 GMT' }, 7],
  [{ 'retry-after': 'Mon, 01 Jan 2029 12:00:00 GMT' }, 0],
  [{ 'retry-after': '31536000' }, 3600],
  [{ 'retry-after': 'soon' }, undefined],
  [{ 'retry-after': '-5' }, undefined],
  [{ 'x-ms-retry-after-ms': '250' }, 0.25],
  [{ ratelimit: '"burst";r=3;t=1, "daily";r=0;t=7' }, 7],
  [{ ratelimit: 'limit=10, remaining=0, reset=7' }, 7],
  [{ 'ratelimit-remaining': '0', 'ratelimit-reset': '7' }, 7],
  [{ 'x-rate-limit-remaining': '0', 'x-rate-limit-reset': String(NOW / 1000 + 7) }, 7],
  [{ 'x-ratelimit-reset-after': '6.5' }, 6.5],
  [{ 'x-ratelimit-remaining-requests': '0', 'x-ratelimit-reset-requests': '1m30s' }, 90],
  [{ 'x-ratelimit-remaining': '4000', 'x-ratelimit-reset': '3000' }, undefined],
  [{ 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '3000', 'retry-after': '7' }, 7],
] as const)('the headers %j mean %s s', ([headers, seconds]) => {
  expect(secondsOf(headers)).toBe(seconds);
});

test.for([
  [{ parameters: { retry_after: 7 } }, 7],
  [{ retry_after_ms: 700 }, 0.7],
  [{ error: { details: [{ reason: 'quota' }, { retryDelay: '7s' }] } }, 7],
  [{ detail: 'Request was throttled. Expected available in 7 seconds.' }, 7],
  ['Please try again in 2 minutes', 120],
  [{ message: 'Try again in a while', limit: 7 }, undefined],
] as const)('the body %j means %s s', ([body, seconds]) => {
  expect(secondsOf({}, body)).toBe(seconds);
});

test('the end of a limit that is not said to be used up holds only for a 429', () => {
  expect(secondsOf({ 'x-ratelimit-reset': '600' }, null, 503)).toBeUndefined();
});
