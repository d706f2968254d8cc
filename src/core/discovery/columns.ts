// Everything in a route's records that could be one of the contract's fields.
import { isObject, type Json, type JsonObject, own } from '../../base/json.js';
import type { Route } from '../../language/route.js';
import { conform } from '../../language/shape/shape.js';
import { canBeNamed, readField } from './mapping.js';

export interface Column {
  path: string[];
  /** Reads the value as it is. */
  source: string;
  /** Reads it as `values` has it. */
  expression: string;
  /** One for each record. */
  values: Json[];
}

const MOST_DEPTH = 3;
const MOST_COLUMNS = 2000;

function readMember(value: Json, name: string): Json {
  if (isObject(value)) return own(value, name) ?? null;
  return Array.isArray(value) ? value.flatMap((item) => readMember(item, name) ?? []) : null;
}

/** Shallowest first. A field of the records in a list, such as `labels.name`, is a list too. */
export function listColumns(route: Route, records: JsonObject[]): Column[] {
  const found = [{ path: [] as string[], values: records as Json[], isInList: false }];
  for (const { path, values, isInList } of found) {
    if (path.length === MOST_DEPTH || found.length > MOST_COLUMNS) break;
    const names = new Set(values.flat().flatMap((value) => (isObject(value) ? Object.keys(value) : [])));
    for (const name of [...names].filter(canBeNamed)) {
      const members = values.map((value) => readMember(value, name));
      found.push({ path: [...path, name], values: members, isInList: isInList || values.some(Array.isArray) });
    }
  }
  return found.slice(1).map(({ path, values, isInList }) => {
    const source = readField(route, path);
    if (!isInList) return { path, source, expression: source, values };
    return { path, source, expression: `[${source}]`, values: values.map((value) => value ?? []) };
  });
}

/** Each gives undefined for a value that it would not change exactly. */
const CONVERSIONS: Record<string, (value: Json) => Json | undefined> = {
  $number: (value) => (typeof value === 'string' && /^(0|-?[1-9]\d{0,14})$/.test(value) ? Number(value) : undefined),
  $string: (value) => (Number.isSafeInteger(value) ? String(value) : undefined),
  $lowercase: (value) => (typeof value === 'string' && /^[A-Z_]+$/.test(value) ? value.toLowerCase() : undefined),
};

/** The forms in which the column fits a field's shape: as it is, and converted. */
export async function listForms(column: Column, shape: Json | undefined): Promise<Column[]> {
  const converted = Object.entries(CONVERSIONS).flatMap(([name, convert]) => {
    const values = column.values.map(convert).filter((value) => value !== undefined);
    return values.length < column.values.length ? [] : { ...column, expression: `${name}(${column.source})`, values };
  });
  const forms: Column[] = [];
  for (const form of [column, ...converted]) {
    const values = await cutToShape(form.values, shape);
    if (values) forms.push({ ...form, values });
  }
  return forms;
}

async function cutToShape(values: Json[], shape: Json | undefined): Promise<Json[] | undefined> {
  const cut: Json[] = [];
  for (const value of values) {
    const shaped = value === null ? { value } : await conform(shape, value);
    if ('problem' in shaped) return undefined;
    cut.push(shaped.value);
  }
  return cut;
}
