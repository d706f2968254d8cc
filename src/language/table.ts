// How a job says that a file is a table, and what comes of reading it.
import { normalizeEncoding } from '@exodus/bytes/encoding.js';
import * as z from 'zod';
import { isObject, type Json, type JsonObject, listOf, mapOf } from '../base/json.js';
import { keyword, scalarText, shape, text } from './fields.js';
import { findFieldSchema, findPartOfType, type ShapeProblem } from './shape/json-schema.js';
import { fieldNames, fieldShape, findShapeProblem, isList, toJsonSchema } from './shape/shape.js';

const separator = z.preprocess(
  (value) => (typeof value === 'string' && /^(tab|\\t)$/i.test(value) ? '\t' : value),
  z.string().regex(/^[^"\r\n\0]$/, 'expected one character, such as ";", or the word tab'),
);

const encoding = text.refine(
  (label) => ![null, 'replacement'].includes(normalizeEncoding(label)),
  'expected the name of an encoding, such as windows-1252, shift_jis or utf-16le',
);

export const tableFields = {
  records: shape
    .optional()
    .describe("The shape of one row, by the table's headings. A column may also be a `date`. See [Tables](tables.md)"),
  sheet: scalarText.optional().describe('The name of the sheet to read'),
  separator: separator.optional().describe('The character between the cells of a CSV, or `tab`'),
  encoding: encoding.optional().describe('The encoding of a text file that is not UTF-8, such as `windows-1252`'),
  decimal: z.enum(['.', ',']).optional().describe('The decimal mark of numbers that are written as text'),
  dateOrder: keyword(['dmy', 'mdy', 'ymd'])
    .optional()
    .describe('The order of day, month and year in a date such as 03/04/2030'),
};

export type TableOptions = z.infer<z.ZodObject<typeof tableFields>>;

type Cell = string | number | boolean | null;

/** A row below the headings that is no record. */
export interface LeftOutRow {
  row: number;
  /** Such as "a totals row". */
  reason: string;
  /** The start of what it holds. */
  text: string;
}

/** Rows are numbered from 1, as a spreadsheet shows them. */
export interface Table {
  records: JsonObject[];
  /** The row of each record. */
  rowNumbers: number[];
  header: Cell[];
  headerRow: number;
  /** The cells of each record as the file has them, as many as `header`. */
  cells: Cell[][];
  leftOut: LeftOutRow[];
  sheet?: string;
  separator?: string;
}

const COLUMN_TYPES = ['string', 'number', 'integer', 'boolean', 'date', 'any'] as const;
export type ColumnType = (typeof COLUMN_TYPES)[number];

export interface Field {
  name: string;
  type: ColumnType;
  isOptional: boolean;
}

/** What two spellings of one heading share: `Order ID`, `order_id` and `orderId` are all `orderid`. */
export function normalizeHeading(heading: string): string {
  const lower = heading.normalize('NFKC').toLowerCase();
  return lower.replace(/[\s\p{Cf}_.:*'"’-]/gu, '') || lower.trim();
}

export const isRecordSchema = (records: Json): boolean => isObject(records) && records.type === 'object';

function findColumnType(records: Json, name: string): ColumnType | undefined {
  const field = isRecordSchema(records) ? findFieldSchema(mapOf(records), name) : undefined;
  const format = field && findPartOfType(field, mapOf(records), 'string')?.format;
  if (format === 'date' || format === 'date-time') return 'date';
  const type = fieldShape(records, name) ?? 'any';
  return COLUMN_TYPES.find((known) => typeof type === 'string' && known === type.toLowerCase());
}

/** The columns that a sound `records` asks for. */
export function listFields(records: Json): Field[] {
  const required = listOf(toJsonSchema(records).required);
  return (fieldNames(records) ?? []).map((name) => ({
    name,
    type: findColumnType(records, name) ?? 'any',
    isOptional: !required.includes(name),
  }));
}

/** Where the `records` of an input is malformed, and why. */
export async function findRecordShapeProblem(records: Json): Promise<ShapeProblem | undefined> {
  const names = isList(records) ? [] : (fieldNames(records) ?? []);
  if (names.length === 0) {
    return { path: [], cause: 'expected the columns of one row, as in { order: string, amount: number }' };
  }
  const pathTo = (name: string) => {
    if (isRecordSchema(records)) return ['properties', name];
    return [Object.hasOwn(mapOf(records), name) ? name : `${name}?`];
  };
  const byHeading = new Map<string, string>();
  for (const name of names) {
    const twin = byHeading.get(normalizeHeading(name));
    if (twin !== undefined) return { path: pathTo(name), cause: `${twin} and ${name} would be the same heading` };
    byHeading.set(normalizeHeading(name), name);
    if (findColumnType(records, name)) continue;
    const isMarked = String(fieldShape(records, name)).endsWith('?');
    const hint = isMarked ? '; the ? goes on the key, as in `note?: string`' : '';
    return { path: pathTo(name), cause: `a column is one of ${COLUMN_TYPES.join(', ')}${hint}` };
  }
  return isRecordSchema(records) ? findShapeProblem(records) : undefined;
}
