// `--input NAME=PATH`.
import { Option } from 'commander';
import { prepareRemoteInputs, readInputSources } from '../api/given-inputs.js';
import { BywayError } from '../base/errors.js';
import type { Job } from '../language/job.js';
import { repeated } from './flags.js';

export interface InputFlag {
  input?: string[];
}

export function inputOption(description: string): Option {
  return new Option('--input <name=path>', description).argParser(repeated);
}

export function parseInputPaths({ input: pairs = [] }: InputFlag, job?: Job): [name: string, path: string][] {
  const paths = new Map<string, string>();
  for (const pair of pairs) {
    const [, name, path] = /^([^=]+)=(.+)$/s.exec(pair) ?? [];
    if (name === undefined || path === undefined) {
      const names = job?.inputs.map((input) => input.name).join(', ');
      const expected = `expected NAME=PATH, with a name from the job's \`inputs\`${names ? `: ${names}` : ''}`;
      throw new BywayError('bad_input', `--input ${pair}: ${expected}`);
    }
    if (paths.has(name)) throw new BywayError('bad_input', `--input ${name}: it is given twice`);
    paths.set(name, path);
  }
  return [...paths];
}

export const readInputs = (flags: InputFlag, job?: Job) => readInputSources(parseInputPaths(flags, job));

/** The fields that a request to a server gets for them. */
export const readRemoteInputs = (flags: InputFlag) => prepareRemoteInputs(parseInputPaths(flags));
