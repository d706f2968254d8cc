// XML has no brackets, so a list of one record looks like a record, and a list of none like nothing. The route's
// `result` and the step's shape say where a list is meant.
import { isObject, type Json, type JsonObject, mapOf, own } from '../base/json.js';
import { traitsOf } from '../language/route.js';
import { fieldNames, fieldShape, isList, itemShape } from '../language/shape/shape.js';
import { isWantedRecord, wantsList } from './records.js';
import type { Reply, ReplyContext } from './reply.js';
import {
  type Field,
  findOwnFields,
  hasId,
  hasNamed,
  isEmpty,
  listFields,
  matchesAny,
  selectIntegers,
  valueAt,
} from './signs/fields.js';
import { replaceList } from './signs/list.js';
import { findResultPaths, readsFields } from './signs/result-paths.js';
import { ERROR, MORE } from './signs/signs.js';
import { openRoot } from './signs/xml.js';

type Fitted = Pick<Reply, 'body' | 'isBlank' | 'isFitted' | 'listKey'>;

/** The children of an element that are records, or could hold some. */
const listHolders = (element: JsonObject): Field[] =>
  listFields(element).filter(
    ({ name, value }) => typeof value === 'object' && value !== null && !matchesAny(name, MORE.section, MORE.sideList),
  );

/**
 * Whether an element stands for a list of no records: `surely` if it is empty or counts none, and `likely` if it says
 * nothing else. With other things in it, the list may be there under another name.
 */
function showsNoRecords(element: Json | undefined): 'surely' | 'likely' | undefined {
  if (isEmpty(element)) return 'surely';
  if (!isObject(element) || listHolders(element).length > 0) return undefined;
  const fields = listFields(element).filter(({ value }) => !isEmpty(value));
  const counts = selectIntegers(fields, MORE.total.sure, MORE.total.likely, /^keycount$/);
  if (counts.length > 0 && counts.every(({ value }) => value === 0)) return 'surely';
  return hasId(fields) || findOwnFields(fields).length > 0 || hasNamed(fields, ERROR.message) ? undefined : 'likely';
}

/** The body with a list at `path`, if one record or none stands there. */
export function withListAt(fitted: Fitted, path: string[]): Fitted {
  const { body } = fitted;
  for (let length = 1; length <= path.length; length++) {
    const place = path.slice(0, length);
    const value = valueAt(body, place);
    if (Array.isArray(value)) break;
    if (value === undefined) {
      const none = length > 1 || path.length === 1 ? showsNoRecords(valueAt(body, place.slice(0, -1))) : undefined;
      const isBlank = none === 'likely' || length < path.length;
      return none ? { ...fitted, body: replaceList(body, path, []), isBlank } : fitted;
    }
    if (length === path.length) return { ...fitted, body: replaceList(body, path, isEmpty(value) ? [] : [value]) };
  }
  return fitted;
}

/** The body with a list wherever `shape`, which is that of the value at `path`, has one. */
function withListsOf(fitted: Fitted, shape: Json | undefined, path: string[] = []): Fitted {
  const value = valueAt(fitted.body, path);
  if (!isList(shape)) {
    const fields = value === undefined ? [] : (fieldNames(shape) ?? []);
    return fields.reduce((rest, name) => withListsOf(rest, fieldShape(shape, name), [...path, name]), fitted);
  }
  const names = fieldNames(itemShape(shape));
  if (!isObject(value) || !names || names.some((name) => Object.hasOwn(value, name))) {
    // A wrapper around texts is opened once the result is typed.
    return isObject(value) && typeof itemShape(shape) === 'string' ? fitted : withListAt(fitted, path);
  }
  // This is a wrapper, as `<lines>` is around each `<line>`. It stays, since it may say that the list goes on.
  const [holder, ...others] = listHolders(value);
  if (holder) return others.length > 0 ? fitted : withListAt(fitted, [...path, ...holder.path]);
  return showsNoRecords(value) === 'surely' ? { ...fitted, body: replaceList(fitted.body, path, []) } : fitted;
}

/** Whether a child is one of an envelope's fields with attributes, as `<resumptionToken cursor="0">` is. */
const isEnvelopeField = (field: Field): boolean =>
  isObject(field.value) &&
  Object.values(field.value).every((part) => typeof part === 'string') &&
  findOwnFields([field]).length === 0;

/** The one list of the step's records in an element or below it, beside all else that the elements around it say. */
function findRecords(request: ReplyContext, element: JsonObject, outer: JsonObject = {}): Fitted | undefined {
  const holders = listHolders(element);
  const lists = holders.filter(({ value }) => [value].flat().some((item) => isWantedRecord(request, mapOf(item))));
  const [found, ...rivals] = lists.length > 0 ? lists : holders;
  if (rivals.length > 0) return undefined;
  const keys = holders.filter((holder) => holder === found || !isEnvelopeField(holder)).map(({ path }) => path[0]);
  const beside = Object.entries(element).filter(([key]) => !keys.includes(key));
  const envelope = { ...outer, ...Object.fromEntries(beside) };
  if (!found) {
    const none = showsNoRecords(element);
    return none && { body: { ...envelope, items: [] }, listKey: 'items', isBlank: none === 'likely' };
  }
  if (lists.length === 0) return isObject(found.value) ? findRecords(request, found.value, envelope) : undefined;
  const [listKey = ''] = found.path;
  return { body: { ...envelope, [listKey]: [found.value].flat() }, listKey };
}

function fitToResult(request: ReplyContext, data: JsonObject): Fitted {
  const { route, contract } = request;
  const paths = findResultPaths(route).map(({ keys }) => keys);
  // Of several paths, one that ends in a text may be a value to compare the records with.
  const ofRecords = paths.filter((keys) => paths.length === 1 || typeof valueAt(data, keys) !== 'string');
  const isPaged = contract.output === undefined && traitsOf(route).pages?.next !== undefined;
  if (wantsList(request) || isPaged) return ofRecords.reduce(withListAt, { body: data });
  return paths.length === 1 ? withListsOf({ body: data }, contract.output, paths[0]) : { body: data };
}

/** With no `result`, the step's shape is that of what the root holds, unless it names the root. */
function fitToShape(request: ReplyContext, data: JsonObject): Fitted | undefined {
  const { output } = request.contract;
  if (wantsList(request)) return findRecords(request, openRoot(data));
  const names = fieldNames(output);
  if (!names) return undefined;
  const content = openRoot(data);
  const namesRoot = names.some((name) => own(data, name) !== undefined && own(content, name) === undefined);
  return withListsOf({ body: namesRoot ? data : content }, output);
}

/** The body that a step gets of an XML document. */
export function fitXml(request: ReplyContext, data: JsonObject): Fitted {
  const { route } = request;
  if (route.result !== undefined)
    return readsFields(route) ? { ...fitToResult(request, data), isFitted: true } : { body: data };
  const fitted = fitToShape(request, data);
  return fitted ? { ...fitted, isFitted: true } : { body: data };
}
