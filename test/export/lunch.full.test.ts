import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { readContent } from '../../src/files/content.js';
import { byway } from '../support/command.js';
import { startConverse } from '../support/converse.js';
import { folder } from '../support/folder.js';
import { lunchRows } from '../support/lunch.js';
import { lunchGoal, playLunch, startPublicSite } from './lunch-goal.js';

test('the lunch goal needs only the site and the desktop allowed, and once exported runs for another cuisine with no model', async () => {
  const { site, env, nodeFlags } = await startPublicSite();
  onTestFinished(site.close);
  const model = await startConverse(playLunch);
  onTestFinished(model.close);
  const cwd = folder({ 'byway.yaml': 'models: { planner: {} }', 'goal.json': lunchGoal });
  const run = (...args: string[]) => byway([...args, '--json'], { cwd, env: { ...model.env, ...env }, nodeFlags });
  const first = (await run('run', 'goal.json')).json;
  expect(first.status, JSON.stringify(first.failure)).toBe('succeeded');
  expect(first.costUsd).toBeGreaterThan(0);
  expect(await readContent('lunch.ods', readFileSync(first.artifacts[0].path))).toEqual({ rows: lunchRows.Mexican });
  const calls = model.requests.length;

  expect((await run('export', first.id, '--out', 'exported')).json.flags).toEqual([]);
  const again = (await run('run', 'exported/job.yaml', '--home', '.byway', '--param', 'cuisine=Japanese')).json;
  expect(again, JSON.stringify(again.failure ?? again.error)).toMatchObject({
    status: 'succeeded',
    verified: true,
    costUsd: 0,
  });
  expect(model.requests).toHaveLength(calls);
  expect(await readContent('lunch.ods', readFileSync(again.artifacts[0].path))).toEqual({ rows: lunchRows.Japanese });
  expect(new Set(site.requests)).toEqual(
    new Set(['GET reviews.example/', 'GET cdn.scripts.example/app.js', 'POST reviews.example/graphql']),
  );
}, 400_000);
