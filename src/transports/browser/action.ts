// A browser action as the session takes it: a recipe's, or one that points at an element of the latest snapshot.

import type { Locator } from 'playwright-core';
import { isObject, type Json, mapValues } from '../../base/json.js';
import type { AttemptRequest } from '../../engine/transport.js';
import { fillText, fillUrl, PlaceholderError, percentEncode, type Values } from '../../language/placeholders.js';
import { describePlace } from './error.js';
import type { GuardedBrowser } from './guarded-browser.js';
import type { Privacy } from './privacy.js';
import { type BrowserAction, type BrowserVerb, browserVerbs, listWays, type Point, type Target } from './schema.js';
import { describeTarget } from './targets.js';

/** A recipe's target, or a reference to an element of the latest snapshot. */
export type ActionTarget = Target & { ref?: string };
export type ActionPoint = Point & { ref?: string };
export type Action = { drag?: { to?: ActionPoint } } & {
  [Key in keyof BrowserAction]: Key extends 'readList'
    ? BrowserAction[Key]
    : NonNullable<BrowserAction[Key]> extends object
      ? NonNullable<BrowserAction[Key]> & { ref?: string }
      : BrowserAction[Key];
};

export interface ActionContext {
  browser: GuardedBrowser;
  request: AttemptRequest;
  privacy: Privacy;
  /** The action's `timeoutSeconds`, if it has one. */
  timeoutMs: number | undefined;
  find(target: ActionTarget): Promise<Locator>;
  /**
   * Called at the last moment before the page is touched, when all that could be checked has been.
   * With `false`, what follows only leads up to the action, and may send no write.
   */
  begin(maySend?: boolean): Promise<void>;
}

/** Finding an element has its own limit. This one is for a page that is slow to take the action. */
export const actingMs = ({ timeoutMs = 0 }: ActionContext): number => Math.max(timeoutMs, 10_000);

/** Some actions take a bare point, or nothing, in place of an element. */
export const isElement = (target: ActionTarget): boolean => target.ref !== undefined || listWays(target).length > 0;

export function findVerb(action: Action): BrowserVerb {
  const verb = browserVerbs.find((name) => action[name] !== undefined);
  if (!verb) throw new Error(`an action is one of ${browserVerbs.join(', ')}`);
  return verb;
}

export function findPoint({ click, doubleClick, rightClick, hover, drag }: Action): ActionPoint | undefined {
  return click ?? doubleClick ?? rightClick ?? hover ?? drag;
}

export function findTarget(action: Action): ActionTarget | undefined {
  const { scroll, fill, type, select, expect, waitGone, readText, readTable, download, upload } = action;
  const targets = [
    findPoint(action),
    scroll,
    fill,
    type,
    select,
    expect,
    waitGone,
    readText,
    readTable,
    download,
    upload,
  ];
  return targets.find((target) => target && isElement(target));
}

/** Names an action in a trace or a message. What is typed is left out. */
export function describeAction(action: Action, target = findTarget(action)): string {
  const what = target
    ? (target.ref ?? describeTarget(target))
    : (action.press ?? action.wait ?? action.readList?.css ?? describePlace(action.goto ?? ''));
  const { x, y } = findPoint(action) ?? {};
  const where = x === undefined ? action.scroll?.direction : `at ${x}, ${y}`;
  return [findVerb(action), what, where, action.commit && '(commit)'].filter(Boolean).join(' ');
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
  const targets = [findTarget(filled), filled.drag?.to];
  // An empty text would match every element.
  const blank = (['name', 'label', 'text', 'css'] as const).find((key) =>
    targets.some((target) => target?.[key]?.trim() === ''),
  );
  if (blank) throw new PlaceholderError(`${describeAction(action)}: its ${blank} would be empty`);
  const first = (filled.readTable ?? filled.readList)?.first ?? 'page';
  if (!/^(page|[1-9]\d*)$/.test(String(first)))
    throw new PlaceholderError(
      `${describeAction(action)}: its first would be ${JSON.stringify(first)}, which is no number of rows`,
    );
  return filled;
}
