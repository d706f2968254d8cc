// `npm start`: runs the sample job through the real command, against the sample service, and then shows a discovery.
// Arguments go to `byway run` for the first job, which is then the only one.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { startService } from './service.mjs';

const job = 'examples/sample/jobs/pull-requests.yaml';
const flags = process.argv.slice(2);
const say = flags.includes('--json') ? console.error : console.log;
const { server, url, retireVersion2 } = await startService(0);

async function byway(words, env = {}) {
  say(`\n$ ${['byway', ...words].join(' ')}`);
  const command = spawn(process.execPath, ['dist/cli.js', ...words], {
    cwd: fileURLToPath(new URL('../..', import.meta.url)),
    env: { ...process.env, SAMPLE_URL: url, NO_PROXY: '127.0.0.1', no_proxy: '127.0.0.1', ...env },
    stdio: 'inherit',
  });
  const [status] = await once(command, 'exit');
  process.exitCode ||= status ?? 1;
}

/** It has a store of its own, since what it learns holds only for this run's port. */
async function showDiscovery() {
  const issues = 'examples/sample/discovery/issues.yaml';
  const env = { BYWAY_HOME: mkdtempSync(join(tmpdir(), 'byway-sample-')) };
  say(`
Another job has one route, to version 2. The description of version 3 is imported, and nobody has mapped it.
Byway finds the operation that does the same, with no model.`);
  await byway(['routes', 'discover', issues, '--save'], env);
  retireVersion2();
  say('\nNow the service retires version 2.');
  await byway(['run', issues], env);
  rmSync(env.BYWAY_HOME, { recursive: true });
}

say(`This is a sample: a small service at ${url} with made-up pull requests and issues.
The job's first route is really broken, and its second is too stale to trust.`);
await byway(['run', job, ...flags]);
if (flags.length === 0) await showDiscovery();
server.close();

say(`
Try next:
  npm start -- --param limit=1 --json    the receipt as a program sees it
  node dist/cli.js check ${job}
                                         its routes side by side, from examples/sample/byway.yaml
  node dist/cli.js init my-jobs          a catalog and a job of your own to start from`);
