// What a description says of a request beyond its inputs.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { catalogFrom } from '../../src/catalog/open.js';
import { type Route, routeHash } from '../../src/language/route.js';
import { run } from '../../src/library/index.js';
import { folder } from '../support/folder.js';
import { serve } from '../support/server.js';
import { source } from './support.js';

interface Options {
  path?: string;
  input?: object;
  root?: object;
  override?: object;
}

const describeApi = (operation: object, { path = '/a', root = { openapi: '3.0.3' } }: Options = {}) => ({
  'api.json': { ...root, paths: { [path]: { post: { operationId: 'make', ...operation } } } },
});

async function send(operation: object, options: Options = {}) {
  const server = await serve(() => ({}));
  const dir = folder({
    ...describeApi(operation, options),
    'byway.yaml': { sources: [source(server.url, { overrides: { make: options.override ?? {} } })] },
    'job.yaml': { steps: [{ id: 's', do: 'make', effect: 'write', input: options.input ?? {} }] },
  });
  const { failure, steps } = await run(join(dir, 'job.yaml'), { home: join(dir, 'home') });
  return { sent: server.requests[0], failure, rejected: steps[0]?.rejected };
}

const param = (name: string, place: string, schema: object, more = {}) => ({
  name,
  in: place,
  required: true,
  schema,
  ...more,
});
const content = (types: string[], schema = {}) => ({
  content: Object.fromEntries(types.map((type) => [type, { schema }])),
});
const offering = (...types: string[]) => ({ responses: { 200: content(types), 400: content(['application/json']) } });
const taking = (schema: object, type = 'application/json') => ({ requestBody: content([type], schema) });

test('a required parameter with one value is filled in, and no other', async () => {
  const parameters = [
    param('v', 'path', { enum: ['v1'] }),
    param('api-version', 'query', { type: 'string', enum: [3] }),
    param('X-Kind', 'header', { const: 'tea' }),
    param('force', 'query', { enum: [true] }, { required: false }),
  ];
  const { sent } = await send({ parameters }, { path: '/{v}/a' });
  expect(sent).toMatchObject({ url: '/v1/a?api-version=3', headers: { 'x-kind': 'tea' } });
  expect((await send({ parameters }, { path: '/{v}/a', input: { v: 'v2' } })).sent).toBeUndefined();
  expect((await send({ parameters: [param('sort', 'query', { enum: ['up', 'down'] })] })).sent).toBeUndefined();
  expect((await send(taking({ required: ['sure'], properties: { sure: { const: true } } }))).sent).toBeUndefined();
});

const [V1, V2] = ['application/vnd.shop.v1+json', 'application/vnd.shop.v2+json'];

test.each<[object, string, Options?]>([
  [offering('application/xml', V2), V2],
  [offering('application/json; charset=utf-8; version=2'), 'application/json; version=2'],
  [{ ...offering(V1, V2), ...taking({}, V2) }, V2],
  [offering('text/csv'), 'text/csv, */*;q=0.8'],
  [offering(V2, 'application/json; charset=utf-8'), 'application/json, */*;q=0.8'],
  [offering('*/*'), 'application/json, */*;q=0.8'],
  [offering('text/x\r\nx-other: 1'), 'application/json, */*;q=0.8'],
  [{ responses: { 200: { $ref: '#/nowhere' } } }, 'application/json, */*;q=0.8'],
  [{}, V1, { root: { swagger: '2.0', produces: [V1] } }],
  [offering(V2), V1, { override: { http: { headers: { Accept: V1 } } } }],
])('Accept follows the description: %j', async (operation, accept, options) => {
  expect((await send(operation, options)).sent?.headers.accept).toBe(accept);
});

test("a body's media type keeps its version", async () => {
  const { sent } = await send(taking({ properties: { a: {} } }, 'application/json;version=2'), { input: { a: 1 } });
  expect(sent).toMatchObject({ body: '{"a":1}', headers: { 'content-type': 'application/json; version=2' } });
});

const ref = (more = {}) => ({ parameters: [param('ref', 'path', { type: 'string' }, more)] });

test.each([
  ['{ref}', { 'x-multi-segment': true }, '/a/heads/x%20%252e%3F/b'],
  ['{ref}', { 'x-ms-skip-url-encoding': true }, '/a/heads/x%20%252e%3F/b'],
  ['{+ref}', {}, '/a/heads/x%20%252e%3F/b'],
  ['{ref+}', {}, '/a/heads/x%20%252e%3F/b'],
  ['{ref=heads/*}', {}, '/a/heads/x%20%252e%3F/b'],
  ['{ref}', {}, '/a/heads%2Fx%20%252e%3F/b'],
])('the slashes of %s with %j', async (placeholder, more, url) => {
  expect((await send(ref(more), { path: `/a/${placeholder}/b`, input: { ref: 'heads/x %2e?' } })).sent?.url).toBe(url);
});

test.each(['../admin', 'x/..', 'x/../', './x', '/x', 'x//y', '', '/'])('the segments %j are refused', async (value) => {
  const { sent, failure } = await send(ref(), { path: '/a/{ref+}', input: { ref: value } });
  expect([sent, failure?.class]).toEqual([undefined, 'invalid_input']);
});

test('a password field blocks only a step that fills it', async () => {
  const password = { type: 'string', format: 'password' };
  const users = { type: 'array', items: { properties: { name: {}, password } } };
  const operation = taking({ properties: { password, users } });
  expect((await send(operation, { input: { users: [{ name: 'a' }] } })).sent?.body).toBe('{"users":[{"name":"a"}]}');
  for (const input of [{ password: 'x' }, { users: [{ name: 'a' }, { password: 'x' }] }]) {
    expect(await send(operation, { input })).toMatchObject({ sent: undefined, rejected: [{ gate: 'credential' }] });
  }
});

test('media types and slashes are no part of the hash that stored approvals are tied to', async () => {
  const hash = async (operation: object) => {
    const catalog = await catalogFrom({ sources: [source()] }, folder(describeApi(operation, { path: '/a/{ref}' })));
    return routeHash((await catalog.route('api.make')) as Route);
  };
  const described = { ...ref({ 'x-multi-segment': true }), ...offering(V2), ...taking({}, 'application/json; v=2') };
  expect(await hash(described)).toBe(await hash({ ...ref(), ...taking({}) }));
});
