// `--report`: a job's rows and their outcomes, as a file.
import type { JobState } from '../core/ledger/state.js';
import { listReportRows } from '../core/receipt/report-rows.js';
import type { Ports } from './ports.js';
import type { ReportFormat } from './service.js';
import { createFileReader } from './world.js';

export async function createReport(ports: Ports, state: JobState, format: ReportFormat): Promise<Uint8Array> {
  const { id } = state.created;
  const { rows, options } = await listReportRows(state, createFileReader(ports, id), (file) =>
    ports.files.readTable(id, file),
  );
  return ports.files.encodeTable(format, rows, options);
}
