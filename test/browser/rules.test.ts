import { describe, expect, test } from 'vitest';
import { isPublicAddress } from '../../src/system/addresses.js';
import { classifyGraphql } from '../../src/transports/browser/graphql.js';
import type { Outgoing } from '../../src/transports/browser/outgoing.js';
import { Rules } from '../../src/transports/browser/rules.js';

const SITE = 'https://shop.example';
const QUERY = 'query Count { count }';
const MUTATION = 'mutation Order { order }';
const BOTH = `${QUERY} ${MUTATION}`;
const PERSISTED = { extensions: { persistedQuery: { version: 1, sha256Hash: 'abc' } } };

function get(path: string, type = 'Fetch'): Outgoing {
  return { method: 'GET', url: new URL(path, SITE).href, headers: {}, body: Buffer.alloc(0), type };
}

function post(path: string, body: unknown, more: Partial<Outgoing> = {}): Outgoing {
  const text = typeof body === 'string' ? body : JSON.stringify(body);
  return { ...get(path), method: 'POST', body: Buffer.from(text), ...more };
}

const withQuery = (path: string, params: Record<string, string>) => `${path}?${new URLSearchParams(params)}`;
const message = (body: object) => post('/graphql', body, { method: 'SEND', type: 'WebSocket' });

function rulesFor(limits: Partial<ConstructorParameters<typeof Rules>[0]> = {}): Rules {
  return new Rules({
    hosts: ['shop.example'],
    secretHosts: [],
    fetchesPublic: false,
    commits: 1,
    allowPost: [],
    deadline: Number.POSITIVE_INFINITY,
    signal: new AbortController().signal,
    hasSecret: false,
    holdsSecret: (text) => text.includes('hunter2'),
    holdsPassword: (text) => text.includes('hunter2'),
    ...limits,
  });
}

const blocked = { refused: expect.stringContaining('was blocked') };

test.each<[string, Outgoing, string | undefined]>([
  ['a query', post('/api', { query: QUERY, variables: { mutation: 1 } }), 'query'],
  ['a query that speaks of mutations', post('/api', { query: '# mutation\n{ find(q: "mutation {") }' }), 'query'],
  ['a mutation behind a comment', post('/api', { query: `# query\nfragment F on T { a } ${MUTATION}` }), 'mutation'],
  ['the query of two operations', post('/api', { query: BOTH, operationName: 'Count' }), 'query'],
  ['the mutation of two operations', post('/api', { query: BOTH, operationName: 'Order' }), 'mutation'],
  ['two operations with no name', post('/api', { query: BOTH }), 'mutation'],
  ['a name that no operation has', post('/api', { query: QUERY, operationName: 'Order' }), 'opaque'],
  ['another name in the URL', post('/api?operationName=Order', { query: BOTH, operationName: 'Count' }), 'mutation'],
  ['a batch of queries', post('/api', [{ query: QUERY }, { query: '{ a }' }]), 'query'],
  ['a batch with a mutation', post('/api', [{ query: QUERY }, { query: MUTATION }]), 'mutation'],
  ['a batch with something else', post('/api', [{ query: QUERY }, { id: 7 }]), 'opaque'],
  ['a persisted query', post('/api', PERSISTED), 'opaque'],
  ['a persisted query with a text', post('/api', { query: QUERY, ...PERSISTED }), 'opaque'],
  ['a persisted query by GET', get(withQuery('/api', { extensions: JSON.stringify(PERSISTED.extensions) })), 'opaque'],
  ['a stored document', post('/api', { id: 'abc', variables: {} }), 'opaque'],
  ['a page about GraphQL', get('/topics/graphql?query=open', 'Document'), undefined],
  ['a stored document by GET', get('/graphql?doc_id=7'), 'opaque'],
  ['a query that does not parse', post('/graphql', { query: 'query {' }), 'opaque'],
  ['a query nested past the stack', post('/graphql', { query: '{a'.repeat(40_000) }), 'opaque'],
  ['a query that is saved', post('/reports', { title: 'Mine', query: QUERY }), 'opaque'],
  ['a query that is PUT', post('/reports/1', { query: QUERY }, { method: 'PUT' }), 'opaque'],
  ['a query beside a mutation in the URL', post(withQuery('/api', { query: MUTATION }), { query: QUERY }), 'mutation'],
  ['a bare query', post('/api', QUERY, { headers: { 'Content-Type': 'application/graphql' } }), 'query'],
  ['a mutation in a form', post('/api', new URLSearchParams({ query: MUTATION }).toString()), 'mutation'],
  ['an upload', post('/api', 'name="operations"', { headers: { 'content-type': 'multipart/form-data' } }), 'opaque'],
  ['a query by GET', get(withQuery('/graphql', { query: QUERY, locale: 'en' })), 'query'],
  ['a mutation by GET', get(withQuery('/api', { query: MUTATION })), 'mutation'],
  ['a subscription on a socket', message({ type: 'subscribe', payload: { query: 'subscription { a }' } }), 'query'],
  ['a mutation on a socket', message({ type: 'subscribe', payload: { query: MUTATION } }), 'mutation'],
  ['a search by GET', get('/search?query=mutation+testing'), undefined],
  ['a search by POST', post('/search', { query: 'tacos' }), undefined],
  ['a script with that name', get('/graphql/client.js?v=2', 'Script'), undefined],
])('GraphQL: %s', (_, request, operation) => {
  expect(classifyGraphql(request)).toBe(operation);
});

describe('allowPost', () => {
  test('vouches for no mutation, and for a persisted query only if it names the operation', () => {
    const rules = rulesFor({ allowPost: [`${SITE}/graphql`, `${SITE}/graphql?op=Find`] });
    expect(rules.judge(post('/graphql', { query: QUERY }))).toBe('pass');
    expect(rules.judge(post('/graphql?op=Find', PERSISTED))).toBe('pass');
    for (const request of [
      post('/graphql', { query: MUTATION }),
      post('/graphql?op=Find', { query: MUTATION }),
      post('/graphql', PERSISTED),
      get(withQuery('/graphql', { query: MUTATION })),
    ])
      expect(rules.judge(request)).toEqual(blocked);
  });

  test('still lets a route sign in by one mutation that holds its secret', () => {
    const rules = rulesFor({ allowPost: [`${SITE}/graphql`], secretHosts: ['shop.example'], hasSecret: true });
    const signIn = post('/graphql', { query: MUTATION, variables: { password: 'hunter2' } });
    expect([rules.judge(signIn), rules.judge(signIn)]).toEqual(['pass', blocked]);
  });
});

test('only a GET for a part of a page may go to a public host', () => {
  const rules = rulesFor({ fetchesPublic: true });
  const cdn = 'https://cdn.test/a';
  for (const type of ['Script', 'Stylesheet', 'Image', 'Font', 'XHR'])
    expect(rules.judge(get(cdn, type))).toBe('public');
  for (const request of [
    get(cdn, 'Document'),
    get(cdn, 'Prefetch'),
    get(`${cdn}?leak=hunter2`),
    get(withQuery(cdn, { query: MUTATION })),
    post(cdn, { query: QUERY }),
    { ...get(cdn), method: 'OPTIONS', headers: { 'Access-Control-Request-Method': 'DELETE' } },
  ])
    expect(rules.judge(request)).toEqual(blocked);
  expect(rulesFor().judge(get(cdn, 'Script'))).toEqual(blocked);
});

test('an address is public only outside every special range, however it is spelt', () => {
  const special =
    `127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 :: ::1 fe80::1 fd00::1
    ::ffff:127.0.0.1 ::ffff:a00:1 ::7f00:1 64:ff9b::a00:1 2002:a00:1:: 2001::1`.split(/\s+/);
  expect(special.filter(isPublicAddress)).toEqual([]);
  expect(['172.32.0.1', '2a00::1'].map(isPublicAddress)).toEqual([true, true]);
});

test.each([
  ['an analytics host', 'shop.example', 'https://www.google-analytics.com/g/collect', blocked, 0],
  ['an advertising host', 'shop.example', 'https://ad.doubleclick.net/x', blocked, 0],
  ['a payment host', 'shop.example', 'https://api.stripe.com/pay', blocked, 1],
  ['an analytics host that is named', 'api.mixpanel.com', 'https://api.mixpanel.com/x', 'write', 0],
  ["another host of the site's own company", 'acme.my.salesforce.com', 'https://api.salesforce.com/x', blocked, 1],
])('a POST to %s during a commit', (_, host, url, decision, doubts) => {
  const rules = rulesFor({ hosts: [host] });
  rules.commits.noteAction(true);
  expect(rules.judge(post(url, 'x'))).toEqual(decision);
  expect([rules.commits.doubts.length, rules.missingHosts.size]).toEqual([doubts, doubts]);
});

test('what a page sends by itself is listed, and only what an action adds counts as caused', () => {
  const rules = rulesFor();
  const { blockedWrites } = rules;
  const causes = (request: Outgoing) => rules.judge(request) && blockedWrites.takeCaused() !== undefined;
  expect(causes(post('/rpc', 'seen'))).toBe(false);
  blockedWrites.noteActionBegan();
  const during = [post('/rpc', 'seen'), post('https://other.test/', 'x'), post('/rpc', 'label')];
  expect([...during, post('https://api.shop.example/label', 'x')].map(causes)).toEqual([false, false, true, true]);
  blockedWrites.noteActionEnded();
  expect([post('/rpc', 'still here'), post('/draft', 'text')].map(causes)).toEqual([false, true]);
  expect(rules.blockedOnSite.size).toBe(3);
});

test('between two commits nothing is written, and no commit sends what an earlier one did', () => {
  const rules = rulesFor({ commits: 2 });
  const { commits } = rules;
  commits.noteAction(true);
  expect(rules.judge(post('/cart', 'tea'))).toBe('write');
  commits.noteAction(false);
  expect(rules.judge(post('/order', 'tea'))).toEqual(blocked);
  commits.noteAction(true);
  expect(rules.judge(post('/cart', 'tea'))).toEqual(blocked);
  expect(commits.doubts).toEqual([expect.stringContaining('sent once already')]);
});
