// Routes that name a module's function, through the command, a server and the built library.
import { execFile } from 'node:child_process';
import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { run as runHere } from '../../src/library/index.js';
import { startServer } from '../support/byway-server.js';
import { byway, cli } from '../support/command.js';
import { folder } from '../support/folder.js';

const SECRET = 'shop-secret-4711-abcdef';
const route = (id: string, run: string, more = {}) => ({ id, does: id, effect: 'read', priceUsd: 0, run, ...more });
const write = { effect: 'write' };
const step = (id: string, more = {}) => ({ id, do: id, ...more });

function project(routes: object[], steps: object[], files: Record<string, unknown>): string {
  const cwd = folder({
    'byway.yaml': { accounts: { shop: { secret: 'env:SHOP' } }, routes },
    'job.yaml': { steps },
    'node_modules/double/index.js': 'exports.double = (n) => 2 * n;',
    ...files,
  });
  symlinkSync(resolve('.'), join(cwd, 'node_modules/byway'));
  return cwd;
}
const run = (cwd: string, command = 'run') => byway([command, 'job.yaml', '--json'], { cwd, env: { SHOP: SECRET } });

const TOOLS = `
import { writeSync } from 'node:fs';
import { RouteError } from 'byway';
import { double } from 'double';
import { Unit } from './unit.js';
export function price({ n }: { n: number }, { secret }: { secret: string }) {
  console.log('asked with', secret);
  writeSync(1, 'written directly\\n');
  return { total: double(n), unit: Unit.Euro };
}
export function order() {
  throw new RouteError('invalid_input', 'sold out', { applied: false });
}`;

test.for(['module', 'commonjs'])('TypeScript runs with its imports in a package of type %s', async (type) => {
  const cwd = project(
    [route('price', './tools.ts#price', { account: 'shop' }), route('order', './tools.ts#order', write)],
    [step('price', { input: { n: 21 } }), step('order', write)],
    { 'package.json': { type }, 'tools.ts': TOOLS, 'unit.ts': "export enum Unit { Euro = 'EUR' }" },
  );
  const { json, stderr } = await run(cwd);
  expect(json.steps[0].output).toEqual({ total: 42, unit: 'EUR' });
  expect(json).toMatchObject({ failure: { message: expect.stringContaining('sold out') }, writes: [] });
  expect(stderr).toMatch(/asked with .*written directly/s);
  expect(stderr).not.toContain(SECRET);
});

test('a program that runs plain ESM and CommonJS modules by the library ends by itself', async () => {
  const cwd = project([route('a', 'a.mjs#default'), route('b', './b.cjs#get')], [step('a'), step('b')], {
    'a.mjs': 'const one = await Promise.resolve(1); setInterval(() => {}, 100); export default () => one;',
    'b.cjs': 'module.exports = Object.fromEntries([["get", () => 2]]);',
    'main.mjs': "import { run } from 'byway'; console.log((await run('job.yaml')).steps.map((s) => s.output).join());",
  });
  expect((await promisify(execFile)(process.execPath, ['main.mjs'], { cwd })).stdout).toBe('1,2\n');
});

test('a missing file or export is refused by name, and nothing is stored', async () => {
  const cwd = project([route('a', './gone.ts#a'), route('b', './t.ts#toString')], [step('a'), step('b')], {
    't.ts': 'export const other = () => 1;',
  });
  for (const command of ['check', 'run']) {
    const { code, stderr } = await run(cwd, command);
    expect(code).toBe(2);
    expect(stderr).toContain('the route "a" cannot run: there is no file ./gone.ts');
    expect(stderr).toContain('./t.ts exports no function "toString"; it exports other');
  }
  expect(existsSync(join(cwd, '.byway/byway.db'))).toBe(false);
  const unnamed = await run(project([route('a', './t.ts')], [step('a')], {}));
  expect(unnamed.stderr).toMatch(/byway.yaml:.*routes\[0\]\.run: expected a module and its export/);
});

test('a server takes up each edit: a module that does not load has applied nothing, and an approval holds', async () => {
  const cwd = project([route('pay', './pay.ts#pay', write)], [], {
    'package.json': { type: 'module' },
    'pay.ts': "import { fee } from './fee.js'; export const pay = () => ({ fee });",
    'fee.ts': "throw new Error('no database'); export const fee = 0;",
  });
  const { api, settled } = await startServer({ cwd });
  const submit = async (more = {}) =>
    settled((await api('/jobs', { steps: [step('pay', { ...write, ...more })] })).json.id);
  const edit = (fee: number) => writeFileSync(join(cwd, 'fee.ts'), `export const fee = ${fee};`);

  const checked = await api('/check', { steps: [step('pay', write)] });
  expect(checked.json.findings).toEqual(['the route pay cannot run: ./pay.ts does not load: no database']);
  const failed = await submit();
  expect(failed).toMatchObject({ status: 'failed', failure: { class: 'route_unavailable' }, writes: [] });
  edit(1);
  await api(`/jobs/${failed.id}/retry`, '');
  expect(await settled(failed.id)).toMatchObject({ status: 'succeeded', output: { fee: 1 } });

  const { id, waiting } = await submit({ approve: true });
  edit(2);
  await api(`/jobs/${id}/answer`, { wait: waiting.id, choice: 'approve' });
  expect(await settled(id)).toMatchObject({ status: 'succeeded', output: { fee: 2 } });

  const own = await api('/jobs', { steps: [step('pay', { run: './pay.ts#pay' })] });
  const added = await api('/jobs', { routes: [route('x', './pay.ts#pay')], steps: [step('x')] });
  const named = await api('/jobs', { steps: [{ id: 'x', do: './pay.ts#pay' }] });
  expect([own.status, added.status, named.status]).toEqual([400, 400, 400]);
});

test.for([
  ["new Response('no', { status: 500 })", 'unknown', 'a Response with the status 500'],
  ["{ last: new Error('no') }", 'applied', 'holds an Error'],
  ["new Error('declined')", 'unknown', 'returned an error: declined'],
])('a write that returns %s is %s', async ([result, state, cause]) => {
  const files = { 't.mjs': `export const pay = () => (${result});` };
  const { json } = await run(project([route('pay', './t.mjs#pay', write)], [step('pay', write)], files));
  expect(json.writes).toMatchObject([{ state }]);
  expect(JSON.stringify(json)).toContain(cause);
});

test('a write whose result is not JSON is applied, fails its step by name, and is not made again', async () => {
  const cwd = project([route('pay', './t.mjs#pay', write)], [step('pay', { ...write, output: { id: 'integer' } })], {
    't.mjs': `import { appendFileSync } from 'node:fs';
      export function pay() { appendFileSync('paid', 'x'); return { id: 1n }; }`,
  });
  const { json } = await run(cwd);
  expect(json).toMatchObject({ status: 'failed', writes: [{ state: 'applied' }] });
  expect(json.failure.message).toContain('the result of pay was not kept, as it is not JSON: its "id" holds a BigInt');
  const retried = await byway(['retry', json.id, '--json'], { cwd });
  expect(retried.json).toMatchObject({ status: 'succeeded', output: null, verified: false });
  expect(readFileSync(join(cwd, 'paid'), 'utf8')).toBe('x');
});

test('a write that crashes, hangs or throws is unknown, harms no server, and sends nothing afterwards', async () => {
  const names = ['crash', 'spin', 'leave'];
  const routes = names.map((name) =>
    route(name, `./t.mjs#${name}`, { ...write, timeoutSeconds: name === 'spin' ? 4 : 30 }),
  );
  const cwd = project(routes, [], {
    't.mjs': `import { existsSync, writeFileSync } from 'node:fs';
      const sendLate = () => existsSync('settled') && writeFileSync('late', '');
      export const crash = () => new Promise(() => setTimeout(() => { throw new Error('stray'); }));
      export const spin = () => { for (;;) sendLate(); };
      export const leave = () => { setInterval(sendLate, 10); throw new Error('half done'); };`,
  });
  const { api, settled } = await startServer({ cwd });
  for (const name of names) {
    const receipt = await settled((await api('/jobs', { steps: [step(name, write)] })).json.id);
    expect(receipt).toMatchObject({ status: 'waiting', writes: [{ state: 'unknown' }] });
  }
  writeFileSync(join(cwd, 'settled'), '');
  await sleep(300);
  expect(existsSync(join(cwd, 'late'))).toBe(false);
});

test('reads at once share a process, and writes at once do not', async () => {
  const each = { each: [1, 2, 3], concurrency: 3 };
  const cwd = project(
    [route('a', './t.mjs#pid'), route('b', './t.mjs#pid', write)],
    [step('a', each), step('b', { ...each, ...write, input: { n: '{% $item %}' } })],
    { 't.mjs': 'export const pid = () => new Promise((resolve) => setTimeout(resolve, 500, process.pid));' },
  );
  const steps: { id: string; output: number }[] = (await run(cwd)).json.steps;
  const countProcesses = (name: string) =>
    new Set(steps.filter(({ id }) => id.startsWith(`${name}[`)).map(({ output }) => output)).size;
  expect([countProcesses('a'), countProcesses('b')]).toEqual([1, 3]);
});

test('what a function prints stays out of the stream of `byway mcp`', async () => {
  const cwd = project([route('count', './t.mjs#count')], [], {
    't.mjs': "export function count() { process.stdout.write('no line end'); return { n: 7 }; }",
  });
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [cli, 'mcp'], cwd }));
  onTestFinished(() => client.close());
  const result = await client.callTool({ name: 'run_step', arguments: { do: 'count' } });
  expect(result.structuredContent).toMatchObject({ status: 'succeeded', output: { n: 7 } });
});

test('an undo that needs a result which was not kept is not sent, and the write stands', async () => {
  const refunds: unknown[] = [];
  const free = { effect: 'write', priceUsd: 0 } as const;
  const routes = [
    { ...free, id: 'pay', does: 'pay', run: () => ({ id: Number.NaN }) },
    { ...free, id: 'refund', does: 'refund', run: (input: unknown) => refunds.push(input) },
  ];
  const undo = { do: 'refund', input: { id: '{% $output.id %}' } };
  const steps = [{ id: 'pay', do: 'pay', effect: 'write', output: { id: 'integer' }, undo }] as const;
  const receipt = await runHere({ ask: false, steps }, { catalog: { routes }, home: folder() });
  expect(receipt).toMatchObject({ status: 'failed', writes: [{ state: 'applied', stands: expect.any(String) }] });
  expect(refunds).toEqual([]);
});
