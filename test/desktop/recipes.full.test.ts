import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { rowsOf, runRecipe } from './support.js';

const awkward = [
  ['Éé ñ ß', '寿司', '🌮 ok', '=1+1', '007', 'two\nlines'],
  ['1/2', 'teh "a" -- b', "'tis", '+49 30', 4.5, 'a\t=1+1'],
];
const withRows = (name: string) => ({
  route: { input: { rows: 'any', note: 'string' } },
  step: { input: { rows: awkward, note: '=2+2' }, files: [{ name }] },
});

test('typed text arrives in Calc as that text, and no dialog shows at the start or on saving as .xlsx', async () => {
  const { code, json, stderr } = await runRecipe(
    [
      { launch: ['soffice', '--calc'] },
      { waitWindow: 'Calc' },
      { type: '{rows}' },
      { type: '{note}\t=2+2\n' },
      { key: 'Ctrl+S' },
      { waitWindow: 'Save' },
      { key: 'ctrl+a' },
      { type: 'typed.xlsx\n' },
      { waitWindow: 'typed.xlsx' },
    ],
    withRows('typed.xlsx'),
  );
  expect(code, stderr).toBe(0);
  expect(await rowsOf(json.artifacts[0].path)).toEqual([...awkward, ['=2+2', 4, null, null, null, null]]);
  expect(json.steps[0].attempts[0].report.seen.windows).toEqual(['typed.xlsx - LibreOffice Calc']);
});

test('text arrives as that text through writeCsv and a headless conversion', async () => {
  const { code, json, stderr } = await runRecipe(
    [
      { writeCsv: { name: 'a.csv', rows: '{rows}' } },
      { writeFile: { name: 'note.txt', content: '{note}' } },
      { run: ['soffice', '--headless', '--convert-to', 'ods', 'a.csv'] },
    ],
    withRows('a.ods'),
  );
  expect(code, stderr).toBe(0);
  expect(await rowsOf(json.artifacts[0].path)).toEqual(awkward);
});

test('a CSV leaves the desktop with no live formula, unless a program has changed it', async () => {
  const write = (name: string) => ({ writeCsv: { name, rows: [['=1+1', -5]] } });
  const { json, stderr } = await runRecipe(
    [...['a.csv', 'b.csv', 'c.csv'].map(write), { run: ['sh', '-c', 'echo new >b.csv; rm c.csv', '--headless'] }],
    { step: { files: [{ name: 'a.csv' }, { name: 'b.csv' }] } },
  );
  const texts = json.artifacts.map(({ path }: { path: string }) => readFileSync(path, 'utf8'));
  expect(texts, stderr).toEqual([`"'=1+1",-5\n`, 'new\n']);
});

test.each([
  [[{ type: '=LEN("{note}")' }], 'a value in the formula'],
  [
    [{ launch: ['soffice', '--calc'] }, { waitWindow: 'Calc' }, { type: 'Note: ' }, { type: '{note}' }],
    'in one action',
  ],
])('a line break that would leave its cell is refused: %j', async (recipe, cause) => {
  const { json } = await runRecipe(recipe, {
    route: { input: { note: 'string' } },
    step: { input: { note: 'a\n=1+1' } },
  });
  expect(JSON.stringify(json.steps[0].attempts)).toContain(cause);
  expect(json.status).toBe('failed');
});

test('a terminal gets every character, also of more kinds than there are keys', async () => {
  const kanji = Array.from({ length: 150 }, (_, index) => String.fromCodePoint(0x4e00 + index)).join('');
  const text = `Éé🌮 $(id) '"<>|~\`\\ 007 ${kanji}\n`;
  const { code, json, stderr } = await runRecipe(
    [{ launch: ['xterm', '-T', 'Notes', '-e', 'sh', '-c', 'cat >typed.txt'] }, { waitWindow: 'notes' }, { type: text }],
    { step: { files: [{ name: 'typed.txt' }] } },
  );
  expect(code, stderr).toBe(0);
  expect(readFileSync(json.artifacts[0].path, 'utf8')).toBe(text);
});

test('a program gets each kind of mouse action', async () => {
  const listen = String.raw`stty raw -echo; printf '\033[?1002h\033[?1006h\033]0;Mouse\007'; cat >mouse.txt`;
  const { json, stderr } = await runRecipe([
    { launch: ['xterm', '-maximized', '-e', 'sh', '-c', listen] },
    { waitWindow: 'Mouse' },
    { click: [100, 100] },
    { rightClick: [200, 100] },
    { doubleClick: [300, 100] },
    { scroll: { at: [300, 300], amount: 2 } },
    { drag: { from: [100, 400], to: [600, 400] } },
    { mouseDown: [100, 500] },
    { wait: 0.1 },
    { mouseUp: [600, 500] },
    { run: ['cat', 'mouse.txt'] },
  ]);
  const events = [...String(json.output).matchAll(/<(\d+);\d+;\d+([Mm])/g)].map(([, button, edge]) => button + edge);
  expect(events.join(' '), stderr).toMatch(/^0M 0m 2M 2m 0M 0m 0M 0m 65M 65M( 0M (32M )+0m){2}$/);
});

test('wait lets a timer run out, and screenshot saves the screen as it then is', async () => {
  const later = ['xterm', '-e', 'sh', '-c', 'until [ -e go ]; do sleep 0.1; done; sleep 1; echo late; sleep 600'];
  const { json, stderr } = await runRecipe(
    [
      { launch: later },
      { screenshot: 'before.png' },
      { writeFile: { name: 'go', content: '' } },
      { wait: 2.5 },
      { screenshot: '{name}.png' },
    ],
    {
      route: { input: { name: 'string' } },
      step: { input: { name: 'after' }, files: [{ name: 'before.png' }, { name: 'after.png' }] },
    },
  );
  const [before, after] = json.artifacts.map(({ path }: { path: string }) => readFileSync(path));
  expect([after?.readUInt32BE(16), after?.readUInt32BE(20)], stderr).toEqual([1280, 800]);
  expect(after.equals(before)).toBe(false);
});

test('soffice that exits 0 and wrote nothing is wrong_output', async () => {
  const { json } = await runRecipe([{ run: ['soffice', '--headless', '--convert-to', 'ods', 'absent.csv'] }], {
    step: { files: [{ name: 'absent.ods' }] },
  });
  expect(json.failure).toMatchObject({
    class: 'wrong_output',
    message: expect.stringContaining('absent.ods is missing'),
  });
  expect(json.artifacts).toEqual([]);
});

test('a link out of the folder is not collected', async () => {
  const { json } = await runRecipe([{ run: ['ln', '-s', '/etc/hostname', 'out.txt'] }], {
    step: { files: [{ name: 'out.txt' }] },
  });
  expect(json.failure).toMatchObject({ class: 'wrong_output', message: expect.stringContaining('is a link') });
});

test('a write that fails applied nothing without a network, and is unknown with one', async () => {
  const write = { route: { effect: 'write' }, step: { effect: 'write' } };
  const offline = await runRecipe([{ run: ['false'] }], write);
  expect(offline.json).toMatchObject({ status: 'failed', writes: [], failure: { class: 'route_unavailable' } });
  const online = await runRecipe([{ run: ['false'] }], { ...write, desktop: { network: true } });
  expect(online.json).toMatchObject({ status: 'waiting', writes: [{ state: 'unknown' }] });
});

test.each([
  [{ key: 'ctrl+nosuchkey' }, 'there is no key'],
  [{ mouseUp: [1, 1] }, 'the mouse button is not down'],
  [{ launch: ['no-such-program'] }, 'there is no program no-such-program'],
  [{ waitWindow: 'Nothing', timeoutSeconds: 0.2 }, 'no window'],
  [{ run: ['sleep', '600'], timeoutSeconds: 0.2 }, 'did not end within'],
])('%j fails with its cause', async (action, cause) => {
  const { json } = await runRecipe([action]);
  expect(json.failure).toMatchObject({ class: 'route_unavailable', message: expect.stringContaining(cause) });
});

test.each([
  [{ clik: [1, 1] }, {}, 'click'],
  [{ click: [2000, 1] }, {}, '1279'],
  [{ writeFile: { name: '../x', content: '' } }, {}, 'plain file name'],
  [{ wait: -1 }, {}, 'wait'],
  [{ screenshot: 'a.jpg' }, {}, 'ends in .png'],
  [{ type: '{$secret}' }, {}, 'secret'],
  [{ run: ['true'] }, { network: true }, 'effect: write'],
])('%j with %j is refused at load', async (action, desktop, cause) => {
  const { code, stderr } = await runRecipe([action], { desktop });
  expect(code).toBe(2);
  expect(stderr).toContain(cause);
});
