// From what a browser sub-agent did to a recipe that does it again for other inputs.

import type { Json } from '../../base/json.js';
import { findPoint, findTarget, findVerb, type Action as PageAction } from '../../transports/browser/action.js';
import type { BrowserAction, Paging, Target } from '../../transports/browser/schema.js';
import { type Generalizer, refuseChoice, Unlearnable } from './generalizer.js';

/** An action that worked, as learning needs it. */
export interface RecordedAction {
  action: PageAction;
  /** What finds its element another day; absent if nothing does. */
  target?: Target | undefined;
  /** The same for the element that a drag ended on. */
  dropTarget?: Target | undefined;
  /** The page that it was done on, if the model had just seen that. */
  from?: string | undefined;
  /** Its element is in one of a table's records. */
  inRecord: boolean;
}

const isRead = ({ action }: RecordedAction): boolean => findVerb(action).startsWith('read');
const onlyLooks = (move: RecordedAction): boolean => isRead(move) || move.action.expect !== undefined;

/** Leaves out each run of actions that came back to the page it started from, with no read, download or upload. */
function withoutDetours(moves: RecordedAction[]): RecordedAction[] {
  const direct: RecordedAction[] = [];
  for (const move of moves) {
    const since = direct.findLastIndex(
      (earlier) => onlyLooks(earlier) || earlier.action.download || earlier.action.upload,
    );
    const start = direct.findIndex(({ from }, index) => index > since && from !== undefined && from === move.from);
    if (start >= 0) direct.length = start;
    direct.push(move);
  }
  return direct;
}

/** The words in a selector that finds an element by its title. */
const TITLE = /(?<=title(?:=|:text-is\()").*(?=")/;

function generalizeTarget({ means, ...target }: Target, inRecord: boolean, generalizer: Generalizer): Target {
  const general = (words: string | undefined) => words && generalizer.generalizeText(words);
  const [name, label, text] = [target.name, target.label, target.text].map(general);
  const { link, form, heading } = means ?? {};
  const address = link && generalizer.generalizeUrl(link);
  // As in a menu of labels, where the task names the entry and its link has the site's own number for it.
  const isNamedByTask = !inRecord && name !== undefined && generalizer.isGiven(name);
  const meaning = {
    link: isNamedByTask ? address?.replace(/=\d+$/, '=*') : address,
    form: form && generalizer.generalizeUrl(form),
    heading: general(heading),
  };
  const css = target.css?.replace(TITLE, (title) => generalizer.generalizeText(title));
  return { ...target, name, label, text, css, ...(means && { means: meaning }) };
}

const hasPlaceholder = (text: string): boolean => /\{[^{}"]+\}/.test(text);
const letters = (text: string): string =>
  text
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '');

/** Acting on one record of several is a choice that was made by today's data, unless the input names the record. */
function requireNoChoice({ inRecord }: RecordedAction, target: Target, generalizer: Generalizer, output: Json): void {
  const name = target.name ?? target.text ?? target.label ?? TITLE.exec(target.css ?? '')?.[0] ?? '';
  const link = target.means?.link;
  if (hasPlaceholder(name) || (link === undefined && hasPlaceholder(JSON.stringify(target)))) return;
  const isResult = name.length > 2 && JSON.stringify(output).includes(JSON.stringify(name));
  // As in /restaurants/la-luna: a page among many, which is named after what it shows.
  const parts = link?.split(/[/?&=]/).filter(Boolean) ?? [];
  const isOneOfMany = parts.slice(1).some((part) => letters(part) === letters(name));
  const leadsWhereTold = link !== undefined && generalizer.isGiven(parts.at(-1) ?? '');
  if ((inRecord && !leadsWhereTold) || ((isResult || isOneOfMany) && !generalizer.isGiven(name))) {
    throw refuseChoice('the record with', name);
  }
  generalizer.requireStable(`${name} ${link?.replace(/^[^/]*\/\/[^/]*/, '') ?? ''}`.trim(), 'the target');
}

/** As in /restaurants/la-luna or /show?name=La+Luna: an address that goes on to name one record among many. */
function generalizeAddress(address: string, generalizer: Generalizer, output: Json): string {
  const template = generalizer.generalizeStableUrl(address);
  const [path = '', query] = template.replace(/^[^/]*\/\/[^/?#]*/, '').split('?');
  const shown = letters(JSON.stringify(output));
  const asked = [...new URLSearchParams(query).values()].filter(
    (value) => value.length > 2 && shown.includes(letters(value)),
  );
  const named = [...path.split('/').filter(Boolean).slice(1).slice(-1), ...asked];
  if (named.some((part) => !generalizer.isGiven(part))) throw refuseChoice('the address', template);
  return template;
}

const ONE_OF_MANY =
  /:(nth-(last-)?(child|of-type)\(\s*\d+\s*\)|nth-match|(first|last)-(child|of-type)|has-text|text)|nth=/;

/** A selector that takes one element by its place or its words reads whichever record stood there that day. */
function requireNoPlace(css: string | undefined): void {
  if (css && ONE_OF_MANY.test(css.replace(/:not\([^)]*\)/g, ''))) throw refuseChoice('what to read by', css);
}

function generalizeFirst({ first }: Paging, generalizer: Generalizer): Paging['first'] {
  const template = first && generalizer.generalizeText(String(first));
  return template === String(first) ? first : template;
}

function generalizeElement(
  move: RecordedAction,
  found: Target | undefined,
  generalizer: Generalizer,
  output: Json,
): Target {
  const { action } = move;
  if (!found && findPoint(action)?.x !== undefined)
    throw new Unlearnable(`its ${findVerb(action)} was at a point of a screenshot, and no words tell what is there`);
  if (!found) throw new Unlearnable(`nothing lasting tells the element of a ${findVerb(action)} from others`);
  const target = generalizeTarget(found, move.inRecord, generalizer);
  if (!isRead(move) || (action.readText && move.inRecord)) requireNoChoice(move, target, generalizer, output);
  return target;
}

/** What stands under the action's verb. */
function generalizeArgument(move: RecordedAction, generalizer: Generalizer, output: Json): unknown {
  const { action } = move;
  const { readList, readTable, fill, type, select, download, upload, drag, scroll } = action;
  if (action.goto !== undefined) return generalizeAddress(action.goto, generalizer, output);
  const plain = action.press ?? action.back ?? action.wait;
  if (plain !== undefined) return plain;
  requireNoPlace(readList?.css ?? action.readText?.css);
  if (readList) return { ...readList, first: generalizeFirst(readList, generalizer) };
  const awaited = action.expect ?? action.waitGone;
  if (awaited)
    return {
      ...awaited,
      text: generalizer.requireStable(generalizer.generalizeText(awaited.text ?? ''), 'the expected text'),
    };
  if (drag?.by) throw new Unlearnable('it dragged by a distance, which holds only for where things stood that day');
  const hasElement = findTarget(action) ?? findPoint(action) ?? fill;
  const typed = fill ?? type;
  const isSecret = fill?.value === '{$secret}' && !fill.ref;
  return {
    ...(hasElement && generalizeElement(move, move.target, generalizer, output)),
    ...(typed && { value: isSecret ? typed.value : generalizer.generalizeGivenText(typed.value, 'typed') }),
    ...(select && { value: generalizer.generalizeGivenText(select.value, 'chose the option') }),
    ...(download && { as: generalizer.generalizeText(download.as) }),
    ...(upload && { file: generalizer.generalizeText(upload.file) }),
    ...(readTable && { next: readTable.next, first: generalizeFirst(readTable, generalizer) }),
    ...(drag && { to: generalizeElement(move, move.dropTarget, generalizer, output) }),
    ...(scroll && { direction: scroll.direction }),
  };
}

function generalizeAction(move: RecordedAction, generalizer: Generalizer, output: Json): BrowserAction {
  const { answer, commit } = move.action;
  return {
    [findVerb(move.action)]: generalizeArgument(move, generalizer, output),
    answer: answer && generalizer.generalizeGivenText(answer, 'answered'),
    commit: commit || undefined,
  };
}

/** Detours are cut only from a recipe that will be `rehearsed`, since a page can look the same and yet have changed. */
export function buildBrowserRecipe(
  session: { moves: RecordedAction[]; changedTab: boolean },
  generalizer: Generalizer,
  output: Json,
  rehearsed: boolean,
): BrowserAction[] {
  if (session.changedTab) throw new Unlearnable('it went from one tab to another, which a recipe cannot');
  const lastRead = session.moves.findLast(isRead);
  const needed = session.moves.filter((move) => !isRead(move) || move === lastRead);
  const moves = rehearsed ? withoutDetours(needed) : needed;
  return moves.map((move) => generalizeAction(move, generalizer, output));
}
