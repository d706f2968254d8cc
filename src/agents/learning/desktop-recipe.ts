// From what a desktop sub-agent did to a recipe that does it again for other inputs.
import { basename } from 'node:path';
import { isObject, type Json } from '../../base/json.js';
import { escapeMarkup, isMarkupFile, splitMarkup, unescapeMarkup } from '../../base/markup.js';
import type { Action } from '../../transports/desktop/action.js';
import { type Generalizer, quoted, refuseChoice, Unlearnable } from './generalizer.js';

/** Programs whose arguments are code, or are their own output. */
const SCRIPTING =
  /^((ba|da|z|k)?sh|busybox|python[\d.]*|perl|ruby|node|php|[gmn]?awk|sed|jq|env|xargs|find|timeout|nohup|setsid|xterm|xdotool|echo|printf)$/;
const ONLY_LOOKS = /^(ls|cat|head|tail|wc|file|stat|pwd|which)$/;
/** Tags that only lay out a document, and so can hold nothing of today's data. */
const PLAIN_TAG =
  /^(<\/?(?:html|head|title|body|h[1-6]|p|div|br|hr|[biu]|em|strong|[ou]l|li|table|thead|tbody|t[rhd])(?: border="?\d"?)? ?\/?>|<!doctype html>|<meta charset="?utf-8"? ?\/?>)$/i;

export const runsScript = ([program = '']: string[]): boolean =>
  SCRIPTING.test(basename(program)) || program.startsWith('.');

function generalizeArgument(word: string, generalizer: Generalizer): string {
  // A filter's numbers are not the input's, even if they are equal.
  if (/^--?infilter=/.test(word)) return word;
  const option = /^-[^=]*=?/.exec(word)?.[0] ?? '';
  return option + generalizer.requireStable(generalizer.generalizeText(word.slice(option.length)), 'the argument');
}

function generalizeCommand([program = '', ...rest]: string[], generalizer: Generalizer): string[] {
  if (runsScript([program])) {
    throw new Unlearnable(
      `it ran ${quoted(program)}, in which an input would be code and a result could be written out`,
    );
  }
  return [program, ...rest.map((word) => generalizeArgument(word, generalizer))];
}

function generalizeRows(rows: Json, generalizer: Generalizer): Json {
  const template = generalizer.generalizeValue(rows);
  const cells = (part: Json): Json[] =>
    Array.isArray(part) ? part.flatMap(cells) : isObject(part) ? cells(Object.values(part)) : [part];
  const made = cells(template).find((cell) => !generalizer.isGiven(String(cell ?? '')));
  if (made === undefined) return template;
  throw new Unlearnable(`it wrote ${quoted(String(made))}, which is in neither the instruction nor the input as such`);
}

function generalizeContent({ name, content }: { name: string; content: string }, generalizer: Generalizer): string {
  if (!isMarkupFile(name)) return generalizer.generalizeGivenText(content, 'wrote');
  if (generalizer.isInput(content)) return generalizer.generalizeText(content);
  const pieces = splitMarkup(content).map((piece, at) => {
    if (at % 2 === 0) return escapeMarkup(generalizer.generalizeGivenText(unescapeMarkup(piece), 'wrote'));
    if (PLAIN_TAG.test(piece)) return piece;
    throw new Unlearnable(`it wrote the markup ${quoted(piece)}, which may hold today's data`);
  });
  return pieces.join('');
}

function generalizeAction(move: Action, generalizer: Generalizer): object {
  const { run, launch, waitWindow, wait, screenshot, key, type, writeFile, writeCsv } = move;
  if (run) return { ...move, run: generalizeCommand(run, generalizer) };
  if (launch) return { launch: generalizeCommand(launch, generalizer) };
  if (waitWindow !== undefined) return { waitWindow: generalizer.generalizeText(waitWindow) };
  if (wait !== undefined) return { wait };
  if (screenshot !== undefined) return { screenshot: generalizer.generalizeText(screenshot) };
  if (key !== undefined) return { key };
  if (type !== undefined) return { type: generalizer.generalizeGivenText(type, 'typed') };
  if (writeFile)
    return {
      writeFile: {
        name: generalizer.generalizeText(writeFile.name),
        content: generalizeContent(writeFile, generalizer),
      },
    };
  if (writeCsv)
    return {
      writeCsv: { name: generalizer.generalizeText(writeCsv.name), rows: generalizeRows(writeCsv.rows, generalizer) },
    };
  throw new Unlearnable('it used the mouse, and nothing would check what is at that point another day');
}

/** Taking one of several files is a choice that was made by today's data, unless the task names that file. */
function requireNoChoice(moves: Action[], generalizer: Generalizer, files: string[]): void {
  const words = moves.flatMap(({ run, launch }) => run ?? launch ?? []).map((word) => basename(word));
  const chosen = files.find((name) => words.includes(name) && !generalizer.isGiven(generalizer.generalizeText(name)));
  if (chosen !== undefined && files.length > 1) throw refuseChoice('the file', chosen);
}

export function buildDesktopRecipe(moves: Action[], generalizer: Generalizer, files: string[]): object[] {
  const lastRun = moves.findLast(({ run }) => run);
  const needed = moves.filter((move) => move === lastRun || !ONLY_LOOKS.test(move.run?.[0] ?? ''));
  requireNoChoice(needed, generalizer, files);
  return needed.map((move) => generalizeAction(move, generalizer));
}
