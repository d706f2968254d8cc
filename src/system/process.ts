// Starts a process whose whole tree ends when it is told to, when Byway dies, and by its deadline whatever Byway does.
import { type ChildProcess, type IOType, spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import type { Duplex, Readable } from 'node:stream';
import { messageOf } from '../base/errors.js';
import { LIMITS } from '../base/limits.js';
import { GUARD, GUARD_FD, LAUNCHER } from './guard.js';
import { within } from './waiting.js';

/** The program never ran, so it applied nothing. */
export class CannotStart extends Error {
  override readonly name = 'CannotStart';
}

export interface ProcessOptions {
  /** The program and its arguments. No shell reads them. */
  command: readonly string[];
  cwd: string;
  /** The whole environment. */
  env: Record<string, string>;
  /** Milliseconds since 1970. Without one, the tree lives until `end`, `signal` or Byway's death. */
  deadline?: number;
  signal?: AbortSignal;
  /** Descriptors 0 to 8 at most; by default three pipes. */
  stdio?: (IOType | 'ipc' | number)[];
}

interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
  /** It was ended because its deadline came. */
  timedOut: boolean;
}

export interface Guarded {
  child: ChildProcess;
  /** The first process's exit. Its children live on until `end`. */
  exited: Promise<Exit>;
  /** Kills the whole tree. Always call it, also after `exited`. `started` is false if the system refused to run it. */
  end(): Promise<{ started: boolean }>;
}

const WINDOWS = process.platform === 'win32';
/** The guard's own start takes a moment, which must not carry it past the deadline. */
const GUARD_LEAD_MS = 20;
const STDERR_BYTES = 64 * 1024;

/** `PATH` and the locale: all that a process gets of Byway's own environment. */
export function baseEnvironment(): Record<string, string> {
  const kept = WINDOWS ? /^(path|pathext|systemroot)$/i : /^(PATH|LANG|LANGUAGE|LC_[A-Z]+)$/;
  return Object.fromEntries(
    Object.keys(process.env).flatMap((name) => (kept.test(name) ? [[name, process.env[name] ?? '']] : [])),
  );
}

/** The full path of a program that can be run, found as a shell would find it. */
export function findProgram(name: string, path = process.env.PATH ?? '', cwd = '.'): string | undefined {
  const folders = (WINDOWS ? /[\\/]/ : /\//).test(name) ? [''] : path.split(delimiter).filter(Boolean);
  const files = folders.flatMap((folder) => (WINDOWS ? ['.exe', ''] : ['']).map((e) => resolve(cwd, folder, name + e)));
  return files.find((file) => {
    try {
      if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return false;
      accessSync(file, constants.X_OK);
      return true;
    } catch {
      return false;
    }
  });
}

function launch(file: string, options: ProcessOptions): ChildProcess {
  const { command, cwd, env, deadline, stdio = ['pipe', 'pipe', 'pipe'] } = options;
  if (WINDOWS) return spawn(file, command.slice(1), { cwd, env, stdio, windowsHide: true });
  const seconds = deadline === undefined ? '' : (Math.max(0, deadline - Date.now() - GUARD_LEAD_MS) / 1000).toFixed(3);
  // A shell adds these variables, and drops those whose names it could not have set.
  const unset = `unset ${['PWD', 'OLDPWD', 'SHLVL', '_'].filter((name) => !Object.hasOwn(env, name)).join(' ')}`;
  const unusual = Object.entries(env).flatMap(([name, value]) =>
    /^[a-z_]\w*$/i.test(name) ? [] : [`${name}=${value}`],
  );
  const program = unusual.length > 0 ? ['/usr/bin/env', ...unusual, file] : [file];
  const mark = String(randomInt(2 ** 40, 2 ** 47));
  return spawn('/bin/sh', ['-c', unset + LAUNCHER, 'byway', GUARD, mark, seconds, ...program, ...command.slice(1)], {
    cwd,
    env,
    detached: true,
    stdio: [...Array.from({ length: GUARD_FD }, (_, fd) => stdio[fd] ?? 'ignore'), 'pipe'],
  });
}

function guard(child: ChildProcess, { deadline = Infinity, signal }: ProcessOptions): Guarded {
  const guardPipe = (child.stdio as unknown[])[GUARD_FD] as Duplex | undefined;
  let started = true;
  let guarding = guardPipe !== undefined;
  const closed = new Promise((done) => guardPipe?.on('close', done) ?? done(undefined)).then(() => (guarding = false));
  guardPipe?.on('data', () => (started = false)).on('error', () => {});
  child.stdin?.on('error', () => {});
  const exited = new Promise<Exit>((done) =>
    child.on('exit', (code, by) =>
      done({ code, signal: by, timedOut: code !== 0 && Date.now() >= deadline - GUARD_LEAD_MS - 2 }),
    ),
  );
  const kill = async (): Promise<{ started: boolean }> => {
    signal?.removeEventListener('abort', end);
    if (WINDOWS && child.exitCode === null) {
      await once(spawn('taskkill', ['/T', '/F', '/PID', String(child.pid)], { stdio: 'ignore' }), 'exit').catch(
        () => {},
      );
    }
    guardPipe?.end();
    await within(5000, closed);
    try {
      // The tree may have stopped or killed its own guard.
      if (guarding || (child.exitCode === null && child.signalCode === null))
        process.kill(-Number(child.pid), 'SIGKILL');
    } catch {
      child.kill('SIGKILL');
    }
    await within(5000, exited);
    return { started };
  };
  let ending: Promise<{ started: boolean }> | undefined;
  const end = () => (ending ??= kill());
  signal?.addEventListener('abort', end);
  if (signal?.aborted) void end();
  return { child, exited, end };
}

/** Rejects with `CannotStart`, and with nothing else. */
export async function startProcess(options: ProcessOptions): Promise<Guarded> {
  const [name = ''] = options.command;
  const file = findProgram(name, options.env.PATH, options.cwd);
  if (!file) {
    const why = name.includes('/') ? 'there is no such program, or it is not executable' : 'it is not on PATH';
    throw new CannotStart(`cannot start ${name}: ${why}`);
  }
  if (options.signal?.aborted || Date.now() >= (options.deadline ?? Infinity) - GUARD_LEAD_MS) {
    throw new CannotStart(`${name} was not started: the attempt was over`);
  }
  try {
    const child = launch(file, options);
    if (child.pid === undefined) await once(child, 'spawn');
    return guard(child, options);
  } catch (error) {
    // Node's own message would quote an argument or a variable, which may be a secret.
    const { code } = error as NodeJS.ErrnoException;
    const why = code === 'ENOENT' ? `there is no folder ${options.cwd}` : (code ?? messageOf(error));
    throw new CannotStart(`cannot start ${name}: ${why}`);
  }
}

export interface Finished extends Exit {
  stdout: Buffer;
  /** Its first 64 KB. */
  stderr: string;
  /** It was ended for writing more than `maxBytes` to stdout. */
  overflowed: boolean;
}

function collect(stream: Readable | null, maxBytes: number, onOverflow?: () => void): () => Buffer {
  const chunks: Buffer[] = [];
  let bytes = 0;
  stream?.on('error', () => {});
  stream?.on('data', (chunk: Buffer) => {
    if (bytes < maxBytes) chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > maxBytes) onOverflow?.();
  });
  return () => Buffer.concat(chunks, Math.min(bytes, maxBytes));
}

/** Runs a command to its exit, and ends what it leaves behind. Rejects with `CannotStart`, and with nothing else. */
export async function runProcess(
  options: Omit<ProcessOptions, 'stdio'> & { stdin?: string | Uint8Array; maxBytes?: number },
): Promise<Finished> {
  const { stdin, maxBytes = LIMITS.responseBytes } = options;
  const { child, exited, end } = await startProcess({
    ...options,
    stdio: [stdin === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
  });
  let overflowed = false;
  const stdout = collect(child.stdout, maxBytes, () => {
    overflowed = true;
    void end();
  });
  const stderr = collect(child.stderr, STDERR_BYTES);
  const pipes = [child.stdout, child.stderr];
  const drained = Promise.all(pipes.map((pipe) => new Promise((done) => pipe?.on('close', done))));
  child.stdin?.end(stdin);
  const exit = await exited;
  // A filter that the command left behind gets a moment to pass its output on.
  await within(250, drained);
  const { started } = await end();
  await within(2000, drained);
  for (const pipe of pipes) pipe?.destroy();
  if (!started)
    throw new CannotStart(`cannot start ${options.command[0]}: its interpreter is missing, or it is no program`);
  return { ...exit, stdout: stdout(), stderr: stderr().toString(), overflowed };
}
