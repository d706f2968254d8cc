// An agent with a refund tool, in a process of its own. It prints what its model was shown.
import { writeSync } from 'node:fs';
import * as z from 'zod';
import { session } from '../../dist/index.js';
import { converse } from './converse.mjs';

const { driverFile, url, home, isGuarded, reasons, hangs } = JSON.parse(process.argv[2]);
const driver = await import(driverFile);

const own = driver.makeTools([
  {
    name: 'refund',
    schema: z.object({ order: z.string(), reason: z.string() }),
    run: async (input) => (await fetch(url, { method: 'POST', body: JSON.stringify(input) })).json(),
  },
]);
const work = isGuarded && (await session({ key: 'conversation', home }));
const toCall = (reason) => (Array.isArray(reason) ? reason.map(toCall) : ['refund', { order: '1041', reason }]);
const calls = reasons.map(toCall);

function onLastTurn(shown) {
  writeSync(1, JSON.stringify(shown));
  // The model never answers, and the test kills the process.
  if (hangs) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 120_000);
}

await converse(driver, work ? work.guard(own) : own, calls, { onLastTurn });
if (work) await work.close();
