// One attempt on a `cli` route.

import { homedir } from 'node:os';
import { stringifyJson } from '../../base/exact-json.js';
import type { JsonObject } from '../../base/json.js';
import type { AttemptRequest, FailedOutcome, Transport } from '../../engine/transport.js';
import { withExactNumbers } from '../../language/integer-text.js';
import { fillCommand } from '../../language/placeholders.js';
import { valuesFor } from '../../language/route.js';
import { decodeBody } from '../../replies/body.js';
import { judgeCalls } from '../../replies/judge-reply.js';
import { hasTimedOut, noReply, routeFailure } from '../../replies/outcomes.js';
import type { ClassifiedReply } from '../../replies/reply.js';
import { baseEnvironment, type Finished, runProcess } from '../../system/process.js';
import { makeScratch, type Scratch } from '../../system/scratch.js';
import { classifyUnsent } from '../failures.js';
import { type Caller, readRouteSecret } from '../http/auth.js';
import { TOO_LARGE } from '../http/body.js';

/** All that a route's process gets: `PATH`, the locale, `HOME`, the route's `env` and its own account's secret. */
export async function buildEnvironment(
  caller: Caller,
  { env, secretEnv }: { env: Record<string, string>; secretEnv?: string },
  home: string,
): Promise<Record<string, string>> {
  const environment = { ...baseEnvironment(), HOME: home, ...env };
  if (secretEnv === undefined) return environment;
  const secret = await readRouteSecret(caller);
  if (secret === undefined) throw new Error(`there is no secret for ${secretEnv}`);
  return { ...environment, [secretEnv]: secret };
}

function toAnswer(request: AttemptRequest, program: string, finished: Finished): ClassifiedReply | FailedOutcome {
  const { code, signal, stdout, stderr, overflowed } = finished;
  if (overflowed) return { reply: { body: null, stderr, unreadable: TOO_LARGE } };
  if (code === null && (finished.timedOut || request.signal.aborted)) {
    const timedOut = finished.timedOut || hasTimedOut(request);
    return noReply(request, `${program} ${timedOut ? 'timed out' : 'was stopped'}`, timedOut);
  }
  const ending = code === null ? `${program} was ended by ${signal}` : `${program} exited ${code}`;
  const reply = { ...decodeBody(stdout), stderr, exitCode: code ?? undefined };
  return { reply, failure: code === 0 ? undefined : routeFailure(request, ending) };
}

async function runCommand(request: AttemptRequest<'cli'>, input: JsonObject): Promise<ClassifiedReply | FailedOutcome> {
  const { route, key, deadline, signal } = request;
  const { cli } = route;
  let home: Scratch | undefined;
  let command: string[];
  let finished: Finished;
  try {
    command = fillCommand(cli.command, valuesFor(route, input, { key }));
    home = cli.home === 'empty' ? await makeScratch('home') : undefined;
    const env = {
      ...(await buildEnvironment(request, cli, home?.path ?? homedir())),
      BYWAY_FILES: await request.folder(),
    };
    const stdin = cli.stdin && `${stringifyJson(await withExactNumbers(route, input))}\n`;
    finished = await runProcess({ command, cwd: request.catalog.dir, env, stdin, deadline, signal });
  } catch (error) {
    // `runProcess` rejects only when the program never ran.
    return classifyUnsent(error);
  } finally {
    await home?.remove();
  }
  return toAnswer(request, command[0] ?? '', finished);
}

export const transport: Transport<'cli'> = (request) => judgeCalls(request, (input) => runCommand(request, input));

declare module '../../engine/transport.js' {
  interface Transports {
    cli: typeof transport;
  }
}
