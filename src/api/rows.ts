// A spreadsheet among a job's artifacts, a bounded page at a time.
import { BywayError } from '../base/errors.js';
import { clip, type Json } from '../base/json.js';
import { findArtifact } from '../core/receipt/receipt.js';
import type { Receipt } from '../core/receipt/schema.js';
import type { Files } from '../engine/ports.js';
import type { RowPage } from './schemas.js';

const MAX_COLUMNS = 100;
const MAX_CELL_LENGTH = 1000;
const MAX_PAGE_LENGTH = 1_000_000;

export async function readRowPage(
  files: Files,
  { id, artifacts }: Receipt,
  nameOrHash: string,
  { offset = 0, limit = 100 }: { offset?: number; limit?: number },
): Promise<RowPage> {
  const artifact = findArtifact(artifacts, nameOrHash);
  if (!artifact) throw new BywayError('not_found', `job ${id} has no artifact ${nameOrHash}`);
  const { name, sha256, bytes } = artifact;
  const read = await files.read(id, { name, sha256, bytes });
  if ('problem' in read) throw new BywayError('bad_input', read.problem);
  if (read.unread) throw new BywayError(read.isTooLarge ? 'too_large' : 'bad_input', read.unread);
  const all = read.content.rows as Json[][] | undefined;
  if (!all) throw new BywayError('bad_input', `${name} has no rows: only .ods, .xlsx, .xlsm, .csv and .tsv files do`);

  const page: RowPage = { rows: [], total: all.length, cut: false };
  let length = 0;
  for (const whole of all.slice(offset, offset + limit)) {
    const row = whole
      .slice(0, MAX_COLUMNS)
      .map((cell) => (typeof cell === 'string' ? clip(cell, MAX_CELL_LENGTH) : cell));
    length += JSON.stringify(row).length;
    if (length > MAX_PAGE_LENGTH) break;
    page.cut ||= whole.length > row.length || row.some((cell, column) => cell !== whole[column]);
    page.rows.push(row);
  }
  return page;
}
