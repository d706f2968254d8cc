// Reads a file of this machine that a job is given.
import { createReadStream } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { BywayError, messageOf } from '../base/errors.js';
import { LIMITS } from '../base/limits.js';
import type { GivenFile } from '../engine/service.js';

/** A shell leaves the `~` of `NAME=~/file` as it is. */
export const expandHome = (path: string): string => (path.startsWith('~/') ? join(homedir(), path.slice(2)) : path);

/** It reads one byte past the limit at most, so a huge file or an endless pipe is refused at once. */
export async function readGivenFile(path: string, label: string): Promise<GivenFile> {
  const bytes = await buffer(createReadStream(expandHome(path), { end: LIMITS.inputBytes })).catch((error) => {
    throw new BywayError('bad_input', `${label}: cannot read ${path}: ${messageOf(error)}`);
  });
  if (bytes.length > LIMITS.inputBytes)
    throw new BywayError('too_large', `${label}: ${path} is larger than the limit of 64 MB`);
  return { bytes, from: basename(path) };
}
