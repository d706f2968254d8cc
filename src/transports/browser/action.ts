// A browser action as the session takes it: a recipe's, or one that points at an element of the latest snapshot.

import { isObject, type Json, mapValues } from '../../base/json.js';
import { fillText, fillUrl, PlaceholderError, percentEncode, type Values } from '../../language/placeholders.js';
import { describePlace } from './error.js';
import { type BrowserAction, type BrowserVerb, browserVerbs, type Target } from './schema.js';
import { describeTarget } from './targets.js';

/** A recipe's target, or a reference to an element of the latest snapshot. */
export type ActionTarget = Target & { ref?: string };
export type Action = {
  [Key in keyof BrowserAction]: Key extends 'readList'
    ? BrowserAction[Key]
    : NonNullable<BrowserAction[Key]> extends object
      ? NonNullable<BrowserAction[Key]> & { ref?: string }
      : BrowserAction[Key];
};

export function findVerb(action: Action): BrowserVerb {
  const verb = browserVerbs.find((name) => action[name] !== undefined);
  if (!verb) throw new Error(`an action is one of ${browserVerbs.join(', ')}`);
  return verb;
}

export function findTarget(action: Action): ActionTarget | undefined {
  const { click, fill, select, expect, readText, readTable, download, upload } = action;
  return click ?? fill ?? select ?? expect ?? readText ?? readTable ?? download ?? upload;
}

/** Names an action in a trace or a message. What is typed is left out. */
export function describeAction(action: Action, target = findTarget(action)): string {
  const what = target
    ? (target.ref ?? describeTarget(target))
    : (action.press ?? action.readList?.css ?? describePlace(action.goto ?? ''));
  return `${findVerb(action)} ${what}${action.commit ? ' (commit)' : ''}`;
}

/** Whatever it holds, the value stays one name or one string of the selector. */
function escapeCss(text: string): string {
  return text.replace(/[^\w\u0080-\u{10ffff}-]/gu, (character) => `\\${character.charCodeAt(0).toString(16)} `);
}

const ENCODERS: Record<string, (text: string) => string> = { css: escapeCss, link: percentEncode, form: percentEncode };

function fillPart(part: Json, values: Values, key = ''): Json {
  if (typeof part === 'string') return fillText(part, values, Object.hasOwn(ENCODERS, key) ? ENCODERS[key] : undefined);
  if (!isObject(part)) return part;
  return mapValues(part, (value, name) => fillPart(value, values, name));
}

/** Fills an action's placeholders, once. The secret goes only into a URL or a `fill`'s value. */
export function fillAction(action: Action, values: Values): Action {
  const { goto, fill, ...rest } = action;
  const template = { ...rest, ...(fill && { fill: { ...fill, value: '' } }) } as Json;
  const filled = fillPart(template, { ...values, secret: undefined }) as Action;
  if (goto !== undefined) filled.goto = fillUrl(goto, values);
  if (fill && filled.fill) filled.fill.value = fillText(fill.value, values);
  const target = findTarget(filled);
  // An empty text would match every element.
  const blank = (['name', 'label', 'text', 'css'] as const).find((key) => target?.[key]?.trim() === '');
  if (blank) throw new PlaceholderError(`${describeAction(action)}: its ${blank} would be empty`);
  const first = (filled.readTable ?? filled.readList)?.first ?? 'page';
  if (!/^(page|[1-9]\d*)$/.test(String(first)))
    throw new PlaceholderError(
      `${describeAction(action)}: its first would be ${JSON.stringify(first)}, which is no number of rows`,
    );
  return filled;
}
