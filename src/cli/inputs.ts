// `--input NAME=PATH`.
import { Option } from 'commander';
import { BywayError } from '../base/errors.js';
import type { GivenFile, GivenFiles } from '../engine/service.js';
import { readGivenFile } from '../system/given-file.js';
import { repeated } from './flags.js';

export interface InputFlag {
  input?: string[];
}

export function inputOption(description: string): Option {
  return new Option('--input <name=path>', description).argParser(repeated);
}

export function parseInputPaths({ input: pairs = [] }: InputFlag): Map<string, string> {
  const paths = new Map<string, string>();
  for (const pair of pairs) {
    const [, name, path] = /^([^=]+)=(.+)$/s.exec(pair) ?? [];
    if (name === undefined || path === undefined)
      throw new BywayError('bad_input', `--input ${pair}: expected NAME=PATH, with a name from the job's \`inputs\``);
    if (paths.has(name)) throw new BywayError('bad_input', `--input ${name}: it is given twice`);
    paths.set(name, path);
  }
  return paths;
}

export async function readInputs(flags: InputFlag): Promise<GivenFiles | undefined> {
  const files: [string, GivenFile][] = [];
  for (const [name, path] of parseInputPaths(flags)) files.push([name, await readGivenFile(path, `--input ${name}`)]);
  return files.length > 0 ? Object.fromEntries(files) : undefined;
}
