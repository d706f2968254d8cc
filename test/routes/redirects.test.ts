// Which redirects a write follows, and what is known of it afterwards.
import { expect, test } from 'vitest';
import { serve } from '../support/server.js';
import { attempt, SECRET } from './attempt.js';

const keyed = { idempotency: { header: 'Idempotency-Key', seconds: 60 } };

/** The first request is redirected, and any later one is answered with `then`. */
async function post(status: number, location: string, keys: object = {}, then = 200) {
  const server = await serve((_, response) =>
    server.requests.length === 1 || then === 307
      ? response.writeHead(status, { location: server.requests.length === 1 ? location : '/a' }).end()
      : response.writeHead(then).end('{"id":1}'),
  );
  const route = { effect: 'write', input: { n: 'integer' }, http: { method: 'POST', url: `${server.url}/a` }, ...keys };
  const outcome = await attempt(route, { input: { n: 1 }, account: { hosts: [server.host] } });
  return { ...outcome, requests: server.requests };
}

test.each([
  [307, '/a/', {}],
  [308, '/a/', {}],
  [307, '/v2/a', keyed],
])('a write follows a %i to %s with %j, as the same request', async (status, location, keys) => {
  const { result, requests } = await post(status, location, keys);
  expect(result).toEqual({ id: 1 });
  expect(requests).toEqual([requests[0], { ...requests[0], url: location, path: location }]);
});

test.each([
  [307, '/v2/a', {}],
  [307, '/a', {}],
  [307, '/a/?done=1', {}],
  [307, '/v2/a', { idempotency: { seconds: 60 } }],
  [301, '/a/', keyed],
  [303, '/a/', keyed],
])('a write does not follow a %i to %s with %j, and is unknown', async (status, location, keys) => {
  const { failure, mayHaveApplied, requests } = await post(status, location, keys);
  expect([failure?.class, mayHaveApplied, requests.length]).toEqual(['ambiguous_completion', true, 1]);
  expect(failure?.message).toContain(`a redirect to http://${requests[0]?.headers.host}${location.split('?')[0]}`);
});

test('a write follows no second redirect, and none to another origin', async () => {
  expect(await post(307, '/a/', keyed, 307)).toMatchObject({ mayHaveApplied: true, requests: { length: 2 } });
  const outside = await serve(() => ({}));
  const { failure } = await post(307, `${outside.url}/a/`, keyed);
  expect([failure?.message, outside.requests]).toEqual([expect.stringContaining(`${outside.url}/a/`), []]);
});

test('a refusal at the target shows that nothing was applied only after a final slash', async () => {
  expect(await post(307, '/a/', {}, 422)).toMatchObject({ failure: { class: 'invalid_input' }, mayHaveApplied: false });
  const failures = [{ when: '$status = 405', class: 'route_unavailable', applied: false }];
  for (const [then, keys] of [
    [401, keyed],
    [403, keyed],
    [405, keyed],
    [429, keyed],
    [405, { ...keyed, failures }],
  ] as const) {
    expect(await post(307, '/orders/1', keys, then)).toMatchObject({ mayHaveApplied: true, requests: { length: 2 } });
  }
});

test('a target is named without its secrets', async () => {
  const { failure } = await post(302, `https://me:pass@files.example/${SECRET}/x?signature=abc#top`);
  expect(failure?.message).toContain('a redirect to https://files.example/[secret]/x?… that is not followed');
});
