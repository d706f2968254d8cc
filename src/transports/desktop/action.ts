// A recipe's action with its placeholders filled, as a session performs it.

import { clip, type Json } from '../../base/json.js';
import { escapeMarkup, isMarkupFile } from '../../base/markup.js';
import { FileProblem } from '../../files/formats.js';
import { toRows } from '../../files/rows.js';
import { isPlainFileName } from '../../language/fields.js';
import { fillCommand, fillText, fillValue, PlaceholderError, type Values } from '../../language/placeholders.js';
import { asCellText, BREAK, keysForRows } from './cells.js';
import type { DesktopAction } from './schema.js';

export type Point = [number, number];

/** Exactly one verb is set, and no text holds a placeholder. */
export interface Action
  extends Pick<DesktopAction, 'waitWindow' | 'wait' | 'screenshot' | 'key' | 'type' | 'writeFile' | 'timeoutSeconds'> {
  launch?: string[];
  /** What to type instead if a Calc sheet has the focus, so that an input arrives as the text that it is. */
  typeInCell?: string;
  /** Whether an input holds a tab or a line break, which `typeInCell` keeps only from the start of a cell. */
  hasBreak?: true;
  click?: Point;
  doubleClick?: Point;
  rightClick?: Point;
  mouseDown?: Point;
  mouseUp?: Point;
  drag?: { from: Point; to: Point };
  scroll?: { at: Point; direction: 'up' | 'down' | 'left' | 'right'; amount: number };
  run?: string[];
  writeCsv?: { name: string; rows: Json };
}

function checkRows(rows: Json, holder: string) {
  try {
    return toRows(rows);
  } catch (error) {
    throw error instanceof FileProblem ? new PlaceholderError(`${holder} ${error.message}`) : error;
  }
}

function fillTyping(template: string, values: Values): Action {
  const whole = fillValue(template, values);
  if (Array.isArray(whole)) return { type: keysForRows(checkRows(whole, 'the sheet')) };
  const type = fillText(template, values);
  let hasBreak: true | undefined;
  const cellText = (cell: string): string => {
    const filled = fillText(cell, values);
    // If the recipe itself begins the cell, as with = or an apostrophe, it is typed as written.
    if (!BREAK.test(filled)) return cell.startsWith('{') ? asCellText(filled) : filled;
    if (cell.startsWith('=')) throw new PlaceholderError(`a value in the formula ${cell} holds a tab or a line break`);
    hasBreak = true;
    return asCellText(cell.startsWith("'") ? filled.slice(1) : filled);
  };
  const typeInCell = template.replace(/[^\t\r\n]+/g, cellText);
  return typeInCell === type ? { type } : { type, typeInCell, hasBreak };
}

/** A placeholder that is the whole content is the document itself, with its tags. */
function fillContent(name: string, template: string, values: Values): string {
  const isText = isMarkupFile(name) && !/^\{[^{}]+\}$/.test(template.trim());
  return fillText(template, values, isText ? escapeMarkup : undefined);
}

/** Throws a `PlaceholderError` for an input that the action cannot take. */
export function fillAction(action: DesktopAction, values: Values): Action {
  const { launch, run, type, waitWindow, key, screenshot, writeFile, writeCsv, timeoutSeconds } = action;
  const fileName = (template: string): string => {
    const name = fillText(template, values);
    if (!isPlainFileName(name)) throw new PlaceholderError(`${JSON.stringify(name)} is not a plain file name`);
    return name;
  };
  if (launch) return { launch: fillCommand(launch, values) };
  if (run) return { run: fillCommand(run, values), timeoutSeconds };
  if (type !== undefined) return fillTyping(type, values);
  if (waitWindow !== undefined) return { waitWindow: fillText(waitWindow, values), timeoutSeconds };
  if (key !== undefined) return { key: fillText(key, values) };
  if (screenshot !== undefined) return { screenshot: fileName(screenshot) };
  if (writeFile) {
    const name = fileName(writeFile.name);
    return { writeFile: { name, content: fillContent(name, writeFile.content, values) } };
  }
  if (writeCsv) {
    const name = fileName(writeCsv.name);
    return { writeCsv: { name, rows: checkRows(fillValue(writeCsv.rows, values), name) } };
  }
  // What is left are `wait` and the mouse's actions, whose coordinates the session checks.
  return fillValue(action as Json, values) as Action;
}

/** Names an action in the trace and the report. */
export function describeAction({
  timeoutSeconds: _seconds,
  typeInCell: _keys,
  hasBreak: _breaks,
  ...action
}: Action): string {
  const [verb, detail] = Object.entries(action).find(([, value]) => value !== undefined) ?? ['nothing', ''];
  const shown = (action.launch ?? action.run)?.join(' ') ?? (action.writeFile ?? action.writeCsv)?.name;
  return clip(`${verb} ${shown ?? JSON.stringify(detail)}`, 2000);
}
