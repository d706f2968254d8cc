import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Json } from '../../src/base/json.js';
import { fill, quote } from '../../src/language/template.js';
import { data, type JobDefinition, run } from '../../src/library/index.js';
import { folder } from '../support/folder.js';

function echo() {
  const seen: unknown[] = [];
  const note = (input: object) => seen.push(input) && { isDone: true };
  const routes = [{ id: 'note', does: 'add note', effect: 'write' as const, priceUsd: 0, run: note }];
  const home = folder();
  return { seen, start: (job: JobDefinition, params = {}) => run(job, { catalog: { routes }, home, params }) };
}
const step = { id: 'note', do: 'add note', effect: 'write' } as const;
const TRAPS = {
  whole: '{% $key %}',
  part: 'Hi {% $params.name %}, "%}" \\',
  broken: '{% ( %}',
  'sure?': '{% $nothing %}',
  'sure??': 2,
  sure: [{ 'deep?': ['{% 1 + 1 %}', null, [], [[0.1]]] }],
};

test('a quoted value is filled to itself', async () => {
  const piece = fc.constantFrom(
    '{%',
    '%}',
    ' ',
    '$key',
    '?',
    '"',
    "'",
    '\\',
    '\n',
    '/*',
    '*/',
    '`',
    '\ud800',
    'é',
    '1',
  );
  const text = fc.array(piece, { maxLength: 6 }).map((pieces) => pieces.join(''));
  const { value } = fc.letrec<{ value: Json }>((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      text,
      text.map((inner) => `{%${inner}%}`),
      fc.constantFrom(null, true, 1e21, 0.1),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(text, tie('value'), { maxKeys: 3 }),
    ),
  }));
  const isKept = async (one: Json) => void expect(await fill(quote(one), {})).toEqual(one);
  await fc.assert(fc.asyncProperty(value, isKept), { seed: 20, numRuns: 300 });
});

test('data reaches the route as it is: as the input, a part of it, an item or a param', async () => {
  const { seen, start } = echo();
  const receipt = await start(
    {
      params: { first: data(TRAPS), key: null },
      steps: [
        { ...step, id: 'whole', input: data(TRAPS), if: data(true) },
        { ...step, id: 'part', input: { marked: data({ twice: data(TRAPS) }), sum: '{% 1 + 1 %}' } },
        { ...step, id: 'items', each: data([TRAPS, TRAPS.whole]), input: { item: '{% $item %}' } },
        { ...step, id: 'params', input: { first: '{% $params.first %}', key: '{% $params.key %}' } },
      ],
    },
    { key: data(TRAPS.whole) },
  );
  expect(receipt.status).toBe('succeeded');
  expect(seen).toEqual([
    TRAPS,
    { marked: { twice: TRAPS }, sum: 2 },
    { item: TRAPS },
    { item: TRAPS.whole },
    { first: TRAPS, key: TRAPS.whole },
  ]);
});

test('keys that are data are compared as they are written', async () => {
  const { seen, start } = echo();
  for (const key of ['{% 1 + 1 %}', '2', '{% 1 + 1 %}']) await start({ steps: [{ ...step, key: data(key) }] });
  expect(seen).toHaveLength(2);
});

test.for([
  [{ each: data('[1..5]') }, 'steps[0].each: data() must hold a list'],
  [{ if: data('1 = 1') }, 'steps[0].if: data() must hold true or false'],
  [{ checks: [data('true')] }, 'steps[0].checks[0]: data() cannot stand here'],
  [{ input: { ...data({ a: 1 }) } }, 'data() cannot be spread'],
  [{ input: { at: data(new Date()) } }, 'steps[0].input.at: not a JSON value'],
] as const)('data is refused where it would not stay data: %$', async ([fields, message]) => {
  const { seen, start } = echo();
  await expect(start({ steps: [{ ...step, ...(fields as object) }] })).rejects.toThrow(message);
  expect(seen).toEqual([]);
});

test('data cannot be joined into a text', () => {
  expect(() => `Hi ${data('you')}`).toThrow('mark the whole of it');
});
