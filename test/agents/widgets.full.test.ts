// A sub-agent on real widgets and on lists, and what is learned from it.
import { expect, test } from 'vitest';
import { attemptOf as follow, site } from '../browser/support.js';
import { WIDGET_PAGES } from '../browser/widgets.js';
import { call, type Script } from '../support/converse.js';
import { attemptOf, byTurn, done, ref, withModel } from './support.js';

test('a date picker, a slider, a sortable list, a hover menu and an editor are driven, learned and replayed', async () => {
  const web = await site(WIDGET_PAGES);
  const instruction = 'Plan a trip on {day} for {budget}, with {stop} before Oslo, by {way}. Note {note} in bold.';
  const input = { day: 'March 21, 2031', budget: 65, stop: 'Lima', way: 'Ferry', note: 'Window seat' };
  const browser = { url: `${web.url}/form`, instruction };
  const shapes = Object.fromEntries(Object.keys(input).map((name) => [name, 'any']));
  const { run, model, learned } = await withModel(
    { routes: [{ id: 'web', does: 'plan trip', effect: 'write', priceUsd: 0, input: shapes, browser }] },
    byTurn(
      (asked) => call('click', { ref: ref(asked, 'textbox Day') }),
      (asked) => [
        call('click', { ref: ref(asked, 'clickable March 21') }),
        call('fill', { ref: ref(asked, 'slider Budget'), value: 65 }),
        call('drag', { ref: ref(asked, 'clickable Lima'), to: ref(asked, 'clickable Oslo') }),
        call('click', { ref: ref(asked, 'clickable Travel by'), how: 'hover' }),
      ],
      (asked) => [
        call('click', { ref: ref(asked, 'clickable Ferry') }),
        call('click', { ref: ref(asked, 'button bold') }),
        call('type', { ref: ref(asked, 'textbox (Notes)'), value: input.note }),
      ],
      (asked) => call('click', { ref: ref(asked, 'button Save'), commit: true }),
      () => [call('expect', { text: 'The trip is planned' }), done({ output: null })],
    ),
  );
  const receipt = await run({ steps: [{ id: 'plan', do: 'plan trip', effect: 'write', input }] });
  expect(attemptOf(receipt)?.trace?.filter(({ error }) => error)).toEqual([]);
  expect(receipt.status).toBe('succeeded');
  expect(model.requests[3]?.last).toMatch(/textbox \(Notes\) = "Window seat"/);
  expect(model.requests[4]?.last).toMatch(/Changes to the page.*\+ The trip is planned/s);
  expect(model.requests[4]?.last).not.toContain('Oslo');

  expect(attemptOf(receipt)?.notes?.join()).toMatch(/^Learned/);
  const other = { day: 'March 3, 2031', budget: 10, stop: 'Rome', way: 'Train', note: 'Aisle' };
  const [lesson] = await learned.list();
  expect(
    await follow(lesson?.route.browser ?? {}, { effect: 'write', input: other, route: { input: shapes } }),
  ).toMatchObject({ ok: true });
  expect(web.writes().map(({ body }) => JSON.parse(body))).toEqual([
    {
      day: '2031-03-21',
      budget: 65,
      order: 'Lima,Oslo,Rome',
      by: 'Ferry',
      notes: '<p><strong>Window seat</strong></p>',
    },
    { day: '2031-03-03', budget: 10, order: 'Rome,Oslo,Lima', by: 'Train', notes: '<p><strong>Aisle</strong></p>' },
  ]);
});

/** A list of `state.total` items, five to a page, with its pager both above and below. */
async function listing(instruction: string, script: Script) {
  const state = { total: 8 };
  const web = await site({
    '/': ({ url }) => {
      const from = Number(url.split('=')[1] ?? 0);
      const rows = Array.from({ length: state.total }, (_, n) => `<tr><td>Item ${n}`).slice(from, from + 5);
      const pager = from + 5 < state.total ? `<nav><a href="?from=${from + 5}">Next</a></nav>` : '';
      return `<canvas onclick="this.after('Chosen')"></canvas>${pager}<table><tr><th>name${rows.join('')}</table>${pager}`;
    },
  });
  const route = { id: 'web', does: 'list items', effect: 'read', priceUsd: 0, browser: { url: web.url, instruction } };
  const { run, model } = await withModel({ routes: [route] }, script);
  const list = () => run({ steps: [{ id: 'list', do: 'list items', output: [{ name: 'string' }] }] });
  return { state, model, list };
}

const readTable =
  (more: object, pick: object = {}): Script =>
  (asked) => [call('read_table', { ref: ref(asked, 'table'), ...more }), done({ pick })];

test('a learned list that has grown a second page is learned anew, by a sub-agent that cannot finish on a part', async () => {
  const withNext: Script = (asked) => readTable({ next: ref(asked, 'Next') })(asked);
  const { state, model, list } = await listing('List all items.', byTurn(readTable({}), withNext));
  state.total = 3;
  expect((await list()).output).toHaveLength(3);
  state.total = 8;
  const receipt = await list();
  expect(receipt).toMatchObject({ verified: true, output: { length: 8 } });
  expect(model.requests.at(-1)?.last).toContain('only a part of the list was read');
  expect(attemptOf(receipt)?.notes).toEqual([
    expect.stringMatching(/forgotten.*only a part/),
    expect.stringMatching(/^Learned/),
  ]);
});

const clickPicture: Script = () => call('click', { x: 20, y: 20 });
test.each<[string, string, Script, boolean, RegExp]>([
  ['as many rows as its task names', 'Give the first two items.', readTable({ first: 2 }), true, /^Learned/],
  ['fewer rows than its task wants', 'List all items.', readTable({ first: 2 }), false, /its task does not name/],
  [
    'the best of a few rows',
    'Give the 2 best.',
    readTable({ first: 2 }, { sortBy: 'name' }),
    false,
    /sorted or filtered/,
  ],
  [
    'rows after a click on a picture',
    'Give 2.',
    byTurn(clickPicture, readTable({ first: 2 })),
    true,
    /point of a screenshot/,
  ],
])('a sub-agent that takes %s', async (_, instruction, script, verified, note) => {
  const receipt = await (await listing(instruction, script)).list();
  expect(receipt).toMatchObject({ status: 'succeeded', verified, output: { length: 2 } });
  expect(attemptOf(receipt)?.notes?.join()).toMatch(note);
});
