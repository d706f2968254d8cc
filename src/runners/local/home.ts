// Which store the command and the library mean. A catalog has one, so that its keys hold from any folder.
import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, parse, relative, resolve } from 'node:path';
import { BywayError } from '../../base/errors.js';
import type { Submission } from '../../engine/service.js';

const HOME = '.byway';
export const DATABASE = 'byway.db';

const realPath = (path: string): string => (existsSync(path) ? realpathSync(path) : path);

/** The folders from this one up to its project's root, or none if it is in no project. */
function listUpToProject(dir: string): string[] {
  if (['package.json', '.git'].some((name) => existsSync(join(dir, name)))) return [dir];
  const above = dirname(dir) === dir ? [] : listUpToProject(dirname(dir));
  return above.length > 0 ? [dir, ...above] : [];
}

/** Anyone can leave a store in a shared folder such as /tmp. */
function isOwnStore(home: string): boolean {
  const database = join(home, DATABASE);
  return existsSync(database) && (process.getuid === undefined || statSync(database).uid === process.getuid());
}

/** `.byway` beside the catalog. With no catalog file it is the nearest one in this project, or else a new one here. */
export function homeBeside(catalogFile: string | undefined): string {
  if (catalogFile !== undefined) return resolve(dirname(catalogFile), HOME);
  const here = resolve(HOME);
  if (existsSync(here)) return here;
  const homes = listUpToProject(resolve('.')).map((dir) => join(dir, HOME));
  return homes.find(isOwnStore) ?? here;
}

/** `findCatalog` is asked only if no home is given. */
export async function findHome(given: string | undefined, findCatalog: () => string | undefined): Promise<string> {
  const named = given ?? process.env.BYWAY_HOME;
  if (named) return resolve(named);
  const [home, here] = [homeBeside(findCatalog()), resolve(HOME)];
  const database = join(here, DATABASE);
  if (realPath(home) === realPath(here) || !existsSync(database)) return home;
  if (!(await import('./database.js')).holdsJobs(database)) return home;
  // A key that one of the two has used would run again in the other.
  const cause = `there are two stores, so nothing ran: ${home} is the catalog's, and ${here} holds jobs too`;
  const remedy = existsSync(join(home, DATABASE)) ? '' : `, or move the second to the place of the first`;
  throw new BywayError('bad_input', `${cause}. Choose one with --home or BYWAY_HOME${remedy}`);
}

/** Its place is relative to the store, so that it stays the same when a project is moved with its store. */
export function jobFileIn(home: string, file: string): Submission['file'] {
  return { name: parse(file).name, path: relative(realPath(dirname(home)), realPath(resolve(file))) };
}
