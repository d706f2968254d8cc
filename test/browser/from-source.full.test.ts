// The evaluation and the benchmarks run the source through tsx, which rewrites the functions that go into a page.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { folder } from '../support/folder.js';
import { site } from './support.js';

const SCRIPT = `
  import { run } from './src/library/index.ts';
  const { output, failure } = await run({ steps: [{ id: 'menu', do: 'read menu' }] }, JSON.parse(process.argv[1]));
  console.log(JSON.stringify(failure ?? output));`;

test('a browser route works under tsx', async () => {
  const { url } = await site({ '/': '<ul><li>Tacos</li><li>Soup</li></ul>' });
  const browser = { url, recipe: [{ readList: { css: 'li', fields: { dish: {} } } }] };
  const catalog = { routes: [{ id: 'web', does: 'read menu', effect: 'read', priceUsd: 0, browser }] };
  const flags = ['--import=tsx', '--input-type=module', '-e', SCRIPT];
  const { stdout } = await promisify(execFile)(process.execPath, [
    ...flags,
    JSON.stringify({ home: folder(), catalog }),
  ]);
  expect(JSON.parse(stdout)).toEqual([{ dish: 'Tacos' }, { dish: 'Soup' }]);
});
