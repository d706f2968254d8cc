// Single replies as providers give them, and how each is read. The labels are model-labelled.
import { describe, expect, test } from 'vitest';
import type { Json } from '../../src/base/json.js';
import type { Contract } from '../../src/core/ledger/contract.js';
import { classifyStatus } from '../../src/replies/http-status.js';
import { judgeReply } from '../../src/replies/judge-reply.js';
import type { Reply } from '../../src/replies/reply.js';
import { routeOf } from './attempt.js';

interface Setting extends Omit<Reply, 'body'> {
  route?: object;
  contract?: Partial<Contract>;
  isConfirm?: boolean;
}
type Row = [body: unknown, setting?: Setting];

async function judge(effect: 'read' | 'write', [body, { route, contract, isConfirm, ...reply } = {}]: Row) {
  const request = {
    route: routeOf({ effect, http: { url: 'https://shop.example/things' }, ...route }),
    contract: { effect, input: {}, ...contract } as Contract,
    input: contract?.input ?? {},
    key: 'key',
    ...(isConfirm && { holdsWrite: async () => false }),
    redact: (text: string) => text,
  };
  return judgeReply(request, { body: body as Json, status: 200, ...reply });
}

const each = (rows: Row[], check: (row: Row) => Promise<void>) =>
  test.each(rows.map((row) => [JSON.stringify(row).slice(0, 150), row] as const))('%s', (_, row) => check(row));
const items = [{ id: 1 }, { id: 2 }];
const taking = (result: string): Setting => ({ route: { result } });
const signIn = '<!doctype html><title>Acme</title><form><input type="password"></form>';

describe('an error in a success fails a read, and leaves a write unknown and answered', () => {
  const rows: Row[] = [
    [{ ok: false, error: 'channel_not_found' }],
    [{ success: 'false' }],
    [{ data: { things: items }, errors: [{ message: 'shard 3 did not answer' }] }, taking('$body.data.things')],
    [{ jsonrpc: '2.0', id: 7, error: { code: -32601, message: 'no such method' } }],
    [{ status: 'REQUEST_DENIED', results: [], error_message: 'The key is not valid' }],
    [{ errcode: 40001, errmsg: 'bad credential' }],
    [{ code: 1003, msg: 'The token has expired', data: null }],
    [{ meta: { code: 429 }, data: [] }],
    [{ Response: 'False', Error: 'No such film' }],
    [{ message: 'Invalid API key' }],
    [{ status: 'accountNotVerified', data: null }],
    [{ title: 'Out of credit' }, { headers: { 'content-type': 'application/problem+json' } }],
    [
      {
        results: [
          { id: 1, name: 'a', status: 201 },
          { id: 2, name: 'b', status: 409, message: 'taken' },
        ],
      },
      { status: 207 },
    ],
    [{ ok: false }, { contract: { output: { ok: 'boolean' } } }],
    [signIn],
    ['<html><title>Just a moment...</title></html>'],
    ['<s:Envelope><s:Body><s:Fault>no</s:Fault></s:Body></s:Envelope>'],
    [
      '<s:Envelope><s:Header></s:Header><s:Body><!-- no --><s:Fault><faultstring>no</faultstring></s:Fault></s:Body></s:Envelope>',
    ],
    ['<reply><success>false</success><message>Try later</message></reply>'],
    ['<rsp stat="fail"><err code="1"/></rsp>'],
    ['<html><div id="app"></div></html>', taking('$body.items ?? []')],
    ['<div id="app"></div>', taking('$body.items ?? []')],
    [{ id: 'req-1', ok: false, error: 'backend timeout', region: 'eu', items: [] }, taking('$body.items')],
    [{ id: 'req-1', status: 'error', error: 'backend timeout', region: 'eu', items: [] }, taking('$body.items')],
    ['ERROR: quota used up\n'],
    ['Failed to reach the shop: 403 Forbidden'],
    ['TIMESTAMP=1&ACK=Failure&BUILD=7&L_ERRORCODE0=10002&L_SHORTMESSAGE0=No&L_LONGMESSAGE0=No&L_SEVERITYCODE0=Error'],
    ['<br />\n<b>Fatal error</b>: Uncaught Exception in <b>a.php</b>'],
    [{ responses: [{ id: '1', status: 429, body: {} }] }, taking('$body.responses[0].body.value ?? []')],
  ];
  each(rows, async (row) => {
    expect(await judge('read', row)).toMatchObject({ ok: false, failure: { class: 'wrong_output' } });
    expect(await judge('write', row)).toMatchObject({ ok: false, mayHaveApplied: true, answered: true });
  });
});

describe('a write of which a part failed is unknown', () => {
  const rows: Row[] = [
    [{ data: { createThing: { thing: null, userErrors: [{ message: 'Title is blank' }] } } }],
    [
      [
        { id: 'a1', success: true, errors: [] },
        { success: false, errors: [{ message: 'duplicate' }] },
      ],
    ],
    [{ Successful: [{ Id: '1' }], Failed: [{ Id: '2' }] }],
    [{ took: 3, errors: true, items }],
    [{ batches: [{ text: 'Hi', to: [{ phone: '1', ticketId: null, accepted: false, acceptError: 'BARRED' }] }] }],
    [{ files: [{ id: 1, name: 'a', size: 3, deleted: false, error: 'locked' }] }],
    [{ id: 'call-1', status: 'OK', bills: [{ billId: 2, name: 'a', validationErrors: [{ message: 'no date' }] }] }],
    [[{ _id: 'm1', email: 'a@shop.example', status: 'rejected', reject_reason: 'bounced before' }]],
    [{ outcomes: [{ id: 1, name: 'a', error: { message: 'taken' } }] }],
    [{ batchId: 'b', rejectedLines: [{ line: 3 }] }],
    [{ updated: { a: null }, notUpdated: { b: { type: 'notFound' } } }],
    [{ importResult: { rowsFailed: 2 } }],
    [{ reference: 'p1', resultCode: 'Refused' }],
    [{ id: 7, status: 'error', error: { message: 'Card declined' } }],
    [{ payment: { id: 7, amount: 5, status: 'failed', failure_message: 'Card declined' } }],
    [{ acknowledged: false }],
    [
      { id: 1, status: 'failed' },
      { route: { does: ['collect failed payment'], http: { method: 'POST', url: 'https://shop.example' } } },
    ],
    [{ id: 1, status: 'failed' }, { route: { http: { method: 'POST', url: 'https://shop.example/failed/1/retry' } } }],
    [{ id: 're_1', status: 'failed' }, { route: { http: { method: 'POST', url: 'https://shop.example/refunds' } } }],
    [
      { id: 're_1', amount: 5, status: 'declined' },
      { route: { http: { method: 'POST', url: 'https://shop.example' } } },
    ],
    [{ data: { createThing: { __typename: 'ValidationError', message: 'Too long' } } }],
    [{ data: { createThing: null } }],
    [{ UnprocessedItems: { things: [{ PutRequest: { Item: { id: { S: 'a' } } } }] } }],
    ['Could not create the issue'],
    [{ success: 0 }],
    [{ order: { errors: ['no stock'] } }],
    [{ status: 'completed_with_errors' }],
    [{ to: [{ number: '1', cost: '0', statusCode: 403, status: 'InvalidPhoneNumber' }] }],
    [{ signingKeys: null, status: 'domainNotVerified' }],
    ['<html><body><div id="app"></div></body></html>'],
  ];
  each(rows, async (row) => expect(await judge('write', row)).toMatchObject({ ok: false, answered: true }));
});

describe("a record's own state, or a setting, does not put a write in doubt", () => {
  const rows: Row[] = [
    [{ id: 1, name: 'a', deleted: false, error: null }],
    [{ id: 1, name: 'a', deleted: false, syncError: 'timed out', lastError: 'timed out' }],
    [{ id: 1, name: 'a', status: 'not_verified', verifiedAt: null }],
    [{ id: 1, url: 'https://hooks.example', deliveries: [{ id: 2, success: false, error: 'timed out' }] }],
    [{ id: 1, name: 'a', validationErrors: [] }],
    [{ sid: 'SM1', to: '1', status: 'queued', error_code: null }, { status: 201 }],
    [{ stages: [{ id: 1, name: 'a', continueOnError: true, actionOnError: 'stop' }] }],
    [[{ id: 1, name: 'a', status: 'rejected' }]],
    [{ to: [{ phone: '1', accepted: true, acceptError: '' }], rejectedLines: [] }],
    [{ created: false }],
    [{ id: 1, status: 'declined' }, { route: { http: { method: 'POST', url: 'https://shop.example/1/decline' } } }],
    [{ id: 1, status: 'failed' }, { route: { http: { method: 'PATCH', url: 'https://shop.example/builds/1' } } }],
    [{ claimId: 1, status: 'rejected' }, { route: { does: ['reject claim'] } }],
    [{ data: null }],
    ['ACK=Success&TRANSACTIONID=1'],
    [{ success: 0, failed: 0 }],
    [{ id: 1, state: 'error', context: 'tests' }],
    [{ id: 1, status: 'failed', error: 'no disk' }, { contract: { input: { status: 'failed', error: 'no disk' } } }],
    [{ redirects: [{ id: 1, name: 'old', statusCode: 410 }] }],
    [{ status: 'not_modified' }],
    [null, { status: 204, headers: { 'retry-after': '1' } }],
  ];
  each(rows, async (row) => expect(await judge('write', row)).toMatchObject({ ok: true }));
});

describe('a part of a list is refused, and passes as partial for a step that asked for that much', () => {
  const rows: Row[] = [
    [{ items, total: 5 }],
    [{ count: 5, next: null, results: items }],
    [{ values: items, isLast: false }],
    [{ records: items, done: false }],
    [{ data: items, has_more: true }, taking('$body.data')],
    [{ data: items, has_more: true }, taking('$count($body.data)')],
    [{ value: items, '@odata.nextLink': 'https://shop.example/x?$skiptoken=a' }],
    [{ records: items, offset: 'itr8/rec2' }],
    [{ ok: true, members: items, response_metadata: { next_cursor: 'dXNlcg==' } }],
    [{ _embedded: { things: items }, _links: { next: { href: '/things?page=2' } } }],
    [{ id: 'b1', resourceType: 'Bundle', link: [{ relation: 'next', url: '/things?page=2' }], entry: items }],
    [{ data: { shop: { things: { nodes: items, pageInfo: { hasNextPage: true, endCursor: 'c' } } } } }],
    [{ hits: { total: { value: 9, relation: 'eq' }, hits: items } }, taking('$body.hits.hits')],
    [{ things: items, meta: { pagination: { page: 1, total_pages: 3 } } }],
    [{ things: items, offset: 0, limit: 2 }],
    [{ total_count: 2, incomplete_results: true, items }],
    [{ id: 'in_1', total: 900, lines: { data: items, has_more: true } }, taking('$body.lines.data')],
    [items, { headers: { 'x-total-count': '5' } }],
    [items, { headers: { link: '<https://other.example/things?p=2>; rel="next"' } }],
    [items, { headers: { link: '/things?p=2; rel="next"' } }],
    [items, { headers: { link: '</things?p=2>, rel=next' } }],
    [items, { headers: { 'content-range': '0-1/5' } }],
    [items, { status: 206 }],
    [{ count: 2, value: items }, { headers: { 'x-ms-continuationtoken': 'a' } }],
    [items, { headers: { 'opc-next-page': 'a' } }],
    [items, { headers: { 'sforce-locator': 'MTAwMDA' } }],
    [items, { headers: { link: '</things?page=3>; rel="last"' }, url: new URL('https://shop.example/things') }],
    [{ result: { points: items, next_page_offset: 3 } }, taking('$body.result.points')],
    [{ envelopes: items, resultSetSize: '2', totalSetSize: '9' }],
    [{ messages: items, found_oldest: false, found_newest: true }],
    [{ jsonrpc: '2.0', id: 1, result: { length: 9, records: items } }, taking('$body.result.records')],
    [{ result: { closed: { a: items[0], b: items[1] }, count: 9 } }, taking('$body.result.closed.*')],
    [{ id: 'b', resourceType: 'Bundle', link: [{ relation: 'next', url: '/x?c=a' }], entry: items }],
    [{ '@id': '/things', '@type': 'hydra:Collection', 'hydra:member': items, 'hydra:totalItems': 9 }],
    [{ sha: 'a', url: 'u', tree: items, truncated: true }, taking('$body.tree')],
    [{ url: 'u', status: 'ahead', ahead_by: 9, total_commits: 9, commits: items }, taking('$body.commits')],
    [{ id: 'f', name: 'Inbox', items, total: 9, offset: 0, limit: 2 }],
    [{ id: 'f', name: 'Inbox', items, total_count: 9 }, taking('$body.items')],
    [{ boards: [{ id: 1, items_page: { cursor: 'a', items } }] }, taking('$body.boards[0].items_page.items')],
    [
      {
        teams: [
          { id: 1, bugs: { nodes: [] } },
          { id: 2, bugs: { nodes: items, pageInfo: { hasNextPage: true } } },
        ],
      },
      taking('$body.teams.bugs.nodes'),
    ],
    [{ data: items, paging: { cursors: { after: 'b' }, next: 'https://shop.example/x?after=b' } }],
    [{ data: items, paging: { cursors: { after: 'b' } } }],
    [{ total_rows: 9, offset: 0, rows: items }],
    [
      '<ListBucketResult><IsTruncated>true</IsTruncated><Contents><Key>a</Key></Contents><Contents><Key>b</Key></Contents></ListBucketResult>',
    ],
    [{ success: { total: '9' }, contents: { songs: items } }, taking('$body.contents.songs')],
    [{ data: [{ amount: 3 }, { amount: 4 }], summary: { count: 9, total: 70 } }],
    [{ num_results: 9, results: { name: 'Charts', week: 3, weekName: 'Third', songs: items } }],
    [{ replies: items, totalRepliesFound: 9, totalRepliesReturned: 2 }],
    [{ entries: items, totalEntryCount: 9 }],
    [{ songs: items, hasMoreSongs: true }],
    [{ data: items, recordsTotal: 90, recordsFiltered: 9 }],
    [{ hits: items, estimatedTotalHits: 9 }],
    [{ features: items, numberMatched: 9, numberReturned: 2 }],
    [{ items, total: '1,204' }],
    [{ bills: items, page_context: { page: 1, has_more_page: true } }],
    [{ results: items, metadata: { resultset: { count: 9 } } }],
    [{ data: items, hasNext: 'Y' }],
    [[{ page: 1, pages: 4 }, items], taking('$body[1]')],
    [{ success: { total: 9 }, contents: [items] }, taking('$body.contents[0]')],
    [items, { headers: { 'x-wp-totalpages': '3' } }],
    [items, { headers: { 'x-pagination': '{"TotalCount":9,"PageSize":2}' } }],
    [{ 'hydra:member': items, 'hydra:view': { 'hydra:next': '/things?page=2' } }],
  ];
  each(rows, async ([body, setting]) => {
    const message = expect.stringContaining('only a part of a list');
    expect(await judge('read', [body, setting])).toMatchObject({ failure: { class: 'wrong_output', message } });
    const asking = (input: Contract['input']) => judge('read', [body, { ...setting, contract: { input } }]);
    const partial = { ok: true, partial: expect.any(String) };
    expect(await asking({ limit: 2 })).toMatchObject(partial);
    expect(await asking({ per_page: 2, page: 1 })).toMatchObject(partial);
    for (const input of [{ limit: 3 }, { per_page: 2 }, { price: { max: 2 } }] as Contract['input'][]) {
      expect(await asking(input)).toMatchObject({ ok: false });
    }
    expect(await judge('write', [body, setting])).toMatchObject({ ok: true });
  });
});

describe('a whole reply passes with no doubt', () => {
  const lines = [
    { sku: 'a', price: 10, quantity: 2 },
    { sku: 'b', price: 5, quantity: 1 },
  ];
  const rows: Row[] = [
    [{ id: 7, total: 4200, items }],
    [{ id: 7, total: 4200, items }, taking('$body.items')],
    [{ order: { number: 'A-1', currency: 'EUR', total: 4200, items } }],
    [{ total: 25, items: lines }],
    [{ id: 'in_1', total: 900, lines: { data: items, has_more: true } }],
    [{ items: lines, summary: { count: 2, total: 30 } }],
    [{ items: lines, summary: { total: 30 } }],
    [{ items, summary: { subtotal: 25, total: 30 } }],
    [{ items, totals: { total: 30 } }],
    [{ id: 7, items, summary: { total: 30 } }],
    [{ items, shipping: { total: 30 }, likes: { count: 9 } }],
    [{ failures: [], tests: items, stats: { passed: 7, total: 9 } }],
    [{ taxes: [{ rate: 7 }], totalTax: 30 }],
    [{ payments: [{ amount: 10 }, { amount: 20 }], totalPayments: 30 }],
    [{ num_results: 1, results: { name: 'Charts', week: 3, weekName: 'Third', songs: [] } }],
    [{ data: items, recordsTotal: 90, recordsFiltered: 2 }],
    [{ data: { 1: [5], 2: [], 3: [] }, range: { total: 3 } }],
    [{ success: { limit: 2 }, contents: { names: ['a', 'b'] } }],
    [{ items, nextSyncToken: 'abc' }],
    [{ data: items, paging: { cursors: { before: 'a', after: 'b' }, previous: 'https://shop.example/x?before=a' } }],
    [{ error: { code: 'ok', message: '', log_id: '1' }, data: { videos: items } }],
    [{ total_size: 48211, files: items }],
    [{ total: 40, passed: 38, failed: 2, failures: items }],
    [{ total_rows: 900, offset: 40, rows: items }],
    [{ QueryResponse: { Invoice: items, startPosition: 1, maxResults: 2, totalCount: 2 } }],
    [{ length: 120, points: items }],
    [items, { headers: { 'sforce-locator': 'null' } }],
    [items, { headers: { link: '</things?page=1>; rel="last"' }, url: new URL('https://shop.example/things') }],
    ['<ListBucketResult><Name>b</Name><Marker>a</Marker><IsTruncated>false</IsTruncated></ListBucketResult>'],
    ['<testsuites tests="9" errors="2"><testsuite name="a"/><testsuite name="b"/></testsuites>'],
    [{ id: 'build-9', status: 'failed', error: 'no disk', steps: [] }, taking('$body.steps')],
    [[{ page: 1, pages: 1, total: 2 }, items], taking('$body[1]')],
    [items, { headers: { 'x-pagination': '{"TotalCount":2,"NextPageLink":""}' } }],
    [{ status: 'not_verified', verifiedAt: null }],
    [{ title: 'Dune', pages: 412, authors: ['Herbert'] }],
    [{ total: 3, passed: items, skipped: [{ id: 3 }] }],
    [{ data: items, errors: [], error: null }],
    [{ errorCode: 0, errorMessage: '', result: items }],
    [{ id: 'build-9', status: 'failed', error: 'tests did not pass' }],
    [{ id: 4, url: 'https://hooks.example', success: false }],
    [[{ status: 'error', message: 'disk full' }]],
    [{ errors: items }, taking('$body.errors')],
    [{ status: 'failed' }, { contract: { output: { status: 'string' } } }],
    [{ id: 3, status: 'pending', message: 'in the queue' }],
    [{ entries: items, cursor: 'abc', has_more: false }],
    [{ items, total: 2, next: null }],
    [{ files: items, paging: { count: 100, total: 2, page: 1, pages: 1 } }],
    [{ id: 5, title: 'Episode 5', tags: ['a'], next: '/episodes/6' }],
    [{ items, total: 5 }, taking('$body.total')],
    [{ items, total: 5 }, { contract: { output: { total: 'integer' } } }],
    [items, { status: 206, headers: { 'content-range': '0-1/2' } }],
    ['<html><title>Prices</title><a href="/login">Sign in</a><p>'.padEnd(400, 'Tea is 3. ')],
    [{ ok: false }, { route: { plainData: ['ok'] } }],
    [{ items, total: 5 }, { route: { plainData: ['total'] } }],
    [{ id: 1 }, { status: 202, route: { plainData: [202] } }],
    [signIn, { route: { plainData: ['html'] } }],
  ];
  each(rows, async (row) => {
    const outcome = await judge('read', row);
    expect(outcome).toMatchObject({ ok: true });
    expect(outcome).not.toHaveProperty('partial');
  });
});

describe('"not yet" is transient for a read, and leaves a write unknown unless its `confirm` will look', () => {
  const rows: Row[] = [
    [{}, { status: 202 }],
    [[], { status: 202 }],
    [{ status: 'processing', data: null }],
    [{ name: 'projects/1/operations/2', done: false }],
    [{ jobComplete: false, jobReference: { jobId: 'j' } }],
  ];
  each(rows, async (row) => {
    expect(await judge('read', row)).toMatchObject({ failure: { class: 'transient' } });
    expect(await judge('write', row)).toMatchObject({ ok: false, mayHaveApplied: true, answered: true });
    const contract = { confirm: { do: 'list things', found: '$output' } } as Partial<Contract>;
    expect(await judge('write', [row[0], { ...row[1], contract }])).toMatchObject({ ok: true });
  });
});

describe('what looks like a sign passes a read, and proves no absence', () => {
  const rows: Row[] = [
    [items, { headers: { 'cb-after': '123' } }],
    [items, { headers: { 'x-acme-record-count': '9' } }],
    [items, { headers: { 'content-range': '0-1/*' } }],
    [{ items, resume_from: 'abc' }],
    [{ items, window: { wasCapped: true } }],
    [{ items, scanFinished: false }],
    [{ id: 'f', items, childCount: 9 }, taking('$body.items')],
    [{ orders: { a: items[0] }, count: 9 }, taking('$body.orders')],
    [{ data: { repository: { id: 'r', issues: { nodes: items, pageInfo: { hasNextPage: true } } } } }],
  ];
  each(rows, async ([body, setting]) => {
    expect(await judge('read', [body, setting])).toEqual({ ok: true, result: expect.anything() });
    const outcome = await judge('read', [body, { ...setting, isConfirm: true }]);
    expect(outcome).toMatchObject({ ok: true, partial: expect.stringContaining('plainData') });
  });
});

describe('what is explained, or about something else, leaves a list a proof of absence', () => {
  const rows: Row[] = [
    [items, { headers: { 'x-ratelimit-remaining': '59', 'content-length': '19', 'x-cache-hits': '7' } }],
    [items, { headers: { 'github-authentication-token-expiration': '2030-01-01', 'x-daylimit-remaining': '9' } }],
    [{ items, cursor: 'abc', has_more: false }],
    [{ items, count: 2, page_size: 50, quota_remaining: 9, nextSyncToken: 'a' }],
    [{ id: 1, status: 'open', tags: ['a'], view_count: 9, next_payment: '2026-01-01' }],
    [{ kind: 'list' }, taking('$body.items ?? []')],
    [{ items, resume_from: 'abc' }, { route: { plainData: ['resume_from'] } }],
  ];
  each(rows, async ([body, setting]) => {
    expect(await judge('read', [body, { ...setting, isConfirm: true }])).toEqual({
      ok: true,
      result: expect.anything(),
    });
  });
});

test('a list that fills the limit in its query, or that has earlier records, is not verified', async () => {
  const asking = (query: string) => ({
    route: { http: { method: 'POST', url: 'https://shop.example', body: { query } } },
  });
  const body = { data: { bugs: { nodes: items } } };
  const hundred = Array.from({ length: 100 }, (_, id) => ({ id }));
  const rows: Row[] = [
    [body, asking('{ bugs: issues(state: OPEN, first: 2) { nodes { id } } }')],
    [{ rows: items }, asking('select id from bugs limit 2')],
    [{ data: { bugs: { nodes: items, pageInfo: { hasNextPage: false, hasPreviousPage: true } } } }],
    [{ QueryResponse: { Invoice: hundred, startPosition: 1, maxResults: 100, totalCount: 100 } }],
  ];
  for (const row of rows) expect(await judge('read', row)).toMatchObject({ ok: true, unverified: expect.any(String) });
  const roomy = asking('{ bugs(first: 50) { nodes { id labels(first: 2) { name } } } }');
  expect(await judge('read', [body, roomy])).toEqual({ ok: true, result: body });
});

test("a list within a record is read for signs if the step's output spells it out", async () => {
  const body = { repository: { id: 'r', issues: { nodes: items, pageInfo: { hasNextPage: true } } } };
  const output = { repository: { issues: { nodes: [{ id: 'integer' }] } } };
  expect(await judge('read', [body, { contract: { output } }])).toMatchObject({ failure: { class: 'wrong_output' } });
});

test("the provider's words are in the message, however much data stands before them", async () => {
  const data = Array.from({ length: 500 }, (_, id) => ({ id }));
  const outcome = await judge('read', [{ data, errors: [{ message: 'shard 3 did not answer' }] }]);
  expect(outcome).toMatchObject({ failure: { message: expect.stringContaining('shard 3 did not answer') } });
});

test('the second of two lists in a result is not passed off as whole', async () => {
  const list = (hasNextPage: boolean) => ({ nodes: items, pageInfo: { hasNextPage } });
  expect(await judge('read', [{ data: { open: list(false), closed: list(true) } }])).toMatchObject({ ok: false });
  expect(await judge('read', [{ data: { open: list(false), closed: list(false) } }])).toMatchObject({ ok: true });
});

test('a first item, a later page and a full one prove no absence, even with no sign', async () => {
  const rows: Row[] = [
    [{ items, has_more: true }, taking('$body.items[0]')],
    [[], { contract: { input: { page: 4 } } }],
    [items, { contract: { input: { page: 1 } } }],
    [items, { contract: { input: { limit: 2 } } }],
    [Array.from({ length: 30 }, (_, id) => ({ id }))],
  ];
  for (const row of rows) expect(await judge('read', row)).toMatchObject({ ok: true, partial: expect.any(String) });
});

test('a rule comes first, and only `applied: false` on a readable reply takes the answer back', async () => {
  const ruled = (rule: object, reply = {}) =>
    judge('write', [
      { ok: false },
      { route: { failures: [{ when: '$not($exists($body.id))', class: 'authentication', ...rule }] }, ...reply },
    ]);
  expect(await ruled({})).toMatchObject({ failure: { class: 'authentication' }, mayHaveApplied: true, answered: true });
  const refused = await ruled({ applied: false });
  expect(refused).toMatchObject({ mayHaveApplied: false });
  expect(refused).not.toHaveProperty('answered');
  expect(await ruled({ applied: false }, { unreadable: 'it broke off' })).toMatchObject({ answered: true });
});

test('a 408 or a 499 leaves a write unknown, and a 408 is transient for a read', () => {
  for (const status of [408, 499]) {
    expect(classifyStatus(status, {}, true)).toMatchObject({ class: 'ambiguous_completion', mayHaveApplied: true });
  }
  expect(classifyStatus(408, {}, false)?.class).toBe('transient');
});
