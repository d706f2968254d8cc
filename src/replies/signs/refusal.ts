// Finds the field by which the reply to a write says that it, or one of its items, was refused.
import { eachText } from '../../base/place.js';
import type { ReplyContext } from '../reply.js';
import { type Field, findOwnFields, readBoolean } from './fields.js';
import { findState, holdsError, isDenial, readWord } from './request-status.js';
import { ERROR, letters, RECORD } from './signs.js';

/** An item with more fields of its own than this is a record, and no report on one. */
const REPORT_FIELDS = 4;

/** A flag or a bare number with such a name is a setting or a statistic. */
function isCause({ name, value }: Field): boolean {
  const isWorded = typeof value === 'string' || typeof value === 'object' || name.endsWith('code');
  return isWorded && ERROR.cause.test(name) && holdsError(value);
}

const isNo = ({ value }: Field): boolean => [ERROR.word, ERROR.writeWord].some((words) => words.test(readWord(value)));

/** `error` or `deleteError` explains `deleted: false`, and `syncError` does not. */
function explains(cause: Field, flag: Field): boolean {
  const [subject = ''] = cause.name.split(ERROR.causeWord);
  return flag.name.includes(subject.slice(0, 3)) && isCause(cause);
}

/** A refusal that no record's own state looks like: errors of validation, or `accepted: false` with its cause. */
export function findSureRefusal(fields: Field[]): Field | undefined {
  return fields.find((field) => {
    const { name, value } = field;
    if (ERROR.refusal.test(name)) return typeof value === 'object' && holdsError(value);
    const isUndone = readBoolean(value) === false && (ERROR.done.test(name) || ERROR.doneIfCause.test(name));
    return isUndone && fields.some((other) => explains(other, field));
  });
}

export const isFailedStatus = ({ name, value }: Field): boolean =>
  ERROR.itemStatus.test(name) && ERROR.failedStatus.test(String(value));

/** The field which shows that one item of a batch was refused: a negative state with a cause, or a cause and no state. */
export function findRefusedItem(fields: Field[]): Field | undefined {
  const cause = fields.find(isCause);
  const status = fields.find(isFailedStatus);
  if ((!cause && !status) || findOwnFields(fields).length > REPORT_FIELDS) return undefined;
  if (!cause) return fields.some(({ name, value }) => RECORD.state.test(name) && isDenial(value)) ? status : undefined;
  const state = findState(fields);
  if (!state) return cause;
  return isNo(state) ? state : undefined;
}

/**
 * Whether the write asks for this state: by a value that it sends, or by its verb, as "decline invitation" does. A name
 * that only holds the word, as "retry failed payment" does, may ask for the opposite.
 */
function asksForState({ route, input }: ReplyContext, word: string): boolean {
  if (route.does.some((phrase) => ERROR.secondTry.test(phrase))) return false;
  const { url = '', query, body, form } = route.http ?? {};
  const [path = '', search] = url.split('?');
  const sent = [
    path.split(/[/:]/).findLast(Boolean),
    [...new URLSearchParams(search).values()],
    query,
    body,
    form,
    input,
  ];
  const asked = route.does
    .map((phrase) => letters(/^[A-Z]?[a-z]+/.exec(phrase)?.[0] ?? ''))
    .filter((verb) => ERROR.refusingVerb.test(verb));
  eachText(sent, [], (text) => asked.push(readWord(text)));
  return asked.some((one) => [one, `${one}d`, `${one}ed`].includes(word));
}

const isFailedState = ({ name, value }: Field): boolean =>
  RECORD.state.test(name) && ERROR.failedState.test(readWord(value));

const complains = ({ name, value }: Field): boolean =>
  ERROR.message.test(name) && typeof value === 'string' && ERROR.complaint.test(value);

/** Whether the field is the state that the write asked for, of a thing that the reply names. Alone, it may be a verdict. */
export function isAskedState(request: ReplyContext, field: Field, fields: Field[]): boolean {
  if (!isFailedState(field) || findOwnFields(fields).length === 0) return false;
  const isEcho = ({ value }: Field) => Object.values(request.input).includes(value);
  return fields.every((other) => !complains(other) || isEcho(other)) && asksForState(request, readWord(field.value));
}

/** A state such as `declined` that has `ok: true` beside it, and no cause. */
export function findStateBesideSuccess(fields: Field[]): Field | undefined {
  const isFine = fields.some(({ name, value }) => ERROR.success.test(name) && value === true);
  return isFine && !fields.some(isCause) ? fields.find(isFailedState) : undefined;
}

/** The record that a write made has a state that is a no, and the write did not ask for that state. */
export function findFailedRecord(request: ReplyContext, fields: Field[], isItem = false): Field | undefined {
  const { input, route } = request;
  const isNews = ({ value }: Field) => !Object.values(input).includes(value);
  const causes = fields.filter((field) => isCause(field) && isNews(field));
  const state = findState(fields);
  if (state) {
    const word = readWord(state.value);
    // Any other method only changes a record, which may have had that state.
    const mayExpect = () => (route.http?.method ?? 'POST') !== 'POST' || asksForState(request, word);
    const needsNoCause = (isItem ? ERROR.failedItemState : ERROR.failedState).test(word) && !mayExpect();
    return needsNoCause || (causes.length > 0 && isNo(state) && isNews(state)) ? state : undefined;
  }
  return findOwnFields(fields).length > REPORT_FIELDS ? undefined : causes.find(({ name }) => name === 'error');
}

/** In an object that is no record, this field alone says that something was not done. */
export function saysUndone(field: Field, fields: Field[]): boolean {
  const { name, value } = field;
  if (ERROR.done.test(name)) return readBoolean(value) === false && findOwnFields(fields).every((own) => own === field);
  if (ERROR.verdict.test(name)) return ERROR.writeWord.test(readWord(value));
  const isUndone = ERROR.undone.test(name) || (Array.isArray(value) && ERROR.undoneList.test(name));
  return (isUndone || (typeof value === 'string' && isCause(field))) && holdsError(value);
}
