// A secret that is kept in a file.
import { mkdir, open, readFile, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, resolve } from 'node:path';
import { decodeText } from '../base/encoding.js';
import { BywayError, messageOf } from '../base/errors.js';
import type { HeldSecret } from '../engine/ports.js';

export function locateFile(path: string, dir: string): string {
  return path.startsWith('~/') ? resolve(homedir(), path.slice(2)) : resolve(dir, path);
}

export async function readSecretFile(file: string): Promise<string | undefined> {
  const bytes = await readFile(file).catch(() => undefined);
  return bytes && decodeText(bytes);
}

/** Whole or not at all, even after a power cut. The caller holds the lock, so the draft's name is its own. */
async function replaceFile(file: string, text: string): Promise<void> {
  const draft = `${file}.byway-draft`;
  await rm(draft, { force: true });
  try {
    await writeFile(draft, text, { mode: 0o600, flag: 'wx', flush: true });
    await rename(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
  const folder = await open(dirname(file));
  await folder.sync().finally(() => folder.close());
}

export async function holdSecretFile(path: string, signal: AbortSignal): Promise<HeldSecret> {
  // A rename would replace a link, and leave the old token in the file that others read.
  const file = await realpath(path).catch(() => path);
  const refuse = (error: unknown): never => {
    throw new BywayError('forbidden', `cannot write ${file}, or in its folder: ${messageOf(error)}`);
  };
  const { lockFile } = await import('./file-lock.js');
  await mkdir(dirname(file), { recursive: true, mode: 0o700 }).catch(refuse);
  const release = await lockFile(`${file}.lock`, signal).catch(refuse);
  // A file that cannot be read must not pass for a missing one, which may be written over.
  const value = await readFile(file).then(decodeText, (error: NodeJS.ErrnoException) => {
    if (error.code === 'ENOENT') return undefined;
    release();
    return refuse(error);
  });
  const write = (text: string) => replaceFile(file, text).catch(refuse);
  return {
    value,
    checkWritable: async () => (value === undefined ? undefined : write(value)),
    write: (text) => write(`${text}\n`),
    release: async () => release(),
  };
}
