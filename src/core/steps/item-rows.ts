// Which row of an input file each item of a step came from.

import { canonical, type Json, listOf } from '../../base/json.js';
import { findPartsRead } from '../../language/inputs.js';
import type { Step } from '../../language/job.js';
import { listInputs } from '../ledger/input-files.js';
import type { JobState } from '../ledger/state.js';
import type { FileReader, FileRequest } from '../world.js';
import { catchExpressionError, createStoredScope, evaluateIn } from './scope.js';

export interface ItemRow {
  file: string;
  /** As a spreadsheet shows it. */
  row: number;
}

/** The input whose records the step's `each` reads. Of several it is the first, as the others are mostly looked up in. */
export function findListedInput({ created }: JobState, { each }: Step): FileRequest | undefined {
  if (typeof each !== 'string') return undefined;
  const read = listInputs(created).filter(({ name }) => findPartsRead([each], name).has('records'));
  const placeOf = ({ name }: FileRequest): number => (each.includes(name) ? each.indexOf(name) : each.length);
  return read.sort((a, b) => placeOf(a) - placeOf(b))[0];
}

/** Gives each item the first row that is not taken among those that yield it. */
function matchRows(items: Json[], yields: Json[][], rowNumbers: number[]): (number | undefined)[] {
  const rows = new Map<string, number[]>();
  for (let index = yields.length - 1; index >= 0; index--) {
    for (const text of (yields[index] ?? []).map((value) => canonical(value))) {
      const row = rowNumbers[index] as number;
      if (!rows.get(text)?.push(row)) rows.set(text, [row]);
    }
  }
  return items.map((item) => rows.get(canonical(item))?.pop());
}

/** What `each` gives for each record, as if the file had no other. */
async function listYields(state: JobState, reader: FileReader, step: Step, name: string, records: Json[]) {
  const source = step.each as string;
  const vars = await createStoredScope(state, reader, step.id).vars([source]);
  const files = vars.files as Record<string, object>;
  const yields: Json[][] = [];
  for (const record of records) {
    const alone = { ...vars, files: { ...files, [name]: { ...files[name], records: [record] } } as Json };
    const given = await catchExpressionError(() => evaluateIn({ vars: async () => alone }, source, {}, { list: true }));
    yields.push('value' in given ? listOf(given.value) : []);
  }
  return yields;
}

/** Items are matched by value, so `each` may filter, sort and reshape. One that is made of several rows has none. */
export async function locateItems(
  state: JobState,
  reader: FileReader,
  step: Step,
  items: Json[],
): Promise<(ItemRow | undefined)[]> {
  const file = findListedInput(state, step);
  const read = file && (await reader.readFile({ ...file, asRecords: true }));
  if (!file || !read || 'problem' in read) return items.map(() => undefined);
  const { content, rowNumbers = [] } = read;
  const records = listOf(content.records);
  const themselves = records.map((record) => [record]);
  let rows = matchRows(items, themselves, rowNumbers);
  if (rows.every((row) => row === undefined) && items.length > 0)
    rows = matchRows(items, await listYields(state, reader, step, file.name, records), rowNumbers);
  return rows.map((row) => (row === undefined ? undefined : { file: file.name, row }));
}
