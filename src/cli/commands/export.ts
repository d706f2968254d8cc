// `byway export` writes a finished goal job as a declared one.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import { describeNewerVersion } from '../../api/job-status.js';
import { BywayError } from '../../base/errors.js';
import { apply, begin } from '../../core/ledger/fold.js';
import type { JobState } from '../../core/ledger/state.js';
import { exportCatalog } from '../../export/catalog.js';
import { exportJob } from '../../export/job.js';
import { catalogYaml, jobYaml } from '../../export/yaml.js';
import type { Catalog } from '../../language/catalog.js';
import type { Context } from '../context.js';
import { examples, requireNonEmpty } from '../flags.js';
import { writeNewFiles } from '../new-files.js';
import { line, plain, quoteForShell } from '../view/style.js';

export function define(command: Command, context: Context): void {
  command
    .description('write a finished goal job as a declared job and its routes')
    .argument('<id>', "the job's id")
    .option('--out <dir>', 'write job.yaml and byway.yaml into this folder; nothing is overwritten', requireNonEmpty)
    .addHelpText('after', '\nWhat the planner worked out itself is flagged on stderr, and with REVIEW in the job.')
    .addHelpText('after', examples('export ID', 'export ID --out lunch'))
    .action((id: string, { out }: { out?: string }) => run(context, id, out));
}

async function readState(context: Context, id: string): Promise<JobState> {
  const service = await context.service();
  const { unknownFields } = await service.receipt(id);
  if (unknownFields) throw new BywayError('storage', describeNewerVersion(unknownFields));
  let page = await service.events(id);
  const created = page.events.shift();
  if (created?.type !== 'job.created') throw new BywayError('storage', `The ledger of job ${id} has no beginning.`);
  const state = begin(created);
  do {
    for (const event of page.events) apply(state, event);
    page = await service.events(id, page.next);
  } while (page.events.length > 0);
  return state;
}

/** A server tells nothing of its routes' transports, so with `--url` only a catalog that is named can be copied from. */
async function findOriginalCatalog(context: Context, { created }: JobState): Promise<Catalog | undefined> {
  if (context.flags.config !== undefined) return context.catalog();
  if (context.flags.url !== undefined || created.catalog === undefined || !existsSync(created.catalog))
    return undefined;
  return (await context.embedded()).engine.ports.catalog(created.catalog);
}

const taken = (path: string): BywayError =>
  new BywayError('conflict', `${path} exists, so nothing was written. Name another folder with --out.`);

async function run(context: Context, id: string, out: string | undefined): Promise<void> {
  const state = await readState(context, id);
  const original = await findOriginalCatalog(context, state);
  const exported = await exportJob(state, original);
  // On stdout, a job that has no new routes stands alone, for the catalog that it ran with.
  const standsAlone = out === undefined && exported.routes.length === 0;
  const made = standsAlone ? undefined : await exportCatalog(exported, original, resolve(out ?? original?.dir ?? '.'));
  const flags = [...exported.flags, ...(made?.flags ?? [])];
  const job = jobYaml(exported.job, flags, { id: state.created.id, goal: state.created.job.goal ?? '' });
  const texts = { 'job.yaml': job, ...(made && { 'byway.yaml': catalogYaml(made.catalog) }) };
  const files = out === undefined ? undefined : await writeNewFiles(out, texts, taken);
  for (const { step, message } of flags)
    process.stderr.write(`${line(`Review ${step ?? 'the job'}: ${message}`, 600)}\n`);
  // The new catalog would have a store of its own, which knows nothing of what this one has written.
  const store = context.flags.url === undefined ? ` --home ${quoteForShell(await context.home())}` : '';
  context.print({ job: exported.job, catalog: made?.catalog, flags, files }, () =>
    files
      ? plain(
          `Wrote ${files.join(' and ')}. Read them, and then:\n  byway run ${quoteForShell(files[0] ?? '')}${store}`,
        )
      : plain(Object.values(texts).join('---\n').trimEnd()),
  );
}
