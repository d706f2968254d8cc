// Tells records from what comes with them, in formats that have no brackets around a list.
import { isObject, type Json, type JsonObject, mapOf } from '../base/json.js';
import { readsOf } from '../language/expression/evaluate.js';
import { fieldNames, isList, itemShape } from '../language/shape/shape.js';
import type { ReplyContext } from './reply.js';
import { findOwnFields, hasId, listFields } from './signs/fields.js';

/** A `confirm` with no shape reads a list. */
export const wantsList = ({ contract, holdsWrite }: ReplyContext): boolean =>
  isList(contract.output) || (holdsWrite !== undefined && (contract.output ?? 'any') === 'any');

/** Whether a map is one of the step's records: it has a field that the shape names, or else an id or a value of its own. */
export function isWantedRecord({ route, contract }: ReplyContext, map: JsonObject): boolean {
  const names = fieldNames(itemShape(contract.output));
  if (names) {
    const renamed = Object.values(route.fields).flatMap((source) => readsOf(source).bareNames);
    return [...names, ...renamed].some((name) => Object.hasOwn(map, name));
  }
  const fields = listFields(map);
  return hasId(fields) || findOwnFields(fields).some(({ value }) => !isObject(value));
}

/** Whether a table's first row is surely not that of the step's records, as a sentence with a comma is not. */
export function isOtherHeader(request: ReplyContext, header: string[]): boolean {
  const { route, contract } = request;
  const readsAnyField = Object.values(route.fields).some((source) =>
    readsOf(source).bareNames.some((name) => /^[$*]+$/.test(name)),
  );
  if (header.length === 0 || route.result !== undefined || readsAnyField) return false;
  const record = Object.fromEntries(header.map((name) => [name, '']));
  return fieldNames(itemShape(contract.output)) !== undefined && !isWantedRecord(request, record);
}

/** Whether one of `maps` is about the others, as `{ has_more: true }` is: it has only an envelope's fields, and none of theirs. */
export function isRemark(map: JsonObject, maps: JsonObject[]): boolean {
  const fields = listFields(map);
  if (hasId(fields) || findOwnFields(fields).length > 0) return false;
  const isAlike = (other: JsonObject) => other !== map && Object.keys(map).some((key) => Object.hasOwn(other, key));
  return maps.length > 1 && !maps.some(isAlike);
}

/**
 * A provider that has begun to send a list can report an error or a further page only in one more item. So the last is
 * read for signs if it has no id, and is the only one or has a field that the first lacks.
 */
export function findTrailer(records: Json[]): Json[] {
  const last = records.at(-1);
  if (!isObject(last) || hasId(listFields(last))) return [];
  const isUnlike = Object.keys(last).some((key) => !Object.hasOwn(mapOf(records[0]), key));
  return records.length === 1 || isUnlike ? [last] : [];
}
