// A batch's report: the rows of its input file, each with what became of it.
import { clip, isObject, type Json, oneLine } from '../../base/json.js';
import { memoize } from '../../base/memoize.js';
import type { Step } from '../../language/job.js';
import { addReportColumns, findReportColumns } from '../../language/report-columns.js';
import { listFields, normalizeHeading, type Table, type TableOptions } from '../../language/table.js';
import type { FaultyRows } from '../ledger/input-files.js';
import { collectResults, isWriteDone, mayHaveWritten } from '../ledger/results.js';
import { findStep, type JobState, recordKey } from '../ledger/state.js';
import { evaluateItems } from '../steps/freeze.js';
import { locateItems, traceList } from '../steps/item-rows.js';
import { catchExpressionError, createStoredScope } from '../steps/scope.js';
import type { FileReader, FileRequest } from '../world.js';
import { combineOutcomes, describeNotSent, describeOutcome, type Outcome } from './outcomes.js';

type Cell = Table['header'][number];
type Part = Outcome & { step: string };

const NOT_LISTED: Outcome = { outcome: 'skipped', detail: "not in the step's list" };

const toCell = (value: Json | undefined): Cell =>
  typeof value === 'object' && value !== null ? clip(JSON.stringify(value), 1000) : (value ?? null);
const toCells = ({ outcome, detail }: Outcome): Cell[] => [outcome, oneLine(detail, 1000)];
const listOfStep = (state: JobState, { id }: Step): Json[] | undefined => state.lists[recordKey(id)];
const findRun = (state: JobState, { id }: Step, index: number) => findStep(state, `${id}[${index}]`);

const isBatch = ({ each }: Step): boolean => each !== undefined;
const isListed = (state: JobState, step: Step): boolean =>
  listOfStep(state, step) !== undefined && !state.rewind?.relist.includes(step.id);

/** The steps that a row's outcome is about. That a lookup went well says nothing of a row that is to be written. */
function findJudging(steps: Step[]): Step[] {
  const writes = steps.filter(({ effect }) => effect === 'write');
  return [writes.filter(isBatch), writes].find(({ length }) => length > 0) ?? steps.filter(isBatch);
}

/** For a job whose items are not the rows of one file. A step with no list has one row. */
function reportItems(state: JobState, judging: Step[]): Cell[][] {
  const items = judging.flatMap(
    (step) =>
      listOfStep(state, step)?.map((item, index) => ({
        id: `${step.id}[${index}]`,
        fields: isObject(item) ? item : { item },
      })) ?? { id: step.id, fields: {} },
  );
  const listed = state.created.job.steps.some(isBatch) ? items : state.steps.map(({ id }) => ({ id, fields: {} }));
  const names = [...new Set(listed.flatMap(({ fields }) => Object.keys(fields)))];
  const rows = listed.map(({ id, fields }) => {
    const values = new Map<string, Json>(Object.entries(fields));
    return [
      id,
      ...names.map((name) => toCell(values.get(name))),
      ...toCells(describeOutcome(state, findStep(state, id))),
    ];
  });
  return [addReportColumns(['step', ...names]), ...rows];
}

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

const mapProblems = memoize(
  (faulty: FaultyRows[]) => new Map(faulty.flatMap(({ problem, rows }) => rows.map((row) => [row, problem] as const))),
);

/** What a step that has no list says of a row: it has not begun, was refused, or writes once for all the rows. */
function describeWholeStep(state: JobState, step: Step, row: number): Outcome {
  const run = findStep(state, step.id);
  if (isBatch(step) && run?.status !== 'failed') return describeNotSent(state);
  if (run?.faultyRows?.length) {
    const detail = mapProblems(run.faultyRows).get(row);
    return detail === undefined ? describeNotSent(state) : { outcome: 'failed', detail };
  }
  const whole = describeOutcome(state, run);
  return isBatch(step) ? whole : { ...whole, detail: whole.detail || `by the step ${step.id}, for all rows at once` };
}

function judgeRow(state: JobState, judging: Step[], row: number, traced: Part[]): Outcome {
  const own = traced.filter(({ step, outcome }) => outcome === 'failed' || judging.some(({ id }) => id === step));
  const others = judging
    .filter((step) => !isListed(state, step) && !own.some((part) => part.step === step.id))
    .map((step) => ({ step: step.id, ...describeWholeStep(state, step, row) }));
  // A write for all rows is made of what was looked up, so it has not written a row that the lookups left out.
  const isLeftOut = traced.length === 0 && others.every(({ outcome }) => outcome === 'applied');
  return isLeftOut || own.length + others.length === 0 ? NOT_LISTED : combineOutcomes([...own, ...others]);
}

function reportTable(
  state: JobState,
  table: Table,
  fields: string[],
  judging: Step[],
  { byRow, removed }: Traced,
): Cell[][] {
  // A report can be mended and given as the input, and its old outcomes then make way, unless the job reads them.
  const added = findReportColumns(table.header);
  const old = added.some((name) => fields.includes(normalizeHeading(name))) ? [] : added;
  const header = table.header.slice(0, table.header.length - old.length);
  const rows = table.rowNumbers.map((row, index) => [
    ...header.map((_, column) => table.cells[index]?.[column] ?? null),
    ...toCells(judgeRow(state, judging, row, byRow.get(row) ?? [])),
  ]);
  const gone = removed.map(({ item, part }) => {
    const values = new Map(
      Object.entries(isObject(item) ? item : {}).map(([key, value]) => [normalizeHeading(key), value]),
    );
    const cells = header.map((heading) => toCell(values.get(normalizeHeading(String(heading)))));
    return [...cells, ...toCells({ ...part, detail: `from an earlier version of the file: ${JSON.stringify(item)}` })];
  });
  return [addReportColumns(header), ...rows, ...gone];
}

export async function listReportRows(
  stored: JobState,
  reader: FileReader,
  readTable: (file: FileRequest) => Promise<Table>,
): Promise<{ rows: Cell[][]; options?: TableOptions }> {
  // After a rewind, the state lacks the results of the steps that the job has not come back to.
  const state = stored.rewinds > 0 ? { ...stored, ...collectResults(stored) } : stored;
  const batches = state.created.job.steps.filter(isBatch);
  const fileOf = (step: Step): FileRequest | undefined => traceList(state, step)?.file;
  const judging = findJudging(state.created.job.steps);
  const file = (judging.some(isBatch) ? judging : batches).map(fileOf).find((one) => one !== undefined);
  const isOfFile = (step: Step): boolean => !isBatch(step) || fileOf(step)?.name === file?.name;
  const traced = file && (await traceItems(state, reader, batches.filter(isOfFile)));
  if (!file || !traced) return { rows: reportItems(state, judging) };
  const table = await readTable(file);
  const shape = file.table?.records;
  const fields = shape === undefined ? [] : listFields(shape).map(({ name }) => normalizeHeading(name));
  return { rows: reportTable(state, table, fields, judging.filter(isOfFile), traced), options: file.table };
}
