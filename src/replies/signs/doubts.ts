// Reasons to doubt a list that has no sure sign of more: its length, and fields that were taken for a record's data.
import { isObject, type Json } from '../../base/json.js';
import { classifyHtml } from '../../base/web-page.js';
import type { Reply, ReplyContext } from '../reply.js';
import { advisePlainData } from './advice.js';
import { findStateError } from './errors.js';
import {
  dropPlainData,
  type Field,
  findOwnFields,
  hasNamed,
  isPlainData,
  listFields,
  nameSign,
  selectIntegers,
  selectNamed,
  valueAt,
} from './fields.js';
import { findHints } from './hints.js';
import { findList, findListPaths, type List, readItems } from './list.js';
import { findMore, isTotal, START } from './more.js';
import { holdsError } from './request-status.js';
import { findResultPaths, readsFields } from './result-paths.js';
import { ERROR, MORE, PAGING, RECORD } from './signs.js';

/** What `plainData` calls a reply with no content. */
const BLANK = 'empty';

const adviseOnBlank = (request: ReplyContext): string =>
  `if that is how the provider says that there are no records, ${advisePlainData(request, [BLANK])}`;

/** The limits and page sizes of the request that a page of this length fills. */
export function findFilledSizes(count: number, sent: Field[]): Field[] {
  return selectIntegers(sent, PAGING.size, PAGING.bareSize, PAGING.limit).filter(({ value }) => value === count);
}

/** Whether a page is as long as the request allowed, or as providers make one unasked. */
export function isFull({ route }: ReplyContext, count: number, sent: Field[]): boolean {
  if (count === 0 || isPlainData(route, MORE.length)) return false;
  // Rule: a page of a usual size may be full, and proves no absence.
  const hasUsualSize = MORE.usualSizes.includes(count);
  return hasUsualSize || findFilledSizes(count, sent).length > 0;
}

export function explainFullPage(request: ReplyContext, count: number): string {
  const found = `the list may go on, as its ${count} records fill a page and nothing says that it is the last`;
  const remedy = `give the route a \`page\` or \`offset\` input, or if its list is never paged, ${advisePlainData(request, [MORE.length])}`;
  return `${found} (${remedy})`;
}

/** The total above a list's count that is no sign only because the list seems to lie in a record. */
export function findIgnoredTotal({ route }: ReplyContext, reply: Reply, list: List): Field | undefined {
  return findMore(route, reply, { ...list, isPaged: true }, START).signs.find(isTotal);
}

/** Whether more than an `id` says that a total belongs to a record: a name beside it, or prices that it may add up. */
export function mayBeOwnTotal(body: Json, { path, items = [] }: List): boolean {
  const beside = listFields(valueAt(body, path.slice(0, -1)));
  const hasLabel = beside.some(({ name }) => RECORD.label.test(name) && !RECORD.envelope.test(name));
  return hasLabel || hasNamed(listFields(items[0]), RECORD.price);
}

export function explainIgnored(request: ReplyContext, sign: Field): string {
  const name = nameSign(sign);
  return `the list may not be whole, as the reply's ${name} shows (if that is plain data, ${advisePlainData(request, [name])})`;
}

/** XML with no records is taken for an empty list, though a status such as `maintenance` may be why it has none. */
export function doubtMissingRecords(request: ReplyContext, content: Json): string | undefined {
  const verdicts = selectNamed(dropPlainData(request.route, listFields(content)), ERROR.verdict);
  const sign = verdicts.find(
    ({ value }) => typeof value === 'string' && holdsError(value) && !MORE.noRecords.test(value),
  );
  return sign && explainIgnored(request, sign);
}

/** Why no content at the `Location` of a 202 may not be an empty list. */
export function doubtBlankResult(request: ReplyContext): string | undefined {
  if (isPlainData(request.route, BLANK)) return undefined;
  return `the Location of a 202 has no content, so the result may not be ready (${adviseOnBlank(request)})`;
}

/** Whether a reply with no list says something else in its place. A provider may also just leave an empty list out. */
export const saysOtherThings = ({ body }: Reply): boolean =>
  typeof body === 'string' || findOwnFields(listFields(body)).length > 0;

/** A list's signs of more, and whatever looks like one. */
function findDoubts({ route }: ReplyContext, reply: Reply, found: List): Field[] {
  const list = { ...found, items: readItems(reply.body, found) ?? found.items };
  const { signs, hasEnded } = findMore(route, reply, list, START);
  return [...signs, ...dropPlainData(route, findHints(reply, list, hasEnded))];
}

/** Why a reply that is good enough as a result does not prove that a write is absent. */
export function explainNoProof(request: ReplyContext, reply: Reply): string | undefined {
  const { body, status } = reply;
  // Rule: a reply with no content proves no absence.
  if (reply.isBlank) {
    // A gateway, or a provider whose list is not ready, may answer so too.
    return isPlainData(request.route, BLANK) ? undefined : `the reply has no content (${adviseOnBlank(request)})`;
  }
  if (!isObject(body) && !Array.isArray(body)) {
    // A command may print its records as lines, and nothing if there are none.
    const isPrinted = status === undefined && !readsFields(request.route) && !classifyHtml(String(body));
    return isPrinted ? undefined : 'the reply is neither a list nor a map';
  }
  const list = findList(request, body, true);
  const isMissing = !list || valueAt(body, list.path) == null;
  if (isMissing && saysOtherThings(reply)) return 'the reply has other things in place of the list';
  // `found` may look into any list of a result that is a map, even one within a record.
  const top = list?.isTaken ? [] : findResultPaths(request.route).map(({ keys }) => keys);
  const inner = top.flatMap((keys) => findListPaths(valueAt(body, keys)).map((path) => [...keys, ...path]));
  const lists = [
    ...(list ? [list, ...(list.others ?? [])] : []),
    ...inner.filter((path) => isObject(valueAt(body, [...path, '0']))).map((path) => ({ path, items: [] })),
  ];
  const distinct = new Map(lists.reverse().map((one) => [nameSign(one), one]));
  const sign =
    findStateError(request, body) ?? [...distinct.values()].flatMap((one) => findDoubts(request, reply, one))[0];
  return sign && explainIgnored(request, sign);
}
