// XML and CSV have only text, and XML has no brackets around a list. The step's shape says what such a result means.
import { losesDigits } from '../../base/exact-json.js';
import { isObject, type Json, type JsonObject, mapOf, own } from '../../base/json.js';
import { fieldNames, fieldShape, isList, itemShape } from './shape.js';

export type TextFormat = 'xml' | 'csv';

/** The key of an XML element's text, where it also has attributes or children. */
export const ELEMENT_TEXT = '_text';

const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i;
/** A form sends `on` for a box that is ticked. */
const TRUTH_VALUES: Record<string, boolean> = { true: true, false: false, 1: true, 0: false, on: true, off: false };

/** A text that is not exactly a number, such as `007` or a long id, stays as it is and so fails the shape. */
function readScalar(value: Json, type: string): Json {
  const written = isObject(value) ? (own(value, ELEMENT_TEXT) ?? value) : value;
  if (typeof written !== 'string' || type === 'string') return written;
  const text = written.trim();
  if (text === '') return null;
  if (type === 'boolean') return own(TRUTH_VALUES, text.toLowerCase()) ?? written;
  return NUMBER.test(text) && !losesDigits(text) ? Number(text) : written;
}

/** The items of an element, which may be one item, or a wrapper such as `<lines>` around each `<line>`. */
function listItems(value: Json, shape: Json | undefined): Json[] {
  if (Array.isArray(value)) return value;
  if (value === '' || value === null) return [];
  if (!isObject(value) || ELEMENT_TEXT in value || (shape ?? 'any') === 'any') return [value];
  if (fieldNames(shape)?.some((name) => Object.hasOwn(value, name))) return [value];
  const children = Object.values(value);
  const [only, ...others] = children.length === 1 ? children : children.filter((child) => typeof child === 'object');
  return only === undefined || others.length > 0 ? [value] : [only].flat();
}

/** Whether a list that a record lacks may be there under another name, so that it is not known to be empty. */
function mayBeMisnamed(record: JsonObject, name: string, names: string[]): boolean {
  const stem = (word: string) => word.toLowerCase().replace(/s$/, '');
  const others = Object.entries(record).filter(([key]) => !names.includes(key));
  const holdsList = (value: Json) => [value, ...Object.values(mapOf(value))].some(Array.isArray);
  const isOtherRecord = others.length === Object.keys(record).length;
  return isOtherRecord || others.some(([key, value]) => stem(key) === stem(name) || holdsList(value));
}

function readRecord(record: JsonObject, shape: Json, format: TextFormat): JsonObject {
  const names = fieldNames(shape) ?? [];
  const fields = names.flatMap((name) => {
    const value = own(record, name);
    const inner = fieldShape(shape, name);
    if (value !== undefined) return [[name, readByShape(value, inner, format)]];
    return format === 'xml' && isList(inner) && !mayBeMisnamed(record, name, names) ? [[name, []]] : [];
  });
  return { ...record, ...Object.fromEntries(fields) };
}

/** A copy with a number, a truth value or a list wherever the shape has one and the value can be read so. */
export function readByShape(value: Json, shape: Json | undefined, format: TextFormat): Json {
  if (shape === undefined) return value;
  if (typeof shape === 'string') return /^any$/i.test(shape) ? value : readScalar(value, shape.toLowerCase());
  if (!isList(shape)) return isObject(value) ? readRecord(value, shape, format) : value;
  const inner = itemShape(shape);
  const items = format === 'xml' ? listItems(value, inner) : value;
  return Array.isArray(items) ? items.map((item) => readByShape(item, inner, format)) : value;
}
