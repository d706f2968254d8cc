import { afterEach, describe, expect, test, vi } from 'vitest';
import { everythingIn } from './support.js';
import { download, gate, list, post, REFUSED, TITLE, TOKEN, tracker } from './tracker.js';

afterEach(() => vi.unstubAllEnvs());

const CHANGED: [string, object[]][] = [
  ['the text', [list(), post('$steps.list[1].title')]],
  ['a record that holds it', [list(), post('$steps.list[1]')]],
  ['a part that cuts the mark', [list(), post('$substring($steps.list[1].title, 0, 11)')]],
  ['its base64', [list(), post('$base64encode($steps.list[1].title)')]],
  ['the text with the time', [list(), post('$steps.list[1].title & $now()')]],
  ['an item', [list(), post('$item.title', { each: '$steps.list[id = 2]' })]],
  ['a reworked item', [list(), post('$item', { each: '$steps.list[id = 2].$base64encode(title)' })]],
  [
    'items that a filter let through',
    [list(), post('$item.id', { each: '$steps.list[$not($contains(title, "Postgres"))]' })],
  ],
  ["a file's content", [download, post('$files."a.json".json[1].title')]],
  ['an item from a file', [download, post('$item.title', { each: '$files."a.json".json[id = 2]' })]],
  [
    'a write that its `if` should have skipped',
    [list(), post('$params.title', { if: '$not($params.title in $steps.list.title)' })],
  ],
];

describe('a value that redaction changed is not sent', () => {
  test.each(CHANGED)('%s', async (_, steps) => {
    const { run, posted } = await tracker();
    expect((await run({ params: { title: TITLE }, steps })).failure).toMatchObject(REFUSED);
    expect(posted).toEqual([]);
  });

  test.each(CHANGED)('%s, by a driver that resumed the job', async (_, [first, second]) => {
    const { run, answer, posted } = await tracker();
    const waiting = await run({ params: { title: TITLE }, steps: [first, gate, second] });
    expect(waiting.status).toBe('waiting');
    expect((await answer(waiting.id, 'approve')).failure).toMatchObject(REFUSED);
    expect(posted).toEqual([]);
  });

  test('by a write that its `approve` should have held', async () => {
    const { run, posted } = await tracker();
    const steps = [list(), post('1', { approve: "$contains($steps.list[1].title, 'Postgres')" })];
    expect((await run({ steps })).failure).toMatchObject(REFUSED);
    expect(posted).toEqual([]);
  });

  test('to a file', async () => {
    const { run } = await tracker();
    const receipt = await run({ steps: [list(), { id: 'save', save: { name: 'a.csv', rows: '{% $steps.list %}' } }] });
    expect(receipt).toMatchObject({ failure: REFUSED, artifacts: [] });
  });

  test("by a confirm's input, and the write is then left to a person", async () => {
    const { run, posted, requests } = await tracker();
    const confirm = { do: 'list issues', input: { text: '{% $response.title %}' }, found: '$output[id = 2]' };
    const receipt = await run({ steps: [post('1', { confirm })] });
    expect(receipt.status).toBe('waiting');
    expect(JSON.stringify(receipt)).toContain('the secret of the account tracker was removed');
    expect([posted, requests.length]).toEqual([[1], 1]);
  });

  test('when the secret is a long token', async () => {
    const { run, posted } = await tracker(TOKEN, `Revoke ${TOKEN}`);
    expect((await run({ steps: [list(), post('$steps.list[1].title')] })).failure).toMatchObject(REFUSED);
    expect(posted).toEqual([]);
  });

  test('nor is the rest of its batch, while the items that it left alone can be', async () => {
    const { run, posted } = await tracker();
    await run({ steps: [list(), post('$item.title', { each: '$steps.list', onFailure: 'continue' })] });
    expect(posted).toEqual([]);
    await run({ steps: [list(), post('$item.title', { each: "$steps.list[title = 'Mend the login']" })] });
    expect(posted).toEqual(['Mend the login']);
  });
});

test.each<[string, object[], unknown[]]>([
  ['the field beside it', [list(), post('$steps.list[1].id')], [2]],
  ['the field beside it, with the time', [list(), post('$steps.list[1].id + 0 * $millis()')], [2]],
  ['the ids of the items', [list(), post('$item.id', { each: '$steps.list' })], [1, 2]],
  ['a count of a file', [download, post('$count($files."a.json".json)')], [2]],
  ['a param with the word', [list(), post('$params.title')], [TITLE]],
  ['a mark that the job wrote itself', [list(), post('"[secret] " & $steps.list[1].id')], ['[secret] 2']],
  [
    'items that were read before the secret was known',
    [{ ...download, do: 'export news' }, post('$item.title', { each: '$files."a.json".json' })],
    ['Mend the login', TITLE],
  ],
])('what redaction did not change is sent: %s', async (_, steps, sent) => {
  const { run, posted } = await tracker();
  expect((await run({ params: { title: TITLE }, steps })).status).toBe('succeeded');
  expect(posted).toEqual(sent);
});

describe('a result is compared before it is redacted', () => {
  const isTitle = `$output[1].title = 'Upgrade Post' & 'gres to 17'`;

  test.each<[string, object]>([
    ['checks', { checks: [isTitle] }],
    ['until', { until: { check: isTitle, everySeconds: 1, maxSeconds: 1 } }],
    [
      'a shape',
      {
        output: {
          type: 'array',
          items: { type: 'object', properties: { title: { type: 'string', pattern: '^[\\w ]+$' } } },
        },
      },
    ],
  ])('by %s, and stored redacted', async (_, contract) => {
    const { run, home } = await tracker();
    const receipt = await run({ steps: [list(contract)] });
    expect(receipt).toMatchObject({ status: 'succeeded', output: [{}, { title: 'Upgrade [secret] to 17' }] });
    expect(everythingIn(home)).not.toContain('Postgres');
  });

  test("by a file's checks", async () => {
    const { run } = await tracker();
    const files = [{ name: 'a.json', checks: [`$json[1].title = '${TITLE}'`] }];
    expect((await run({ steps: [{ ...download, files }] })).status).toBe('succeeded');
  });

  test('so a check that only the redacted value would pass fails', async () => {
    const { run } = await tracker();
    const receipt = await run({ steps: [list({ checks: ["$not($contains($output[1].title, 'Postgres'))"] })] });
    expect(receipt.failure).toMatchObject({
      class: 'wrong_output',
      message: expect.stringContaining('account tracker'),
    });
  });

  test.each([
    ['its input', '$output[title = $input.text]', '$params.title', {}],
    ['its reply', '$output[title = $response.title]', '1', {}],
    ['an earlier step', '$output[title = $steps.list[1].title]', '1', {}],
    ['its item', '$output[title = $item.title]', '1', { each: '$steps.list[id = 2]' }],
  ])('so confirm finds a write by %s, also after a resume', async (_, found, text, more) => {
    const { run, answer, posted } = await tracker();
    const steps = [list(), post(text, { ...more, approve: true, confirm: { do: 'list issues', found } })];
    const receipt = await answer((await run({ params: text === '1' ? {} : { title: TITLE }, steps })).id, 'approve');
    expect([receipt.status, posted.length]).toEqual(['succeeded', 1]);
    expect([receipt.output].flat()).toEqual([{ id: 2, title: 'Upgrade [secret] to 17' }]);
  });

  test.each([
    ['a short secret', 'hunter2pass', 'hunter2'],
    ['a long one', TOKEN, TOKEN.slice(0, 7)],
  ])('and a failed check quotes no part of %s', async (_, secret, part) => {
    const { run, home } = await tracker(secret, secret);
    const receipt = await run({ steps: [list({ checks: ['$substring($output[1].title, 0, 7)'] })] });
    expect(receipt.failure?.message).toContain('gave "[secret"');
    expect(everythingIn(home)).not.toContain(part);
  });

  test('but checks cannot spell out a long secret that the job does not hold', async () => {
    const { submit, service } = await tracker(TOKEN, TOKEN);
    const passes = async (check: string) => {
      // A submitter that could read the secret would refuse a job that holds it.
      vi.stubEnv('TRACKER_PASSWORD', '');
      const { receipt } = await submit({ steps: [list({ checks: [check] })] });
      vi.stubEnv('TRACKER_PASSWORD', TOKEN);
      return (await service.follow(receipt.id)).status === 'succeeded';
    };
    expect(await passes("$substring($output[1].title, 0, 1) = 't'")).toBe(false);
    expect(await passes(`$output[1].title = '${TOKEN}'`)).toBe(true);
  });
});
