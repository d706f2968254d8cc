// A job's file, as a request to a server.
import { realpathSync } from 'node:fs';
import { hostname } from 'node:os';
import { basename, dirname, parse, resolve } from 'node:path';
import { BywayError } from '../base/errors.js';
import { hashOf, isObject, type JsonObject } from '../base/json.js';
import { jobAsWritten } from '../load/load-job.js';
import type { JobRequest } from './schemas.js';

/** Only the server's catalog can check the job, so it is sent as it was written. One in `jobs/` goes by its name. */
export async function readJobRequest(file: string): Promise<{ request: JobRequest; written: JsonObject }> {
  const written = await jobAsWritten(file);
  if (!isObject(written)) throw new BywayError('bad_input', `${file}: expected a job, which is a map`);
  const { name } = parse(file);
  if (basename(dirname(resolve(file))) === 'jobs') return { request: { job: name, copy: written }, written };
  return { request: { job: written, file: { name, path: hashOf([hostname(), realpathSync(file)]) } }, written };
}
