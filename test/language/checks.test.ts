import { expect, test } from 'vitest';
import { catalogOf, jobOf, refusalOf } from './support.js';

/** The keys start on line 6. */
const route = (keys: string, effect = 'read') =>
  `routes:\n  - id: r\n    does: x\n    effect: ${effect}\n    priceUsd: 0\n    ${keys.replaceAll('\n', '\n    ')}\n`;
const http = (keys = '') => `http:\n  url: https://a.example\n  ${keys}`;
const recipe = (action: string) => `browser:\n  url: https://a.example\n  recipe:\n    - press: Enter\n    - ${action}`;

test.each([
  [route('tier: api'), '2 routes[0]: needs exactly one of http'],
  [route(`${http()}\ncli: { command: [x] }`), '9 routes[0].cli: needs exactly one of http'],
  [route(http(), 'delete'), '4 routes[0].effect: expected read or write'],
  [
    `${route(`account: gihub\n${http()}`)}accounts: { github: {}, shop: {} }`,
    '6 routes[0].account: unknown account "gihub"; the nearest is "github"',
  ],
  [route(http()) + route(http()).slice(8), '9 routes[1].id: duplicate id "r"'],
  [route('http: { url: "${API}/p" }'), '6 routes[0].http.url: the environment variable API is not set'],
  [route('http: { url: "${api}/p" }'), '6 routes[0].http.url: ${api} is not filled in'],
  [route('http: { url: a.example/p }'), '6 routes[0].http.url: expected a URL that starts with https://'],
  [
    route('input: { h: string }\nhttp: { url: "https://{h}.example/" }'),
    "7 routes[0].http.url: {h} cannot stand in a URL's scheme or host",
  ],
  [route('input: { u: string }\nhttp: { url: "{u}" }'), "7 routes[0].http.url: {u} cannot stand in a URL's scheme"],
  [
    route('input: { repo: string }\nhttp: { url: "https://a.example/{rep}" }'),
    '7 routes[0].http.url: the placeholder {rep} is no input of this route; the nearest is "repo"',
  ],
  [route(http('query: { token: "{$secret}" }')), '8 routes[0].http.query.token: {$secret} may stand only'],
  [route('cli:\n  command: [x, "--token={$secret}"]'), '7 routes[0].cli.command[1]: {$secret} may stand only'],
  [route('human: { question: "{$secret}?" }'), '6 routes[0].human.question: {$secret} may stand only'],
  [route(http('body: { ref: "{$key}" }')), '8 routes[0].http.body.ref: {$key} is not filled in here'],
  [route(`idempotency: { seconds: 9 }\n${http()}`, 'write'), '6 routes[0].idempotency: this route never sends the key'],
  [
    route('idempotency: { header: K, seconds: 9 }\ncli: { command: [x] }', 'write'),
    '6 routes[0].idempotency: this route never sends',
  ],
  [route(http('pages: { max: 2 }'), 'write'), '8 routes[0].http.pages: a write has no `pages`'],
  [route(http('pages: { max: 2, into: c }')), '8 routes[0].http.pages.into: needs `next`'],
  [route(http('saveAs: ../a.csv')), '8 routes[0].http.saveAs: expected a plain file name'],
  [route(http('upload: { f: /data/a.csv }')), '8 routes[0].http.upload.f: expected a plain file name'],
  [
    route(http('query: { a: "{% $inpt.a %}" }')),
    '8 routes[0].http.query.a: unknown variable $inpt; the nearest is "$input"',
  ],
  [route(`fields:\n  __proto__: a\n${http()}`), '7 routes[0].fields.__proto__: this cannot be a name here'],
  [
    route(`failures:\n  - { when: "$status =", class: budget }\n${http()}`),
    '7 routes[0].failures[0].when: bad expression',
  ],
  [route(recipe('clik: { text: a }')), '10 routes[0].browser.recipe[1].clik: unknown key; the nearest is "click"'],
  [route(recipe('click: { text: a, css: b }')), '10 routes[0].browser.recipe[1].click: a target has one of'],
  [route(recipe('goto: "/a/{id}"')), '10 routes[0].browser.recipe[1].goto: the placeholder {id} is no input'],
  [route(recipe('press: a'), 'write'), '8 routes[0].browser.recipe: a recipe that writes must mark'],
  [route('desktop:\n  recipe:\n    - click: [1, 9000]'), '8 routes[0].desktop.recipe[0].click[1]: '],
  ['accounts:\n  a:\n    hosts:\n      - a.example/api', '4 accounts.a.hosts[0]: expected host, host:port'],
  ['accounts:\n  a: { standIns: [bb] }\n  b: {}', '2 accounts.a.standIns[0]: unknown account "bb"; the nearest is "b"'],
  [
    'accounts:\n  a: { owner: x, standIns: [b] }\n  b: { owner: y }',
    '2 accounts.a.standIns[0]: "b" cannot stand in: it has another owner',
  ],
  [
    'accounts:\n  a: { standIns: [b] }\n  b: { scopes: [admin] }',
    '2 accounts.a.standIns[0]: "b" cannot stand in: it has the further scope admin',
  ],
  ['policy:\n  accounts: [a]', '2 policy.accounts[0]: unknown account "a"'],
  ['policy:\n  allow: { accounts: [a] }', '2 policy.allow.accounts[0]: unknown account "a"'],
  ['sources:\n  - id: s', '2 sources[0]: needs exactly one of openapi and mcp'],
  ['sources:\n  - { id: s, openapi: a, mcp: { command: [x] } }', '2 sources[0]: needs exactly one of openapi and mcp'],
  ['sources:\n  - { id: s, mcp: {} }', '2 sources[0].mcp: needs exactly one of command and url'],
  ['sources:\n  - { id: s, openapi: a }\n  - { id: s, openapi: b }', '3 sources[1].id: duplicate id "s"'],
  ['sources:\n  - { id: s, openapi: a, account: b }', '2 sources[0].account: unknown account "b"'],
  [
    'sources:\n  - id: s\n    openapi: a\n    overrides:\n      op: { reviewd: read }',
    '5 sources[0].overrides.op.reviewd: unknown key; the nearest is "reviewed"',
  ],
  [
    'sources:\n  - id: s\n    openapi: a\n    overrides:\n      op: { result: items }',
    '5 sources[0].overrides.op.result: the bare name "items"',
  ],
])('a broken catalog is refused with its line and cause (%#)', async (text, message) => {
  expect(await refusalOf(catalogOf(text))).toContain(`bad_input byway.yaml:${message}`);
});

test.each([
  http('headers: { K: "{$key}", Authorization: "token {$secret}" }'),
  http('body: { ref: "{% $key %}" }'),
  'http: { url: "https://me:{$secret}@a.example/{$key}" }',
  'cli: { command: [x, "--key={$key}"] }',
])('a route that places the key itself may have `idempotency`: %j', async (keys) => {
  const catalog = await catalogOf(route(`idempotency: { seconds: 9 }\n${keys}`, 'write'));
  expect((await catalog.route('r'))?.idempotency).toEqual({ seconds: 9 });
});

/** The keys start on line 5. */
const step = (keys: string) =>
  `params: { repo: site }\nsteps:\n  - { id: pulls, do: list pulls }\n  - id: b\n    ${keys.replaceAll('\n', '\n    ')}\n  - { id: last, do: list pulls }\n`;
const read = (keys: string) => step(`do: list pulls\n${keys}`);
const write = (keys: string) => step(`do: create issue\neffect: write\n${keys}`);
const confirm = (keys: string) => step(`do: create issue\neffect: write\nconfirm:\n  found: $output\n  ${keys}`);

test.each([
  [step('do: list pull requests'), '5 steps[1].do: no route does "list pull requests"; the nearest is "list pulls"'],
  [step('do: lst puls'), '5 steps[1].do: no route does "lst puls"; the nearest is "list pulls"'],
  [step('do: get user'), '5 steps[1].do: name an account: github or other'],
  [step('effect: read'), '4 steps[1]: a step has either `do` or `save`, or is a `wait`'],
  [step('save: { name: a.txt }'), '5 steps[1].save: needs exactly one of rows, json and text'],
  [step('save: { name: a/b.txt, text: x }'), '5 steps[1].save.name: "a/b.txt" is not a plain file name'],
  [read('account: githb'), '6 steps[1].account: unknown account "githb"; the nearest is "github"'],
  [read('prefer: [rst]'), '6 steps[1].prefer[0]: unknown route "rst"; the nearest is "rest"'],
  [read('only:\n  - rest\n  - post'), '8 steps[1].only[1]: the route "post" does not do "list pulls"'],
  [
    read('input:\n  a: 1\n  b: "{% $steps.puls %}"'),
    '8 steps[1].input.b: no earlier step "puls"; the nearest is "pulls"',
  ],
  [read('input: { a: 1, a?: 2 }'), '6 steps[1].input.a?: duplicate key "a"'],
  [read('if: $steps.last'), '6 steps[1].if: no earlier step "last"; it has not run by then'],
  [read('if: $params.rep = 1'), '6 steps[1].if: unknown param "rep"; the nearest is "repo"'],
  [read('if: $item'), '6 steps[1].if: unknown variable $item'],
  [read('each: ["{% $item %}"]'), '6 steps[1].each[0]: unknown variable $item'],
  [
    read('checks:\n  - "true"\n  - output > 1'),
    '8 steps[1].checks[1]: the bare name "output" has no record here; write $output',
  ],
  [read('checks: ["$count($outpt"]'), '6 steps[1].checks[0]: bad expression'],
  [
    read('files: [{ name: a.csv, checks: [$row] }]'),
    '6 steps[1].files[0].checks[0]: unknown variable $row; the nearest is "$rows"',
  ],
  [read('output:\n  a: string\n  b: int'), '8 steps[1].output.b: "int" is not a shape'],
  [read('confirm: { do: list pulls, found: $output }'), '6 steps[1].confirm: only a write has `confirm`'],
  [read('effect: write\nuntil: { check: "true" }'), '7 steps[1].until: only a read has `until`'],
  [read('key: a'), '6 steps[1].key: only a write has `key`'],
  [write('key: "{% $key %}"'), '7 steps[1].key: a key must be the same in every job, so it cannot read $key'],
  [write('key: "{% $now() %}"'), '7 steps[1].key: a key must be the same in every job, so it cannot read the time'],
  [write('key: "{% $random() %}"'), '7 steps[1].key: a key must be the same in every job'],
  [
    write('key: "{% $input.a %}"\ninput: { a?: "{% $key %}" }'),
    '7 steps[1].key: a key must be the same in every job, so it cannot read $key, as it does through $input.a',
  ],
  [write('key: "{% $string($input) %}"\ninput: { a: ["{% $millis() %}"] }'), '7 steps[1].key: a key must be the same'],
  [write('key: "{% $item %}"'), '7 steps[1].key: unknown variable $item'],
  [write('key: "{% $steps.last.id %}"'), '7 steps[1].key: no earlier step "last"'],
  [write('key: a\neach: [1, 2]'), '7 steps[1].key: every item of `each` would have this same key'],
  [write('key: "{% $params.repo %}"\neach: [1, 2]'), '7 steps[1].key: every item of `each` would have'],
  [write('key: "{% $input.a %}"\neach: [1, 2]\ninput: { a: 1, b: "{% $item %}" }'), '7 steps[1].key: every item'],
  [read('attempts: many'), '6 steps[1].attempts: expected a number, got text'],
  [confirm('do: frobnicate'), '9 steps[1].confirm.do: no route does "frobnicate"'],
  [confirm('do: list pulls\n  prefer: [rst]'), '10 steps[1].confirm.prefer[0]: unknown route "rst"'],
  [confirm('do: list pulls\n  only: [post]'), '10 steps[1].confirm.only[0]: the route "post" does not do'],
  [confirm('do: list pulls\n  input: { a: "{% $output %}" }'), '10 steps[1].confirm.input.a: unknown variable $output'],
  ['steps:\n  - { id: a, do: list pulls }\n  - { id: a, do: list pulls }', '3 steps[1].id: duplicate id "a"'],
  ['goal: x\nsteps: [{ id: a, do: list pulls }]', '1 goal: a job has either steps or a goal'],
  ['goal: x\nkey: "{% $params.week %}"', '2 key: unknown param "week"'],
  ['goal: x\nchecks: [$write]', '2 checks[0]: unknown variable $write; the nearest is "$writes"'],
  ['goal: x\nchecks: [$params.a]', '2 checks[0]: unknown param "a"'],
  ['goal: x\nfiles: [{ name: "{% $key %}" }]', '2 files[0].name: unknown variable $key'],
  ['goal: x\nallow: { accounts: [githb] }', '2 allow.accounts[0]: unknown account "githb"; the nearest is "github"'],
  ['goal: x\nallow: { hosts: ["*"] }', '2 allow.hosts[0]: expected host'],
])('a broken job is refused with its line and cause (%#)', async (text, message) => {
  expect(await refusalOf(jobOf(text))).toContain(`bad_input job.yaml:${message}`);
});

test.each([
  'key: welcome',
  'key: "{% $params.repo & $steps.pulls[0].id %}"',
  'key: "{% $item %}"\neach: [1, 2]',
  'key: "{% $input.a %}"\neach: [1, 2]\ninput: { a: "{% $item %}", ref: "{% $key %}", at: "{% $now() %}" }',
])('a write may have a key that every job works out alike: %j', async (keys) => {
  expect((await jobOf(write(keys))).steps[1]?.key).toBeTypeOf('string');
});

test("a browser's instruction may tell the sub-agent to fill in {$secret}", async () => {
  const catalog = await catalogOf(
    route('browser: { url: "https://a.example", instruction: "Sign in with {$secret}" }'),
  );
  expect((await catalog.route('r'))?.browser?.instruction).toBe('Sign in with {$secret}');
});
