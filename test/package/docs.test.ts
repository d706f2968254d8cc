// An example in the docs names its file in its first line. Those without such a line are fragments.
import { execFile } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { loadCatalog } from '../../src/catalog/open.js';
import { loadJob } from '../../src/load/load-job.js';
import { byway } from '../support/command.js';
import { folder } from '../support/folder.js';
import { serve } from '../support/server.js';

const pages = [
  'README.md',
  'CONTRIBUTING.md',
  ...readdirSync('docs').map((name) => `docs/${name}`),
  ...readdirSync('examples').map((name) => `examples/${name}/README.md`),
].filter((page) => page.endsWith('.md') && existsSync(page));
const read = (page: string) => readFileSync(page, 'utf8');
// The guide's examples use a kind of route that its reader adds.
const manual = pages.filter((page) => page !== 'CONTRIBUTING.md');
const examples = manual.flatMap((page) =>
  [...read(page).matchAll(/^```yaml\n(# (byway\.yaml|jobs\/\S+\.yaml)\n.*?)^```/gms)].map(([, text, file]) => ({
    page,
    file,
    text,
  })),
);
const example = (page: string, start: string) =>
  examples.find((one) => one.page === page && one.file.startsWith(start))?.text as string;

test.for(examples)('$file in $page loads', async ({ page, file, text }) => {
  const catalog = file === 'byway.yaml' ? text : (example(page, 'byway') ?? example('README.md', 'byway'));
  const dir = folder({ 'byway.yaml': catalog, [file]: text });
  const loaded = await loadCatalog(join(dir, 'byway.yaml'), { cacheDir: dir });
  const what =
    file === 'byway.yaml'
      ? { ...loaded.settings, routes: loaded.written }
      : (await loadJob(join(dir, file), loaded)).job;
  for (const [, key] of text.matchAll(/^(\w+):/gm)) expect(what[key]).toBeDefined();
});

test("the README's job is the sample's, and its receipt and its discovery are what npm start prints", async () => {
  expect(example('README.md', 'jobs')).toContain(read('examples/sample/jobs/pull-requests.yaml'));
  const env = { ...process.env, BYWAY_HOME: folder() };
  const { stdout } = await promisify(execFile)(process.execPath, ['examples/sample/start.mjs'], { env });
  const [receipt, discovery] = [...read('README.md').matchAll(/```text\n(.*?)```/gs)].map(([, text]) => text);
  for (const line of `${receipt}${discovery}`.split('\n')) expect(stdout).toContain(line);
  expect(stdout).toMatch(/retires version 2.*✓ v3\.repoIssues.*Succeeded · verified/s);
});

test.for(['README.md', 'docs/jobs.md'])("the job in %s runs on the README's catalog", async (page) => {
  const github = await serve(() => [
    { number: 1, title: 'One', state: 'open', draft: false, updated_at: '2030-01-01' },
  ]);
  const catalog = example('README.md', 'byway')
    .replace('https://api.github.com', github.url)
    .replace('[api.github.com]', `["${github.host}"]`);
  const cwd = folder({ 'byway.yaml': catalog, 'job.yaml': example(page, 'jobs') });
  const { json } = await byway(['run', 'job.yaml', '--json'], { cwd, env: { GITHUB_TOKEN: 'a-test-token' } });
  expect(json).toMatchObject({ status: 'succeeded', output: [{ number: 1, title: 'One' }] });
  expect(github.requests[0].url).toBe('/repos/acme/site/pulls?state=open&per_page=3');
});

test('the job in docs/files.md runs', async () => {
  const { json } = await byway(['run', 'job.yaml', '--json'], {
    cwd: folder({ 'job.yaml': example('docs/files.md', 'jobs') }),
  });
  expect(JSON.parse(read(json.artifacts[1].path))[1]).toEqual(['007', 3]);
});

test('every link between pages leads somewhere, and the README lists every page', () => {
  const anchorsOf = (page: string) =>
    [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = pages.flatMap((page) =>
    [
      ...read(page)
        .replace(/```.*?```|`[^`\n]*`/gs, '')
        .matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g),
    ].flatMap(([link, path, anchor]) => {
      const target = path === '' ? page : join(dirname(page), path);
      return existsSync(target) && (anchor === '' || anchorsOf(target).includes(anchor)) ? [] : [`${page}: ${link}`];
    }),
  );
  expect(broken).toEqual([]);
  expect(pages.filter((page) => page.startsWith('docs/') && !read('README.md').includes(`(${page})`))).toEqual([]);
});
