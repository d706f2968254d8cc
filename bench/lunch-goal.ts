// npm run build && npx tsx bench/lunch-goal.ts BASE_URL [MODEL_ID]
// Runs the lunch goal on the sample review site, with a model of your choice behind an OpenAI-compatible endpoint on
// loopback. It then exports the job and runs that for another cuisine. It exits 1 unless both files hold the true rows.
import '../test/support/offline.js';
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { restaurants } from '../examples/lunch/site/restaurants.mjs';
import { readContent } from '../src/files/content.js';
import { lunchGoal, startPublicSite } from '../test/export/lunch-goal.js';
import { startByway } from '../test/support/command.js';

const [baseUrl, id = 'model'] = process.argv.slice(2);
if (!baseUrl) throw new Error('give the base URL of the model, such as http://127.0.0.1:11434/v1');
const { site, ...options } = await startPublicSite();
const cwd = mkdtempSync(join(tmpdir(), 'byway-lunch-'));
console.log(`The jobs and their store are kept in ${cwd}`);

async function run(...args: string[]) {
  const { child, done } = startByway([...args, '--json'], { ...options, cwd });
  child.stderr.pipe(process.stderr);
  return (await done).json;
}

async function runFor(cuisine: string, job: string) {
  const receipt = await run('run', job, '--home', '.byway', '--param', `cuisine=${cuisine}`);
  const path = receipt.artifacts?.find(({ name }: { name: string }) => name === 'lunch.ods')?.path;
  const content = JSON.stringify(path && (await readContent('lunch.ods', readFileSync(path)))) ?? 'no file';
  const best = restaurants.filter((one) => one.cuisine === cuisine).sort((a, b) => b.rating - a.rating);
  const isRight = receipt.status === 'succeeded' && best.slice(0, 3).every(({ name }) => content.includes(name));
  const calls = (receipt.models ?? []).reduce((sum: number, model: { calls: number }) => sum + model.calls, 0);
  console.log(
    `${job} for ${cuisine}: ${receipt.status}, ${isRight ? 'right' : 'WRONG'}, ${calls} model calls: ${content}`,
  );
  return { id: receipt.id, isRight, calls };
}

try {
  const models = { planner: { baseUrl, id, usdPerMTok: { input: 0, output: 0 } } };
  writeFileSync(join(cwd, 'byway.yaml'), JSON.stringify({ models }));
  writeFileSync(join(cwd, 'goal.json'), JSON.stringify({ ...lunchGoal, budget: { seconds: 3600 } }));
  const goal = await runFor('Mexican', 'goal.json');
  if (goal.isRight) console.log('Export:', (await run('export', goal.id, '--out', 'exported')).flags);
  const replay = goal.isRight ? await runFor('Japanese', 'exported/job.yaml') : undefined;
  process.exitCode = replay?.isRight && replay.calls === 0 ? 0 : 1;
} finally {
  site.close();
}
