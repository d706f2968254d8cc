import { expect, test } from 'vitest';
import type { Json, JsonObject } from '../../src/base/json.js';
import { Flow } from '../../src/export/flow.js';
import { exportSandboxRoute, findRows } from '../../src/export/sandbox-route.js';
import { evaluate } from '../../src/language/expression/evaluate.js';
import { routeSchema } from '../../src/language/route.js';
import { fill } from '../../src/language/template.js';

const then = [
  { name: 'Baan', 'the rating': '4.1', at: { km: 2 } },
  { name: 'Krua', 'the rating': '4.5', at: { km: 7 } },
];
const now = [{ name: 'Ouzeri', 'the rating': '3', at: { km: 9 } }];

function flowAfter(list: Json): Flow {
  const flow = new Flow({ city: 'Oslo' }, 'List each name and km', '');
  flow.addOutput('a', list);
  return flow;
}

test.for<[string, Json, Json]>([
  ['one column', ['Baan', 'Krua'], ['Ouzeri']],
  ['numbers from text', [4.1, 4.5], [3]],
  ['renamed records', then.map(({ name, at }) => ({ n: name, d: at.km })), [{ n: 'Ouzeri', d: 9 }]],
  ['a column of a param', then.map(({ name }) => [name, 'Oslo']), [['Ouzeri', 'Rome']]],
  ['a key that ends in ?', { 'in?': 'oslo' }, { 'in?': 'rome' }],
])('%s follow the new data, with nothing to flag', async ([, value, expected]) => {
  const flow = flowAfter(then);
  const template = flow.template(value);
  expect(await fill(template, { params: { city: 'Rome' }, steps: { a: now } })).toEqual(expected);
  expect(flow.takeNotes()).toEqual([]);
});

test.for([',', '\t'])(
  'rows written as text, split by %j, follow the new data, also when there is none',
  async (mark) => {
    const text = 'name,km\nBaan,2\nKrua,7\n'.replaceAll(',', mark);
    const expression = findRows(flowAfter(then), text, mark)?.expression ?? '';
    expect(await evaluate(expression, { steps: { a: now } })).toEqual([
      ['name', 'km'],
      ['Ouzeri', 9],
    ]);
    expect(await evaluate(expression, { steps: { a: [] } })).toEqual([['name', 'km']]);
  },
);

test.for<Json>([9, 'Krua is the best', [['Krua', 14]], true])('what the planner worked out is flagged: %j', (value) => {
  const flow = flowAfter(then);
  flow.template({ value });
  expect(flow.takeNotes()).toContainEqual(expect.stringContaining('a model chose or worked out'));
});

test("a desktop's page of HTML, wait and screenshot follow a param, and its tags do not", () => {
  const flow = new Flow({ name: 'Tom & Ann', kind: 'p' }, 'Write dear and the name', '');
  const sandbox = routeSchema.parse({
    id: 'desktop',
    does: 'a',
    effect: 'read',
    priceUsd: 0,
    desktop: { instruction: 'a' },
  });
  const writeRecipe = (inPage: string, inName: string) => [
    { writeFile: { name: 'a.html', content: `<p>Dear&nbsp;${inPage} &amp;</p>` } },
    { wait: 2 },
    { screenshot: `${inName}.png` },
  ];
  const lesson = { recipe: writeRecipe('Tom &amp; Ann', 'Tom & Ann') };
  const { route, input } = exportSandboxRoute(flow, { id: 'letter', sandbox, instruction: '', lesson });
  expect(route).toMatchObject({ desktop: { recipe: writeRecipe('{name}', '{name}') } });
  expect(input).toEqual({ name: '{% $params.name %}' });
});

test("a browser's typing, dragging, answers and numbers of rows follow the params", () => {
  const recipe = (city: string, rows: Json): JsonObject[] => [
    { type: { value: city } },
    { drag: { text: 'Start', exact: true, to: { text: city, exact: true } } },
    { doubleClick: { text: 'Rename' }, answer: city },
    { scroll: { direction: 'down' } },
    { back: true },
    { wait: 2 },
    { readTable: { role: 'table', first: rows } },
  ];
  const settings = { id: 'web', does: 'browse', effect: 'read', priceUsd: 0 };
  const sandbox = routeSchema.parse({ ...settings, browser: { url: 'http://site/', instruction: 'Look' } });
  const flow = new Flow({ city: 'Oslo', rows: 7 }, 'Plan', '');
  const { route } = exportSandboxRoute(flow, {
    id: 'web',
    sandbox,
    instruction: 'Look',
    lesson: { recipe: recipe('Oslo', 7) },
  });
  expect(routeSchema.parse(JSON.parse(JSON.stringify(route))).browser?.recipe).toEqual(recipe('{city}', '{rows}'));
});
