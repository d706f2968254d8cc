// What every kind of isolation is asked for and gives.
import type { ChildProcess } from 'node:child_process';

export interface IsolationOptions {
  /** The attempt's `$BYWAY_FILES`, the only folder that the sandbox shares. */
  folder: string;
  network: boolean;
  /** For all of its programs together. */
  memoryMb: number;
  deadline: number;
  /** The user's folders, which stay out of sight even if they lie among the system's. */
  hidden: string[];
}

/** An isolated `bash` that reads its commands from stdin. Every kind of isolation gives this and nothing more. */
export interface IsolatedShell {
  child: ChildProcess;
  /** Where it sees the shared folder, and where it may keep everything else. */
  files: string;
  root: string;
  /** What to do if the shell never answers. */
  advice: string;
  /** Resolves if the sandbox passes its limit on memory. Call it once, after the shell has answered. */
  watchMemory(): Promise<void>;
  /** Resolves when none of its processes and none of its own files is left. */
  end(): Promise<void>;
}

export interface Isolation {
  name: string;
  /** What is missing here and how to get it. It starts nothing. */
  missing(display: boolean): string | undefined;
  start(options: IsolationOptions): Promise<IsolatedShell>;
}

export const SANDBOX_PATH = '/usr/local/bin:/usr/bin:/bin';
export const SHELL = ['bash', '--noprofile', '--norc'];
