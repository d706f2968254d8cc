import { expect, test } from 'vitest';
import { secretMayGo } from '../../src/base/hosts.js';
import { mapInput } from '../../src/core/routing/route-input.js';
import { credentialProblem } from '../../src/core/routing/route-secret.js';
import { accountSchema } from '../../src/language/catalog.js';
import { describeTarget } from '../../src/language/route.js';
import { routeOf } from './attempt.js';

const url = 'https://api.example/things';
const input = { 'a?': 'string', 'b?': 'string' };

test.each<[string, object]>([
  ['its input does not name it', { input: { b: 'string' }, http: { url } }],
  ['it has no input at all', { http: { url } }],
  ['its body leaves it out', { input, http: { url, method: 'POST', body: { b: '{% $input.b %}' } } }],
  ['its map gives nothing', { input, map: { b: '$input.a = "y" ? "y"' }, http: { url } }],
  ['its map overwrites it', { input, map: { a: '"fixed"' }, http: { url } }],
  ['no argument has it', { input, cli: { command: ['ls'] } }],
  ['its argument is dropped for another input', { input, cli: { command: ['ls', ['{a}', '{b}']] } }],
  ['its header is dropped for another input', { input, http: { url, headers: { x: '{a}{b}' } } }],
  ['only `result` reads it', { input, result: '$body[a = $input.a]', cli: { command: ['ls'] } }],
  [
    "only a write's `result` reads it",
    { input, effect: 'write', result: '$input.a', browser: { url, recipe: [{ press: 'Enter', commit: true }] } },
  ],
  ['the question leaves it out', { input, human: { question: 'Well?' } }],
])('a route is rejected for dropping an input when %s', async (_, keys) => {
  expect(await mapInput(routeOf(keys), { a: 'x' })).toEqual({ problem: expect.stringContaining('drop the input "a"') });
});

test('an input is mapped, a wanted list stays a list, and the shape has its say', async () => {
  const route = routeOf({ input: { ids: ['integer'], a: 'string' }, map: { ids: '$input.items.id' }, http: { url } });
  expect(await mapInput(route, { items: [{ id: 1 }], a: 'x' })).toEqual({ input: { ids: [1], a: 'x' } });
  expect(await mapInput(route, { items: [], a: 1 })).toEqual({ problem: expect.stringContaining('refuses') });
});

test.each([
  ['https://API.example/x', 'api.example', true],
  ['https://a.b.example', '*.example', true],
  ['http://127.0.0.1:81', '127.0.0.1', true],
  ['http://api.example', 'http://api.example', true],
  ['http://api.example', 'api.example', false],
  ['https://api.example:444', 'api.example:443', false],
  ['https://notexample', '*.example', false],
  ['https://api.example@other.example', 'api.example', false],
])('a secret for %s with the entry %s may go: %s', (target, entry, expected) => {
  expect(secretMayGo(target, [entry])).toBe(expected);
});

test('the credential gate keeps a secret within `hosts`', () => {
  const problem = (account: object) =>
    credentialProblem(
      routeOf({ http: { url } }),
      accountSchema.parse({ secret: 'env:A', hosts: ['api.example'], ...account }),
    );
  expect(problem({})).toBeUndefined();
  expect(problem({ hosts: [] })).toContain('api.example');
  expect(problem({ auth: { oauth2: { tokenUrl: 'https://id.example', clientId: 'c' } } })).toContain('id.example');
});

test('a target holds no secret, query or user info', () => {
  const route = routeOf({ http: { method: 'POST', url: 'https://me:pw@api.example/{$secret}/{id}?token=t' } });
  expect(describeTarget(route, { id: 7 })).toBe('POST api.example/{$secret}/7');
});
