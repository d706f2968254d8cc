import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { itemRoute, itemStep } from '../harness/byway.mjs';
import { atMost, pick, range, ratios } from '../harness/measure.mjs';
import { cli, launch, scratch, start } from '../harness/processes.mjs';

const HEAP_MB = 512;
/** So many records of 100 bytes make a reply of 2 MB. */
const RECORDS = 20_000;
const TELLS_PEAK = `data:text/javascript,import { writeSync } from "node:fs";
  process.on("exit", () => writeSync(3, String(process.resourceUsage().maxRSS / 1024)))`;

/** Runs the command to its end. Of what it prints, only the start and the length are kept. */
async function command(cwd, ...args) {
  const began = performance.now();
  const node = [process.execPath, `--max-old-space-size=${HEAP_MB}`, '--import', TELLS_PEAK];
  const { child, ended } = launch([...node, cli, ...args], { cwd, stdio: ['ignore', 'pipe', 'pipe', 'pipe'] });
  const [errors, peak] = [text(child.stderr), text(child.stdio[3])];
  let [head, bytes] = ['', 0];
  for await (const chunk of child.stdout) {
    if (bytes < 1000) head += chunk.subarray(0, 1000);
    bytes += chunk.length;
  }
  const [code, signal] = await ended;
  if (code !== 0)
    throw new Error(`byway ${args[0]} ended with ${code ?? signal}: ${(await errors).slice(-500)}${head}`);
  return { seconds: (performance.now() - began) / 1000, peak: Number(await peak), head, bytes };
}

function rowsFolder(url, count) {
  const input = { order: 'string', amount: 'number' };
  const route = { id: 'api', does: 'refund order', effect: 'write', priceUsd: 0, input };
  const step = {
    id: 'refund',
    do: 'refund order',
    effect: 'write',
    each: '$files."refunds.csv".records',
    key: '{% $item.order %}',
    input: { order: '{% $item.order %}', amount: '{% $item.amount %}' },
    output: { name: 'string' },
    concurrency: 50,
  };
  const dir = scratch({
    'byway.yaml': { routes: [{ ...route, http: { method: 'POST', url: `${url}/items/1` } }] },
    'job.json': { inputs: [{ name: 'refunds.csv', records: input }], budget: { seconds: 3600 }, steps: [step] },
  });
  const rows = range(count).map((n) => `A-${n},${(n % 900) + 1}.50\n`);
  writeFileSync(join(dir, 'refunds.csv'), `order,amount\n${rows.join('')}`);
  return { dir, flags: ['--input', 'refunds.csv=refunds.csv'], leastBytes: 500 * count };
}

function repliesFolder(url, count, records) {
  const step = itemStep(0, { each: `[1..${count}]`, input: { n: '{% $item %}' }, output: undefined, concurrency: 4 });
  const dir = scratch({
    'byway.yaml': { routes: [itemRoute(`${url}/pages/${records}`)] },
    'job.json': { budget: { seconds: 3600 }, steps: [step] },
  });
  return { dir, flags: [], leastBytes: 100 * records * count };
}

export async function measure({ quick }) {
  const provider = start('bench/harness/provider.mjs');
  const url = await provider.call('listen');
  const batches = {
    rows: [quick ? 20 : 10_000, (count) => rowsFolder(url, count)],
    'replies of 2 MB': [quick ? 1 : 100, (count) => repliesFolder(url, count, quick ? 1000 : RECORDS)],
  };
  const [samples, goals] = [{}, []];
  for (const [what, [tenth, prepare]] of Object.entries(batches)) {
    const pair = {};
    for (const count of [tenth, 10 * tenth]) {
      const { dir, flags, leastBytes } = prepare(count);
      const run = await command(dir, 'run', 'job.json', ...flags);
      await provider.call('expect', count);
      const [{ id }] = JSON.parse((await command(dir, 'list', '--json')).head);
      const show = await command(dir, 'show', id, '--json');
      if (show.bytes < leastBytes) throw new Error(`the receipt of ${count} ${what} has only ${show.bytes} bytes`);
      pair[`${count.toLocaleString('en')} ${what}`] = [
        { run: run.seconds, runPeak: run.peak, show: show.seconds, showPeak: show.peak },
      ];
    }
    Object.assign(samples, pair);
    const growth = (field) => ratios(...Object.values(pick(pair, field)).reverse());
    for (const [field, done] of [
      ['run', 'run'],
      ['show', 'shown'],
    ]) {
      goals.push(atMost(`Ten times the ${what}, ${done}: time`, growth(field), 12));
      goals.push(atMost(`Ten times the ${what}, ${done}: memory`, growth(`${field}Peak`), 2));
    }
  }
  return {
    title: `Large batches in a ${HEAP_MB} MB heap`,
    method: `\`byway run\`, and then \`byway show --json\` with every output, once at each size. A row comes from a CSV and is
      a write with a \`key\`, 50 at a time. The replies all differ, and are read four at a time and kept whole. Memory is
      the peak resident size of the process.`,
    columns: {
      'Run, s': pick(samples, 'run'),
      'Run, MB': pick(samples, 'runPeak'),
      'Show, s': pick(samples, 'show'),
      'Show, MB': pick(samples, 'showPeak'),
    },
    goals,
  };
}
