// Which catalog the command and the library mean.
import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { BywayError } from '../../base/errors.js';

const NAMES = ['byway.yaml', 'byway.yml', 'byway.json'];

export function isJobName(argument: string): boolean {
  if (/[/\\]|\.(ya?ml|json)$/i.test(argument)) return false;
  return !existsSync(argument) || statSync(argument).isDirectory();
}

export function catalogIn(dir: string): string | undefined {
  return NAMES.map((name) => join(dir, name)).find((file) => existsSync(file));
}

/** A catalog can run commands, and anyone can leave one in a shared folder such as /tmp. */
function findNearestOwned(dir: string): string | undefined {
  const file = catalogIn(dir);
  if (file === undefined) return dirname(dir) === dir ? undefined : findNearestOwned(dirname(dir));
  const user = process.getuid?.();
  if (user === undefined || statSync(file).uid === user) return file;
  throw new BywayError(
    'bad_input',
    `${file} belongs to another user, so it is not used. To use it, give --config ${file}`,
  );
}

/**
 * The one that was named, else the one beside the job, else the nearest from here upwards.
 * A job in `jobs/` belongs to the catalog above it wherever the command is typed.
 */
export function findCatalog(named: string | undefined, jobFile?: string): string | undefined {
  if (named !== undefined) return resolve(named);
  if (jobFile === undefined) return findNearestOwned(resolve('.'));
  const dir = dirname(resolve(jobFile));
  const own = catalogIn(dir) ?? (basename(dir) === 'jobs' ? catalogIn(dirname(dir)) : undefined);
  return own ?? catalogIn(resolve('.')) ?? findNearestOwned(resolve('.'));
}
