import { expect, test } from 'vitest';
import { LIMITS } from '../../src/base/limits.js';
import { catalogFrom } from '../../src/catalog/open.js';
import { jobFrom } from '../../src/load/load-job.js';
import { byway } from '../support/command.js';
import { folder } from '../support/folder.js';
import { catalogOf, jobOf, refusalOf } from './support.js';

const SAVE = { id: 'a', save: { name: 'a.txt', text: 'x' } };
const inSmallHeap = (args: string[], files: Record<string, unknown>) =>
  byway(args, { cwd: folder(files), nodeFlags: ['--max-old-space-size=512'] });

/** As many routes as fit, and blanks up to the last byte of the limit. */
function fullCatalog(head: string, route: (n: number) => string, tail: string): string {
  const parts = [head];
  for (let left = LIMITS.catalogBytes - head.length - tail.length - 1000; left > 0; left -= parts.at(-1)?.length ?? 0) {
    parts.push(route(parts.length));
  }
  return (parts.join('') + tail).padEnd(LIMITS.catalogBytes);
}

const yamlRoute = (n: number) => `  - id: r${n}
    does: list things ${n}
    effect: read
    priceUsd: 0
    input: { owner: string, limit?: integer }
    http: { url: "https://a.example/{owner}/${n}" }
`;
const jsonRoute = (n: number) =>
  `${JSON.stringify({ id: `r${n}`, does: `list things ${n}`, effect: 'read', priceUsd: 0, input: { owner: 'string' }, http: { url: `https://a.example/{owner}/${n}` } })},\n`;
const job = { steps: [{ id: 'a', do: 'list things 0', input: { owner: 'acme' } }] };

test.each([
  ['byway.yaml', () => fullCatalog('routes:\n', yamlRoute, yamlRoute(0))],
  ['byway.json', () => fullCatalog('{"routes": [\n', jsonRoute, `${jsonRoute(0).slice(0, -2)}]}`)],
])(
  'a %s of 4 MB loads in a 512 MB heap, and one byte more is refused',
  async (name, make) => {
    const text = make();
    const args = ['check', 'job.json', '--config', name];
    const full = await inSmallHeap(args, { [name]: text, 'job.json': job });
    expect(full).toMatchObject({ code: 0, stdout: expect.stringContaining('r0') });
    const past = await inSmallHeap(args, { [name]: `${text} `, 'job.json': job });
    expect(past).toMatchObject({ code: 2, stderr: expect.stringContaining('larger than the limit of 4 MB') });
  },
  300_000,
);

const bomb = (first: string, wrap: (alias: string) => string) =>
  [`  a0: &a0 ${first}`, ...Array.from({ length: 40 }, (_, n) => `  a${n + 1}: &a${n + 1} ${wrap(`*a${n}`)}`)].join(
    '\n',
  );

test.each([
  ['a list bomb', `x:\n${bomb('[]', (a) => `[${a}, ${a}, ${a}]`)}`, 'aliases written out, larger than the limit'],
  ['a merge bomb', `x:\n${bomb('{ k: 1 }', (a) => `{ <<: [${a}, ${a}], b: ${a} }`)}`, 'aliases written out, larger'],
  ['endless nesting', `x: ${'['.repeat(100_000)}`, 'the limit of 64 levels'],
  ['endless JSON nesting', `{"x": ${'['.repeat(4_000_000)}`, 'limit'],
  ['two million values', `x: [${'1,'.repeat(2_000_000)}]`, 'within the memory limit'],
  ['a million mistakes', `x: [${','.repeat(1_000_000)}]`, 'bad YAML'],
])('a catalog with %s is refused in a 512 MB heap', async (_what, text, cause) => {
  const { code, stderr } = await inSmallHeap(['run', 'job.json'], {
    'byway.yaml': text,
    'job.json': { steps: [SAVE] },
  });
  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining(cause) });
  expect(stderr).toMatch(/byway\.yaml:\d+:\d+/);
});

test('an endless expression fails its job, and one nested without end is refused at load', async () => {
  const run = (source: string) =>
    inSmallHeap(['run', 'job.json', '--json'], { 'byway.yaml': '', 'job.json': { steps: [{ ...SAVE, if: source }] } });
  const endless = await run('($f := function($n) { $f($n + 1) }; $f(0))');
  expect([endless.code, endless.json.failure.message]).toEqual([1, expect.stringContaining('limit for an expression')]);
  const nested = await run(`${'('.repeat(200_000)}true${')'.repeat(200_000)}`);
  expect([nested.code, nested.stdout + nested.stderr]).toEqual([2, expect.stringContaining('nested too deeply')]);
});

test('a job may have 1,000 steps and 1 MB, and no more', async () => {
  const steps = (count: number) =>
    `steps:\n${Array.from({ length: count }, (_, n) => `  - { id: s${n}, do: list pulls }\n`).join('')}`;
  expect((await jobOf(steps(1000).padEnd(LIMITS.jobBytes))).steps).toHaveLength(1000);
  expect(await refusalOf(jobOf(steps(1001)))).toMatch(/^too_large job.yaml:1002 .*at most 1,000 steps/);
  expect(await refusalOf(jobOf(steps(1).padEnd(LIMITS.jobBytes + 1)))).toMatch(/^too_large .*limit of 1 MB/);
  const each = `${steps(0)}  - { id: a, do: list pulls, each: [${'1,'.repeat(100_001)}] }`;
  expect(await refusalOf(jobOf(each))).toMatch(/^too_large job.yaml:2 .*100,000 items/);
});

test('a job may be 64 levels deep and no more, however it is given', async () => {
  const catalog = await catalogFrom({}, '.');
  const text = (levels: number) => `{"goal": "x", "params": {"a": ${'['.repeat(levels - 2)}${']'.repeat(levels - 2)}}}`;
  for (const load of [
    (levels: number) => jobOf(text(levels), 'job.json'),
    (levels: number) => jobOf(`# YAML\n${text(levels)}`),
    (levels: number) => jobFrom(JSON.parse(text(levels)), catalog),
  ]) {
    expect((await load(64)).goal).toBe('x');
    expect(await refusalOf(load(65))).toMatch(/^too_large .*limit of 64 levels/);
  }
  const byAlias = `x:\n${bomb('[]', (alias) => `[[${alias}]]`)}`;
  expect(await refusalOf(catalogOf(byAlias))).toMatch(/^too_large .*limit of 64 levels/);
});
