// A batch's report: the rows of its input file, each with what became of it.
import { clip, isObject, type Json } from '../../base/json.js';
import type { Step } from '../../language/job.js';
import { normalizeHeading, type Table } from '../../language/table.js';
import { collectResults, isWriteDone, mayHaveWritten } from '../ledger/results.js';
import { findStep, type JobState, recordKey } from '../ledger/state.js';
import { evaluateItems } from '../steps/freeze.js';
import { locateItems, traceList } from '../steps/item-rows.js';
import { catchExpressionError, createStoredScope } from '../steps/scope.js';
import type { FileReader, FileRequest } from '../world.js';
import { combineOutcomes, describeNotSent, describeOutcome, type Outcome } from './outcomes.js';

type Cell = Table['header'][number];
type Part = Outcome & { step: string };

const ADDED = ['outcome', 'outcome detail'];
const NOT_LISTED: Outcome = { outcome: 'skipped', detail: "not in the step's list" };

const toCell = (value: Json | undefined): Cell =>
  typeof value === 'object' && value !== null ? clip(JSON.stringify(value), 1000) : (value ?? null);
const toCells = ({ outcome, detail }: Outcome): Cell[] => [outcome, clip(detail, 1000)];
const listOfStep = (state: JobState, { id }: Step): Json[] | undefined => state.lists[recordKey(id)];
const findRun = (state: JobState, { id }: Step, index: number) => findStep(state, `${id}[${index}]`);

/** Those that write, if any do. */
function preferWrites(steps: Step[]): Step[] {
  const writes = steps.filter(({ effect }) => effect === 'write');
  return writes.length > 0 ? writes : steps;
}

/** For a job whose items are not the rows of one file. */
function reportItems(state: JobState, batches: Step[]): Cell[][] {
  const items = batches.flatMap((step) =>
    (listOfStep(state, step) ?? []).map((item, index) => ({
      id: `${step.id}[${index}]`,
      fields: isObject(item) ? item : { item },
    })),
  );
  const listed = batches.length > 0 ? items : state.steps.map(({ id }) => ({ id, fields: {} }));
  const names = [...new Set(listed.flatMap(({ fields }) => Object.keys(fields)))];
  const rows = listed.map(({ id, fields }) => {
    const values = new Map<string, Json>(Object.entries(fields));
    return [
      id,
      ...names.map((name) => toCell(values.get(name))),
      ...toCells(describeOutcome(state, findStep(state, id))),
    ];
  });
  return [['step', ...names.map(setApart), ...ADDED], ...rows];
}

/** A column of the input must not pass for the report's own. */
const setApart = (heading: Cell): Cell =>
  ADDED.some((name) => normalizeHeading(name) === normalizeHeading(String(heading))) ? `${heading} (input)` : heading;

/** Whether each item that the step's list would have now comes from one row. */
async function isRowByRow(state: JobState, reader: FileReader, step: Step): Promise<boolean> {
  if (state.mends.length === 0) return false;
  const items = await catchExpressionError(() => evaluateItems(step, createStoredScope(state, reader, step.id)));
  return 'value' in items && !(await locateItems(state, reader, step, items.value)).includes(undefined);
}

interface Traced {
  byRow: Map<number, Part[]>;
  /** Items that have written, and whose rows a mended file no longer has. */
  removed: { item: Json; part: Part }[];
}

/** Undefined if an item cannot be traced to a row, since that row would then pass for one that was never sent. */
async function traceItems(state: JobState, reader: FileReader, steps: Step[]): Promise<Traced | undefined> {
  const traced: Traced = { byRow: new Map(), removed: [] };
  for (const step of steps) {
    const items = listOfStep(state, step) ?? [];
    const places = await locateItems(state, reader, step, items);
    if (places.includes(undefined) && !(await isRowByRow(state, reader, step))) return undefined;
    for (const [index, item] of items.entries()) {
      const run = findRun(state, step, index);
      const part = { step: step.id, ...describeOutcome(state, run) };
      const row = places[index]?.row;
      if (row !== undefined) traced.byRow.set(row, [...(traced.byRow.get(row) ?? []), part]);
      else if (run && (mayHaveWritten(run) || isWriteDone(run))) traced.removed.push({ item, part });
    }
  }
  return traced;
}

function reportTable(state: JobState, table: Table, judging: Step[], { byRow, removed }: Traced): Cell[][] {
  // A report can be mended and given as the input, and its old outcomes then make way.
  const isReport = table.header.slice(-ADDED.length).join() === ADDED.join();
  const header = table.header.slice(0, isReport ? -ADDED.length : undefined);
  const isListed = (step: Step): boolean =>
    listOfStep(state, step) !== undefined && !state.rewind?.relist.includes(step.id);
  const unlisted = judging.every(isListed) ? NOT_LISTED : describeNotSent(state);
  // That a lookup went well says nothing of the row.
  const counts = ({ step, outcome }: Part): boolean => outcome === 'failed' || judging.some(({ id }) => id === step);
  const rows = table.rowNumbers.map((row, index) => {
    const parts = byRow.get(row)?.filter(counts) ?? [];
    const cells = header.map((_, column) => table.cells[index]?.[column] ?? null);
    return [...cells, ...toCells(parts.length > 0 ? combineOutcomes(parts) : unlisted)];
  });
  const gone = removed.map(({ item, part }) => {
    const values = new Map(
      Object.entries(isObject(item) ? item : {}).map(([key, value]) => [normalizeHeading(key), value]),
    );
    const cells = header.map((heading) => toCell(values.get(normalizeHeading(String(heading)))));
    return [...cells, ...toCells({ ...part, detail: `from an earlier version of the file: ${JSON.stringify(item)}` })];
  });
  return [[...header.map(setApart), ...ADDED], ...rows, ...gone];
}

export async function listReportRows(
  stored: JobState,
  reader: FileReader,
  readTable: (file: FileRequest) => Promise<Table>,
): Promise<Cell[][]> {
  // After a rewind, the state lacks the results of the steps that the job has not come back to.
  const state = stored.rewinds > 0 ? { ...stored, ...collectResults(stored) } : stored;
  const batches = state.created.job.steps.filter(({ each }) => each !== undefined);
  const fileOf = (step: Step): FileRequest | undefined => traceList(state, step)?.file;
  const judging = preferWrites(batches);
  const file = judging.map(fileOf).find((one) => one !== undefined);
  const isOfFile = (step: Step): boolean => fileOf(step)?.name === file?.name;
  const traced = file && (await traceItems(state, reader, batches.filter(isOfFile)));
  if (!file || !traced) return reportItems(state, judging);
  return reportTable(state, await readTable(file), judging.filter(isOfFile), traced);
}
