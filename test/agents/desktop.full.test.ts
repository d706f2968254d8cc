import { readFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { call, type Script } from '../support/converse.js';
import { serve } from '../support/server.js';
import { attemptOf, byTurn, done, giveUp, withModel } from './support.js';

const desktop = (script: Script, more: object = {}, route: object = {}) => {
  const settings = { instruction: 'Put {rows} into lunch.ods.', ...more };
  const sheet = {
    id: 'calc',
    does: 'make sheet',
    effect: 'read',
    priceUsd: 0,
    input: { rows: 'any' },
    desktop: settings,
  };
  return withModel({ routes: [{ ...sheet, ...route }] }, script);
};
const sheetJob = (rows: unknown[][], more: object = {}) => ({
  steps: [
    {
      id: 'sheet',
      do: 'make sheet',
      input: { rows },
      files: [{ name: 'lunch.ods', checks: ['$rows = $input.rows'] }],
      ...more,
    },
  ],
});
const ROWS = [
  ['Name', 'Rating'],
  ['Café 東京', 4.5],
];
const convert = call('run', { argv: ['soffice', '--headless', '--convert-to', 'ods', 'lunch.csv'] });

test('a desktop sub-agent makes the checked file, and the next job does so for other rows with no model', async () => {
  const script = byTurn(
    () => call('run', { argv: ['no-such-program'] }),
    () => [call('run', { argv: ['ls'] }), call('write_csv', { name: 'lunch.csv', rows: ROWS }), convert],
    () => done(),
  );
  const { run, model, learned } = await desktop(script);
  const first = await run(sheetJob(ROWS));
  expect(first).toMatchObject({ status: 'succeeded', artifacts: [{ name: 'lunch.ods' }] });
  expect(readFileSync(first.artifacts[0]?.path ?? '', 'latin1')).toContain('opendocument.spreadsheet');
  expect(model.requests[0]?.last).toMatch(/Café 東京[\s\S]*"lunch.ods" must be made/);
  expect(model.requests[2]?.last).toMatch(/Files: .*lunch\.ods/);
  expect((await learned.list())[0]?.route.desktop).toMatchObject({
    recipe: [{ writeCsv: { rows: '{rows}' } }, { run: expect.any(Array) }],
  });
  expect(await run(sheetJob([['Name'], ['=1+1'], ['Ünï']]))).toMatchObject({ status: 'succeeded', costUsd: 0 });
  expect(model.requests).toHaveLength(3);
});

test.each<[string, Script]>([
  ['missing', () => done({ summary: 'All went well!' })],
  [
    'wrong',
    byTurn(
      () => [call('write_csv', { name: 'lunch.csv', rows: [['Other']] }), convert],
      () => done(),
    ),
  ],
])('a cheerful report whose file is %s is wrong_output, and nothing is published or learned', async (_, script) => {
  const { run, learned } = await desktop(script);
  const receipt = await run(sheetJob(ROWS));
  expect(attemptOf(receipt)).toMatchObject({ failure: { class: 'wrong_output' }, report: { status: 'failed' } });
  expect([receipt.artifacts, await learned.list()]).toEqual([[], []]);
});

test('one that clicks at a screen that does not change is stopped, and Byway names the open window itself', async () => {
  const script = byTurn(
    () => [
      call('launch', { argv: ['xterm', '-fa', 'DejaVu Sans Mono', '-T', 'Stuck', '-e', 'sleep', '600'] }),
      call('wait_window', { title: 'Stuck' }),
    ],
    ({ turn }) => call('key', { keys: Array(turn).fill('shift').join(' ') }),
  );
  const { run, model } = await desktop(script);
  const report = attemptOf(await run(sheetJob(ROWS)))?.report;
  expect(report).toMatchObject({ stopped: expect.stringContaining('did not change'), seen: { windows: ['Stuck'] } });
  expect(model.requests[0]?.images).toBe(0);
  expect(model.requests[1]?.images).toBe(1);
  expect(model.requests.at(-1)?.images).toBeLessThan(model.requests.length - 1);
});

test('a result that a script printed is not learned, as the script could hold it', async () => {
  const { run, learned } = await desktop(
    byTurn(
      () => call('run', { argv: ['sh', '-c', 'echo 42'] }),
      () => done(),
    ),
  );
  const receipt = await run(sheetJob(ROWS, { files: [], output: 'integer' }));
  expect(receipt).toMatchObject({ output: 42, verified: false, unverified: [{ step: 'sheet' }] });
  expect(attemptOf(receipt)?.notes).toEqual([expect.stringMatching(/^Not learned: it ran "sh"/)]);
  expect(await learned.list()).toEqual([]);
});

test('taking one of several files that the task does not name is not learned', async () => {
  const { run } = await desktop(
    byTurn(
      () => call('run', { argv: ['cat', 'march.txt'] }),
      () => done(),
    ),
  );
  const saves = ['march', 'april'].map((id) => ({ id, save: { name: `${id}.txt`, text: id } }));
  const receipt = await run({ steps: [...saves, ...sheetJob(ROWS, { files: [], output: 'string' }).steps] });
  expect(receipt.steps[2]?.attempts[0]?.notes?.join()).toContain('Not learned: it chose the file "march.txt"');
});

test.each([{}, { recipe: [{ run: ['false'] }] }])(
  'a route that would give it a network is refused: %j',
  async (more) => {
    const { run, model } = await desktop(() => done(), { ...more, network: true }, { effect: 'write' });
    await expect(run(sheetJob(ROWS, { files: [], effect: 'write' }))).rejects.toThrow('a sub-agent has no network');
    expect(model.requests).toEqual([]);
  },
);

test.each(process.getuid?.() === 0 ? ['bubblewrap', 'user'] : ['bubblewrap'])(
  'isolated by %s, it reaches no server, also when it takes over a write',
  async (mode) => {
    const server = await serve(() => ({}));
    const post = String.raw`exec 3<>/dev/tcp/${server.host.replace(':', '/')} && printf 'POST / HTTP/1.0\r\n\r\n' >&3`;
    const script = byTurn(
      () => call('run', { argv: ['bash', '-c', post] }),
      () => giveUp,
    );
    const recipe = [{ writeCsv: { name: 'a.csv', rows: '{rows}' } }, { run: ['false', '--headless'] }];
    const { run, model } = await desktop(script, { recipe }, { effect: 'write' });
    vi.stubEnv('BYWAY_DESKTOP_ISOLATION', mode);
    const receipt = await run(sheetJob(ROWS, { files: [], effect: 'write', attempts: 1 }));
    expect(model.requests[1]?.last).toMatch(/Connection refused|Permission denied/);
    expect([receipt.status, receipt.writes, server.requests]).toEqual(['failed', [], []]);
  },
);

test('a letter, a wait and a screenshot are learned, and replayed for another name with no model', async () => {
  const script = byTurn(
    () => [
      call('write_file', { name: 'letter.html', content: '<h1>Dear Tom &amp; Ann</h1>' }),
      call('run', { argv: ['soffice', '--headless', '--convert-to', 'docx', 'letter.html'] }),
      call('wait', { seconds: 0.1 }),
      call('screenshot', {}),
      call('screenshot', { saveAs: 'screen.png' }),
    ],
    () => done(),
  );
  const instruction = 'Write "Dear {name}" into letter.docx, and save the screen.';
  const { run, model, learned } = await desktop(script, { instruction }, { input: { name: 'string' } });
  const files = [{ name: 'letter.docx', checks: ["$text = 'Dear ' & $input.name"] }, { name: 'screen.png' }];
  expect(await run(sheetJob([], { input: { name: 'Tom & Ann' }, files }))).toMatchObject({ status: 'succeeded' });
  expect(model.requests[1]?.images).toBe(2);
  expect((await learned.list())[0]?.route.desktop).toMatchObject({
    recipe: [{ writeFile: { content: '<h1>Dear {name}</h1>' } }, {}, { wait: 0.1 }, { screenshot: 'screen.png' }],
  });
  expect(await run(sheetJob([], { input: { name: '<Zoë>' }, files }))).toMatchObject({ status: 'succeeded' });
  expect(model.requests).toHaveLength(2);
});

test('what was printed before an action that failed is not its result', async () => {
  const running = (program: string) => () => call('run', { argv: [program] });
  const { run } = await desktop(byTurn(running('pwd'), running('false'), () => done()));
  expect((await run(sheetJob(ROWS, { files: [], output: 'string' }))).failure?.class).toBe('wrong_output');
});

test('its clicks, drags and wheel reach a window, and zoom shows it a part of the screen', async () => {
  // The terminal reports each press of a mouse button as ESC [ < BUTTON ; COLUMN ; ROW M.
  const listen = String.raw`printf '\033[?1000h\033[?1006h\033]2;Listening\007'; stty raw -echo; cat > mouse.txt`;
  const at = { x: 150, y: 150 };
  const { run, model } = await desktop(
    byTurn(
      () => [
        call('launch', { argv: ['xterm', '-fa', 'DejaVu Sans Mono', '-maximized', '-e', 'sh', '-c', listen] }),
        call('wait_window', { title: 'Listening' }),
      ],
      () => [
        call('click', at),
        call('click', { ...at, button: 'right' }),
        call('scroll', { ...at, direction: 'down', amount: 2 }),
        call('drag', { ...at, toX: 300, toY: 250 }),
        call('click', { ...at, button: 'double' }),
        call('mouse_down', at),
        call('mouse_up', { x: 300, y: 250 }),
        call('zoom', { ...at, width: 200, height: 100 }),
      ],
      () => call('run', { argv: ['cat', 'mouse.txt'] }),
      () => done(),
    ),
  );
  const { output } = await run(sheetJob(ROWS, { files: [], output: 'string' }));
  const events = [...String(output).matchAll(/<(\d+);(\d+;\d+)([Mm])/g)];
  const presses = events.filter(([, , , kind]) => kind === 'M');
  expect(presses.map(([, button]) => Number(button))).toEqual([0, 2, 65, 65, 0, 0, 0, 0]);
  expect(new Set(events.map(([, , cell]) => cell)).size).toBe(2);
  expect(model.requests[2]?.images).toBeGreaterThan(model.requests[1]?.images ?? 0);
});
