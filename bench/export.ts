// npm run build && npx tsx bench/export.ts [RUNS]
// Times the exported lunch goal against the hand-written recipes, and exits 1 if it takes over twice as long.
// A script plays the model for the one run that is exported. Chromium and LibreOffice are real.
import '../test/support/offline.js';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parse } from 'yaml';
import { lunchGoal, playLunch, startPublicSite } from '../test/export/lunch-goal.js';
import { byway } from '../test/support/command.js';
import { startConverse } from '../test/support/converse.js';
import { median } from './harness/measure.mjs';

const runs = Number(process.argv[2] ?? 5);
const [{ site, env, nodeFlags }, model] = [await startPublicSite(), await startConverse(playLunch)];
const cwd = mkdtempSync(join(tmpdir(), 'byway-bench-'));

async function run(...args: string[]) {
  const start = performance.now();
  const done = await byway([...args, '--home', '.byway', '--json'], { cwd, env: { ...model.env, ...env }, nodeFlags });
  if (done.code !== 0) throw new Error(`byway ${args.join(' ')} exited ${done.code}:\n${done.stderr}`);
  return { id: String(done.json.id), ms: performance.now() - start };
}

try {
  cpSync(new URL('../examples/lunch', import.meta.url), join(cwd, 'written'), { recursive: true });
  // The faster of the two hand-written ways to make the file, which is also the one that the script takes.
  const written = parse(readFileSync(join(cwd, 'written/jobs/lunch.yaml'), 'utf8'));
  written.steps[1].only = ['calc-headless'];
  writeFileSync(join(cwd, 'written/job.yaml'), JSON.stringify(written));
  writeFileSync(join(cwd, 'byway.yaml'), 'models: { planner: {} }');
  writeFileSync(join(cwd, 'goal.json'), JSON.stringify(lunchGoal));
  await run('export', (await run('run', 'goal.json')).id, '--out', 'exported');

  const calls = model.requests.length;
  const times = { written: [] as number[], exported: [] as number[] };
  for (let round = 0; round < runs; round++) {
    for (const [name, list] of Object.entries(times)) {
      list.push((await run('run', `${name}/job.yaml`, '--param', 'cuisine=Japanese')).ms);
    }
  }
  const ratio = median(times.exported) / median(times.written);
  for (const [name, list] of Object.entries(times)) console.log(`${name}: ${Math.round(median(list))} ms`);
  console.log(`exported / written: ${ratio.toFixed(2)} (medians of ${runs}; the goal is at most 2)`);
  console.log(`model calls after the export: ${model.requests.length - calls}`);
  process.exitCode = ratio <= 2 && model.requests.length === calls ? 0 : 1;
} finally {
  site.close();
  await model.close();
  rmSync(cwd, { recursive: true, force: true });
}
