// `byway serve` serves the console and the HTTP API, and drives their jobs.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import type { Command } from 'commander';
import { Hono } from 'hono';
import { createApi } from '../../api/handler.js';
import { BywayError, messageOf } from '../../base/errors.js';
import { Scheduler } from '../../runners/local/scheduler.js';
import type { Context } from '../context.js';
import { examples, wholeNumber } from '../flags.js';
import { consoleFiles } from '../server/console.js';
import { createForwarder } from '../server/forward.js';
import { ownOriginOnly, tokenOnly } from '../server/guard.js';
import { catchInterruption } from '../signals.js';
import { line } from '../view/style.js';

interface Flags {
  port: number;
  concurrency: number;
}

interface Backend {
  api: Hono;
  scheduler?: Scheduler;
}

/** How long a request under way may take to finish when the server stops. */
const GRACE_MS = 2000;

const log = (text: string): void => void process.stderr.write(`${new Date().toISOString()} ${line(text, 4000)}\n`);

export function define(command: Command, context: Context): void {
  command
    .description('serve the console and the HTTP API on loopback, and drive their jobs')
    .option('--port <n>', 'the port; 0 takes any free one', wholeNumber(0, 65_535), 7676)
    .option('--concurrency <n>', 'how many jobs are driven at once', wholeNumber(1, 10_000), 32)
    .addHelpText('after', '\nCallers send $BYWAY_TOKEN. If it is not set, a token is made and printed.')
    .addHelpText('after', examples('serve', 'serve --port 8080 --config ops/byway.yaml'))
    .action((flags: Flags) => serve(context, flags));
}

async function serve(context: Context, flags: Flags): Promise<void> {
  const { signal } = catchInterruption();
  const chosen = process.env.BYWAY_TOKEN?.trim();
  const token = chosen || randomBytes(24).toString('base64url');
  const remote = await context.remote();
  const backend: Backend = remote ? { api: createForwarder(remote) } : await embeddedBackend(context, flags);
  const app = new Hono()
    .use(ownOriginOnly)
    .route('/', consoleFiles())
    .use(tokenOnly(token))
    .all('*', (c) => backend.api.fetch(c.req.raw, c.env));
  // Routes and libraries in this process keep the real Request and Response.
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  const url = await listen(server, flags.port);
  backend.scheduler?.keepSweeping();
  context.print({ url, token: chosen ? undefined : token }, (style) => {
    const use = chosen ? 'Its token is $BYWAY_TOKEN.' : `export BYWAY_TOKEN=${token}`;
    const link = chosen ? url : `${url}/#token=${token}`;
    return `Byway is serving at ${style.bold(url)}\n  The console: ${link}\n  ${use}\n  byway list --url ${url}`;
  });

  if (!signal.aborted) await once(signal, 'abort');
  log('stopping; unfinished jobs go on at the next start');
  setTimeout(() => server.closeAllConnections(), GRACE_MS).unref();
  await Promise.all([new Promise((resolve) => server.close(resolve)), backend.scheduler?.stop()]);
}

async function embeddedBackend(context: Context, { concurrency }: Flags): Promise<Backend> {
  // A catalog that does not load is refused now, not at the first request.
  const { file } = await context.catalog();
  if (!file) log('there is no byway.yaml here, so there are no routes');
  const service = await context.embedded();
  const scheduler = new Scheduler({
    concurrency,
    log,
    adopts: service.canDrive,
    due: await service.openDueJobs(),
    drive: (id, options) =>
      service.engine.drive(id, {
        ...options,
        onEvent(event) {
          if (event.type === 'job.ended') log(`job ${id} ${event.status}`);
          if (event.type === 'wait.opened') log(`job ${id} waits for a person`);
        },
      }),
  });
  const api = createApi({
    service,
    catalog: () => context.catalog(),
    check: service.engine.check,
    drill: async (submission, offline) =>
      (await import('../../drill/drill.js')).drill(service.engine.ports, submission, offline),
    ports: service.engine.ports,
    caller: () => 'token',
    start: (id) => scheduler.start(id),
    onError: (error) => log(error instanceof Error ? (error.stack ?? error.message) : messageOf(error)),
  });
  return { api, scheduler };
}

async function listen(server: Server, port: number): Promise<string> {
  try {
    await once(server.listen(port, '127.0.0.1'), 'listening');
  } catch (error) {
    throw new BywayError('bad_input', `Cannot serve on port ${port}: ${messageOf(error)}. Choose another with --port.`);
  }
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
