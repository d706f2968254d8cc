// What a step gets of XML, CSV and JSON lines, from a real socket through the engine.
import { describe, expect, test } from 'vitest';
import { embedded } from '../support/engine.js';
import { serve } from '../support/server.js';

const [XML, CSV, LINES] = ['application/xml', 'text/csv', 'application/x-ndjson'];
const ids = [{ id: 'integer' }];
const things = (...numbers: number[]) => numbers.map((id) => ({ id }));
const elements = (...numbers: number[]) => numbers.map((id) => `<thing><id>${id}</id></thing>`).join('');

interface Keys {
  output?: unknown;
  route?: object;
  http?: object;
  status?: number;
}

/** Several bodies are the pages of a list, which the input `nextToken` or `page` picks. */
async function read(
  type: string,
  bodies: string | Buffer | string[],
  { output, route, http, status = 200 }: Keys = {},
) {
  const server = await serve(({ url }, response) => {
    const page = Number(/=(\d+)/.exec(url)?.[1] ?? 1);
    return response.writeHead(status, { 'content-type': type }).end([bodies].flat()[page - 1]);
  });
  const { run } = await embedded({
    routes: [{ id: 'r', does: 'get', effect: 'read', priceUsd: 0, http: { url: server.url, ...http }, ...route }],
  });
  const receipt = await run({ steps: [{ id: 's', do: 'get', output, attempts: 1 }] });
  return { ...receipt, message: receipt.steps[0]?.attempts[0]?.failure?.message, requests: server.requests };
}

const taking = (result: string, output?: unknown): Keys => ({ route: { result }, output });
type Row = [type: string, body: string | Buffer | string[], wanted: unknown, keys?: Keys];
const gives = (rows: Row[]) =>
  test.each(rows)('%s: %j', async (type, body, wanted, keys) => {
    const { message, output } = await read(type, body, keys);
    expect([message, output]).toEqual([undefined, wanted]);
  });

describe('a reply becomes data by its media type', () =>
  gives([
    [LINES, '{"id":1}\r\n\n{"id":2}', things(1, 2)],
    ['application/jsonl; charset=utf-8', '{"id":1}\n', things(1)],
    ['application/json-seq', '\x1e{\n"id":1}\n\x1e{"id":2}\n', things(1, 2)],
    [LINES, '', []],
    [LINES, '[{"id":1}]', things(1)],
    [LINES, '{\n"id":1\n}', { id: 1 }],
    [LINES, '{"id":1}\n', { id: 1 }, { output: { id: 'integer' } }],
    [CSV, 'id\n1\n', { id: 1 }, { output: { id: 'integer' } }],
    [LINES, '{"id":12345678901234567891}\n', ['12345678901234567891'], taking('$body.$string(id)')],
    [
      CSV,
      'id,note\n007,"a,\nb"\n12345678901234567891,',
      [
        { id: '007', note: 'a,\nb' },
        { id: '12345678901234567891', note: '' },
      ],
    ],
    [CSV, '\ufeffid;sum\r\n1;12,50\r\n', [{ id: '1', sum: '12,50' }]],
    ['text/tab-separated-values', 'id\tname\n1\ta,b\n', [{ id: '1', name: 'a,b' }]],
    [CSV, 'id,name\n', []],
    [CSV, 'id,name\n', [], { output: ids }],
    [CSV, 'Order No,name\n', [], { output: ids, route: { fields: { id: '`Order No`' } } }],
    [CSV, 'Order No,name\n', [], { output: ids, route: { fields: { id: '$lookup($, "Order No")' } } }],
    [
      'text/tab-separated-values',
      'id\tname\n1\t"big\n2\t5"\n',
      [
        { id: '1', name: '"big' },
        { id: '2', name: '5"' },
      ],
    ],
    ['text/tab-separated-values', 'id\tname\n1\t"a\nb"\n', [{ id: '1', name: 'a\nb' }]],
    [
      XML,
      '<r><t>Growth of <i>E. coli</i> in milk</t></r>',
      { t: 'Growth of E. coli in milk' },
      { output: { t: 'string' } },
    ],
    [
      CSV,
      '1,Ann\n2,Bo\n',
      [
        ['1', 'Ann'],
        ['2', 'Bo'],
      ],
    ],
    [
      'application/atom+xml',
      '<a:r xmlns:a="u" id="007"><id>1</id><sum in="EUR">5</sum><t>x &amp; y</t><t><![CDATA[<b>]]></t><n xsi:nil="true"/></a:r>',
      { r: { '@id': '007', id: '1', sum: { in: 'EUR', _text: '5' }, t: ['x & y', '<b>'], n: null } },
    ],
    ['text/xml', Buffer.from('<?xml version="1.0" encoding="ISO-8859-1"?><a>café</a>', 'latin1'), { a: 'café' }],
    ['text/plain', '<a>1</a>', '<a>1</a>'],
    ['image/svg+xml', '<svg/>', '<svg/>'],
    [XML, '{"id":1}', { id: 1 }],
  ]));

describe("the step's shape says what is a number, a truth value or a list", () =>
  gives([
    [
      CSV,
      'Id,zip,sum,paid,age\n1,007,12.50,TRUE,\n',
      [{ id: 1, zip: '007', sum: 12.5, paid: true, age: null }],
      {
        output: [{ id: 'integer', zip: 'string', sum: 'number', paid: 'boolean', 'age?': 'integer' }],
        route: { fields: { id: 'Id' } },
      },
    ],
    ...[[], [1], [1, 2]].flatMap((numbers): Row[] => [
      [XML, `<things>${elements(...numbers)}</things>`, things(...numbers), { output: ids }],
      [XML, `<things>\n${elements(...numbers)}\n</things>`, things(...numbers), taking('$body.things.thing', ids)],
      [XML, `<things>${elements(...numbers)}</things>`, numbers, taking('$body.things.thing.id', ['integer'])],
      [XML, `<things>${elements(...numbers)}</things>`, { thing: things(...numbers) }, { output: { thing: ids } }],
      [XML, `<r><status>ok</status><things>${elements(...numbers)}</things></r>`, things(...numbers), { output: ids }],
      [
        XML,
        `<s:Envelope><s:Body><GetResponse><no>7</no><things>${elements(...numbers)}</things></GetResponse></s:Body></s:Envelope>`,
        { no: 7, things: things(...numbers) },
        { output: { no: 'integer', things: ids } },
      ],
    ]),
    [XML, '<r><Name>b</Name><KeyCount>0</KeyCount></r>', [], taking('$body.r.Contents', ids)],
    [XML, '<r><no>1</no><tag>a</tag></r>', { tag: ['a'], part: [] }, { output: { tag: ['string'], part: ids } }],
    [XML, '', [], { output: ids, status: 204 }],
    ['application/json', '', [], { ...taking('$body.items', ids), status: 204 }],
    ['application/json', '', null, { status: 204 }],
  ]));

describe('whatever wants the text gets it', () =>
  gives([
    [XML, '<a>1</a', '<a>1</a', { output: 'string' }],
    [LINES, '1\n2\n', '1\n2\n', taking('$body', 'string')],
    [CSV, 'a,b\n1', ['a,b', '1'], taking('$split($body, "\\n")')],
    [CSV, 'a,b\n1,2\n', 'a,b\n1,2', taking('$body ~> $trim ~> $replace(" ", "\\n")')],
    [XML, '<a>1</a>', '1', taking('$match($body, /\\d/).match', 'string')],
    [XML, '<a>1</a>', '1', taking('$body.a', 'string')],
    [XML, '<a>1</a', 200, taking('$status')],
    [CSV, 'Title\na,b\n1,2\n', null, { http: { saveAs: 'a.csv' } }],
    [CSV, 'a,b\n1,2\n', 1, { ...taking('$count($body)'), http: { saveAs: 'a.csv' } }],
    ['text/plain', '{"a":"[1]"}', [1], taking('$parseJson($body.a)')],
  ]));

describe('the pages of XML are joined, though one has a single record or none', () => {
  const input = { 'nextToken?': 'string' };
  const page = (next: string, ...numbers: number[]) =>
    `<r><things>${elements(...numbers)}</things>${next && `<NextToken>${next}</NextToken>`}</r>`;
  const counted = (...numbers: number[]) => `<r><total type="integer">3</total>${elements(...numbers)}</r>`;
  gives([
    [XML, [page('02', 1), page('03', 2, 3), page('')], things(1, 2, 3), { output: ids, route: { input } }],
    [
      XML,
      [`<r>${elements(1)}<NextToken of="2">02</NextToken></r>`, `<r>${elements(2)}</r>`],
      things(1, 2),
      { output: ids, route: { input } },
    ],
    [
      XML,
      [`<r><link rel="next" href="?p=2"/>${elements(1)}</r>`, `<r><link rel="prev" href="?p=1"/>${elements(2)}</r>`],
      things(1, 2),
      { output: ids },
    ],
    [XML, [page('02', 1, 2), page('', 3)], 3, { route: { input, result: '$count($body.r.things.thing)' } }],
    [
      XML,
      [counted(1, 2), counted(3)],
      things(1, 2, 3),
      { output: ids, route: { input: { 'page?': 'integer' }, result: '$body.r.thing' } },
    ],
  ]);
});

const failing = (when: string): Keys => ({ route: { failures: [{ when, class: 'state_conflict' }] } });

test.each<[string, string, string, Keys?]>([
  [XML, `<things>${elements(1, 2)}`, 'not the whole XML document'],
  [XML, '<a>'.repeat(100) + '</a>'.repeat(100), 'nested more than'],
  [LINES, '{"id":1}\n{"id":', 'line 2 is not whole JSON'],
  [CSV, 'id,name\n1,a\n2', 'row 3 has 1 of 2 cells'],
  [CSV, 'id,name\n1,"a', 'never closed'],
  [CSV, 'id,id\n1,2\n', 'same name'],
  [CSV, 'id\n007\n', 'expected an integer', { output: ids }],
  [CSV, 'id\n12345678901234567891\n', 'expected an integer', { output: ids }],
  [XML, '<Error><Code>SlowDown</Code></Error>', 'SlowDown', { output: ids }],
  [XML, '<r><success>false</success><things/></r>', 'reports an error', { output: ids }],
  [XML, '<html><title>Sign in</title></html>', 'web page'],
  [XML, '<r><message>Back soon</message></r>', 'thing', taking('$body.r.thing', ids)],
  [XML, `<things>${elements(1)}</things>`, 'thnig', taking('$body.things.thnig', ids)],
  [XML, `<r><no>1</no>${elements(1, 2)}</r>`, 'missing', { output: { no: 'integer', items: ids } }],
  [XML, '<r><status>processing</status><data/></r>', 'not ready', { output: ids }],
  [XML, '<r><status>processing</status><data/></r>', 'not ready'],
  [XML, '<r><status>processing</status><data/></r>', 'not ready', { output: 'string' }],
  [LINES, '{"status":"processing","data":null}\n', 'not ready'],
  [LINES, '{"id":1}\n{"error":"out of memory"}\n', 'out of memory'],
  [LINES, '{"id":1}\n{"has_more":true}\n', 'only a part'],
  [CSV, '{"error":"bad key"}', 'bad key'],
  [CSV, 'error,message\ntrue,bad key\n', 'bad key'],
  [CSV, 'Come back later', 'expected a list', { output: ids }],
  [CSV, 'Not ready, come back later', 'names none', { output: ids }],
  [XML, '<string>Access denied</string>', 'a text in place of a list', { output: ['string'] }],
  [XML, `<r><total type="integer">3</total>${elements(1)}</r>`, 'only a part', { output: ids }],
  ...[
    {},
    { output: ids },
    { output: 'string' },
    taking('$body.r.thing'),
    taking('$body.r.thing.id', ['integer']),
    taking('$body.r.thing', ids),
  ].map((keys): [string, string, string, Keys] => [
    XML,
    `<r><IsTruncated>true</IsTruncated>${elements(1)}</r>`,
    'only a part',
    keys,
  ]),
  [XML, '<r><why>full</why></r>', 'failure rule', failing('$contains($body, "<why>")')],
  [XML, '<r><why>full</why></r>', 'failure rule', { ...failing('$body.r.why = "full"'), output: 'string' }],
  [XML, '<r><why>full</why></r>', 'failure rule', { ...failing('$body.r.why = "full"'), status: 400 }],
  ['text/plain', 'secret{', 'not whole JSON', taking('$parseJson($body)')],
])('%s is no result: %j', async (type, body, words, keys) => {
  expect((await read(type, body, keys)).message).toContain(words);
});

test.each([
  ['maintenance', false],
  ['OK', true],
  ['ZERO_RESULTS', true],
])('XML with no records and the status %s is verified: %s', async (status, verified) => {
  expect(await read(XML, `<r status="${status}"/>`, { output: ids })).toMatchObject({ output: [], verified });
});

test.each([
  [undefined, false],
  [['empty'], true],
])('no content at the Location of a 202, with plainData %j, is verified: %s', async (plainData, verified) => {
  const server = await serve(({ url }, response) =>
    response.writeHead(url === '/result' ? 204 : 202, { location: '/result' }).end(),
  );
  const { run } = await embedded({
    routes: [{ id: 'r', does: 'get', effect: 'read', priceUsd: 0, http: { url: server.url }, plainData }],
  });
  expect(await run({ steps: [{ id: 's', do: 'get', output: ids }] })).toMatchObject({ output: [], verified });
});

test('lines that end only with their connection are not verified', async () => {
  const server = await serve((_, { socket }) =>
    socket?.end(`HTTP/1.1 200 OK\r\ncontent-type: ${LINES}\r\n\r\n{"id":1}\n`),
  );
  const { run } = await embedded({
    routes: [{ id: 'r', does: 'get', effect: 'read', priceUsd: 0, http: { url: server.url } }],
  });
  expect(await run({ steps: [{ id: 's', do: 'get', output: ids }] })).toMatchObject({
    output: things(1),
    verified: false,
  });
});

describe('a write whose reply is lost is sent again only if its absence is proven', () => {
  const rows: [number, string, string, sends: number, { route?: object; output?: unknown }?][] = [
    [204, XML, '', 1],
    [204, XML, '', 2, { route: { plainData: ['empty'] } }],
    [200, LINES, '', 1],
    [200, CSV, 'Sorry, try later\n', 1],
    [200, XML, '<r><status>maintenance</status></r>', 1],
    [200, XML, '<string>Access denied</string>', 1],
    [200, XML, `<r><link rel="next" href="https://other.example/?p=2"/>${elements(1)}</r>`, 1, { output: ids }],
    [200, XML, '<r><thing><id>1</id><sum in="EUR">12.50</sum><paid>true</paid></thing></r>', 1],
    [200, XML, '<r><thing><id>1</id><sum in="EUR">3</sum><paid>true</paid></thing></r>', 2],
    [200, 'application/json', '[{"sum":{"value":12.5},"paid":true}]', 1],
    [200, 'application/json', '[{"sum":[3,12.5],"paid":true}]', 1, { output: [{ paid: 'boolean' }] }],
    [200, XML, '<things/>', 2],
    [200, XML, '<things><thing><id>1</id><sum>3</sum><paid>true</paid></thing></things>', 2],
    [200, CSV, 'id,sum,paid\n1,3,true\n', 2],
    [200, CSV, 'id,sum,paid\n1,12.50,true\n', 1],
    [200, CSV, 'id,sum,paid\n1,12.50,true\n', 1, { output: ids }],
    [200, CSV, 'id,sum,paid\n1,12.5,true\n', 1, { output: [{ sum: 'number' }] }],
  ];
  test.each(rows)('%i %s %j: %i', async (status, type, body, sends, { route, output } = {}) => {
    const posts = () => server.requests.filter(({ method }) => method === 'POST').length;
    const server = await serve(({ method }, response) => {
      if (method === 'POST') return response.writeHead(posts() === 1 ? 500 : 400).end();
      return response.writeHead(status, { 'content-type': type }).end(body);
    });
    const { run } = await embedded({
      routes: [
        { id: 'w', does: 'pay', effect: 'write', priceUsd: 0, http: { method: 'POST', url: server.url } },
        { id: 'r', does: 'get', effect: 'read', priceUsd: 0, http: { url: server.url }, ...route },
      ],
    });
    const confirm = { do: 'get', found: '$output[sum = 12.5 and paid = true]', output, absentAfterSeconds: 0.01 };
    await run({ steps: [{ id: 's', do: 'pay', effect: 'write', confirm }] });
    expect(posts()).toBe(sends);
  });
});

test('a file gives its base64 to expressions and to its checks', async () => {
  const { run } = await embedded({ routes: [] });
  const receipt = await run({
    steps: [
      { id: 'a', save: { name: 'a.csv', text: 'é\n' }, files: [{ name: 'a.csv', checks: ['$base64 = "w6kK"'] }] },
      { id: 'b', save: { name: 'b.json', json: '{% $keys($files."a.csv") %}' } },
      { id: 'c', if: '$files."a.csv".base64 = "w6kK"', save: { name: 'c.txt', text: 'x' } },
    ],
    checks: ['$files."b.json".json = ["rows", "bytes"]', '$files."c.txt".text = "x"'],
  });
  expect([receipt.failure, receipt.status]).toEqual([undefined, 'succeeded']);
});
