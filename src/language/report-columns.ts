// The two columns that a report adds to its input's.
import type { JsonObject } from '../base/json.js';
import { normalizeHeading, type Table } from './table.js';

type Headings = Table['header'];

const USUAL = ['outcome', 'outcome detail'];
const SET_APART = USUAL.map((name) => `Byway ${name}`);

/** A column of the input keeps its heading, since the job reads it by that if the report is given back. */
export function addReportColumns(headings: Headings): Headings {
  const taken = new Set(headings.map((heading) => normalizeHeading(String(heading))));
  return [...headings, ...(USUAL.some((name) => taken.has(normalizeHeading(name))) ? SET_APART : USUAL)];
}

/** Those of the headings that an earlier report added. */
export const findReportColumns = (headings: Headings): string[] =>
  [USUAL, SET_APART].find((added) => headings.slice(-added.length).join() === added.join()) ?? [];

/** With no shape to pick the columns, a report that is given back would add its outcomes to each record. */
export function dropReportColumns({ header, records }: Table): JsonObject[] {
  const added = findReportColumns(header);
  if (added.length === 0) return records;
  return records.map((record) => Object.fromEntries(Object.entries(record).filter(([name]) => !added.includes(name))));
}
