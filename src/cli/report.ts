// `--report FILE`: what became of each row of a batch, as a spreadsheet.
import { randomUUID } from 'node:crypto';
import { access, constants, mkdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, extname, join } from 'node:path';
import { Option } from 'commander';
import type { JobService } from '../api/client.js';
import { BywayError, messageOf } from '../base/errors.js';
import { sha256 } from '../base/json.js';
import type { Receipt } from '../core/receipt/schema.js';
import { type ReportFormat, reportFormats } from '../engine/service.js';
import { expandHome } from '../system/given-file.js';
import { requireNonEmpty } from './flags.js';
import { type InputFlag, parseInputPaths } from './inputs.js';
import { line } from './view/style.js';

export interface ReportFlag {
  report?: string;
}

export interface ReportFile {
  path: string;
  format: ReportFormat;
  /** The inputs whose paths this command was given, and which are known to be other files. */
  apartFrom: string[];
}

export function reportOption(): Option {
  const description = "write the input's rows, each with its outcome, to this .xlsx or .csv file";
  return new Option('--report <file>', description).argParser(requireNonEmpty);
}

const statOf = (path: string) => stat(path).catch(() => undefined);
const isInputRefusal = (path: string): BywayError =>
  new BywayError('bad_input', `--report: ${path} is an input of the job, and is not overwritten. Name another file`);

/** Done first, so that a file that cannot be written is found before anything runs. */
export async function prepareReport(flags: ReportFlag & InputFlag): Promise<ReportFile | undefined> {
  if (flags.report === undefined) return undefined;
  const path = expandHome(flags.report);
  const format = reportFormats.find((one) => extname(path).toLowerCase() === `.${one}`);
  if (!format) throw new BywayError('bad_input', `--report: expected a name that ends in .xlsx or .csv, not ${path}`);
  const target = await statOf(path);
  const inputs = parseInputPaths(flags);
  for (const [, input] of inputs) {
    const source = await statOf(expandHome(input));
    if (target && source?.ino === target.ino && source.dev === target.dev) throw isInputRefusal(path);
  }
  try {
    if (target?.isDirectory()) throw new Error('it is a folder');
    await mkdir(dirname(path), { recursive: true });
    await access(dirname(path), constants.W_OK);
  } catch (error) {
    throw new BywayError('bad_input', `--report: cannot write ${path}: ${messageOf(error)}`);
  }
  return { path, format, apartFrom: inputs.map(([name]) => name) };
}

/** A receipt has no paths. A file is taken for an input by its content, or by its name, since it may be half mended. */
export async function refuseIfInput({ path, apartFrom }: ReportFile, { inputs = [] }: Receipt): Promise<void> {
  const target = await statOf(path);
  for (const input of target ? inputs.filter(({ name }) => !apartFrom.includes(name)) : []) {
    const isSame = input.bytes === target?.size && input.sha256 === sha256(await readFile(path));
    if (isSame || input.from === basename(path)) throw isInputRefusal(path);
  }
}

/** An earlier report is replaced only by a whole one. */
export async function writeReport(service: JobService, id: string, { path, format }: ReportFile): Promise<void> {
  const partial = join(dirname(path), `.byway-${randomUUID()}`);
  try {
    await writeFile(partial, await service.report(id, format), { flag: 'wx' });
    await rename(partial, path);
  } catch (error) {
    await rm(partial, { force: true });
    throw new BywayError('storage', `--report: cannot write ${path} for job ${id}: ${messageOf(error)}`);
  }
  process.stderr.write(`saved ${line(path, 4000)}\n`);
}
