// Runs inside a page: finds the pager, the "more" control or the row count that belongs to a list.
// biome-ignore-all lint/performance/useDomNodeTextContent: what is read is the text that a person sees.
import { type PageElement, type PageWindow, withHelpers } from './in-page.js';
import type { Found } from './rows.js';

declare const window: PageWindow;

/** What was read, and how. */
export interface Reading {
  count: number;
  /** Pages were turned on the way here. */
  hasTurned: boolean;
}

export interface Signs {
  /** What shows that more follows. */
  more?: string;
  /** The target that would turn the page, as it is written in a recipe. */
  next?: string;
  /** What shows that this is not the first page. */
  earlier?: string;
}

function readWords(element: PageElement): string {
  return (element.innerText || element.value || '').replace(/\s+/g, ' ').trim();
}

function follows(element: PageElement, other: PageElement): boolean {
  return (other.compareDocumentPosition(element) & 4) !== 0;
}

export function isDisabled(element: PageElement): boolean {
  // Further up, a class such as `scroll-disabled` is about something else.
  const classes = [element, element.closest('li')].map((part) => part?.getAttribute('class') ?? '').join(' ');
  return element.closest(':disabled, [aria-disabled=true], .disabled') !== null || /[-_]disabled(\s|$)/.test(classes);
}

function isUsable(element: PageElement): boolean {
  const { cursor, pointerEvents } = window.getComputedStyle(element);
  const isControl = element.matches('a[href], [onclick], button, input, [role=button], [role=link]');
  const startsPointer = cursor === 'pointer' && !element.parentElement?.closest('a, button');
  return (
    !isDisabled(element) &&
    pointerEvents !== 'none' &&
    (isControl || startsPointer || !!window.__byway?.listeners.has(element))
  );
}

function findHeading(element: PageElement, skipped: PageElement[]): PageElement | undefined {
  const headings = [...window.document.querySelectorAll('h1, h2, h3, h4, h5, h6, [role=heading]')];
  return headings.findLast((each) => follows(element, each) && !skipped.some((part) => part.contains(each)));
}

/** A table, or like items under a heading of their own. Without one they may be the pager's own parts. */
function isOtherList(element: PageElement, control: PageElement, list: PageElement[]): boolean {
  const items = [...element.children];
  const isTable = element.matches('table, [role=table], [role=grid]');
  const areAlike =
    items.length > 1 && new Set(items.map((item) => item.localName + item.getAttribute('class'))).size === 1;
  if (!isTable && !(areAlike && items.every((item) => /\p{L}/u.test(item.textContent ?? '')))) return false;
  if (element.contains(control) || list.some((part) => part.contains(element) || element.contains(part))) return false;
  const box = element.closest('aside, nav, header, footer, section, select');
  if (!element.checkVisibility() || (box && (!box.contains(control) || box.localName === 'nav'))) return false;
  return isTable || findHeading(element, list) !== findHeading(list[0] ?? element, list);
}

function belongsTo(list: PageElement[], control: PageElement, areRecords: boolean): boolean {
  const [first] = list;
  if (!first) return true;
  // "Show more" within a record shows more of that record.
  const record = areRecords ? list.find((part) => part.contains(control)) : control.closest('tbody tr, [role=row]');
  const isInRecord = record && list.some((part) => part.contains(record)) && record.querySelector('[colspan]') === null;
  if (isInRecord) return readWords(record) === readWords(control) && record !== control;
  const widget = control.closest(
    'dialog, [role=dialog], [class*=carousel i], [aria-roledescription=carousel], .swiper',
  );
  if (widget && !widget.contains(first)) return false;
  for (let part = control.parentElement; part; part = part.parentElement) {
    const others = [...part.querySelectorAll('*')].filter((each) => isOtherList(each, control, list));
    if (others.length === 0 && !part.contains(first)) continue;
    if (!part.contains(first)) return false;
    // A control goes with the list above it, unless a heading has begun the next one.
    const lists = [first, ...others].sort((one, other) => (follows(other, one) ? -1 : 1));
    const above = lists.findLast((each) => follows(control, each));
    const below = lists.find((each) => follows(each, control));
    const skipped = [...list, ...others];
    const hasOwnHeading = above && findHeading(control, skipped) !== findHeading(above, skipped);
    return (hasOwnHeading ? (below ?? above) : (above ?? below)) === first;
  }
  return true;
}

/** An arrow in a form sends it, and one beside the page's content leads elsewhere. */
function hasNextIcon(control: PageElement): boolean {
  if (control.closest('footer, aside') || (control.type === 'submit' && control.form)) return false;
  const labels = [control, ...control.querySelectorAll('*')].flatMap((part) =>
    ['class', 'data-icon', 'data-testid', 'alt'].map((name) => part.getAttribute(name) ?? ''),
  );
  return labels.some((label) => /(chevron|angle|caret|arrow)[-_]?right|(^|[\s_-])next($|\s)/i.test(label));
}

/** Whether a control says that it leads to more. Vague words count only right below the list. */
function leadsToMore(control: PageElement, list: PageElement[]): boolean {
  const PLAIN =
    /^(next|(go to (the )?)?next page|next \d+|older( \p{L}+)?|(load|show|view|see)( the)?( \d+)? (more|older|remaining)( \d+)?( \p{L}+)?|(load|show) next \d+( \p{L}+)?|more results)$/iu;
  const VAGUE = /^(more|\d+ more( \p{L}+)?|(show|view|see) all( \d+)?( \p{L}+)?|retry|try again)$/iu;
  if (control.matches('[rel~=next i][href]')) return true;
  const names = [control.getAttribute('aria-label'), control.getAttribute('title'), readWords(control)];
  const words = names.map((name) => (name ?? '').replace(/[^\p{L}\p{N}]+/gu, ' ').trim());
  if (words.some((name) => PLAIN.test(name))) return true;
  const last = list.at(-1) ?? control;
  const isVague = words.some((name) => VAGUE.test(name)) && !control.closest('nav, footer, aside');
  const isArrow =
    /^[›»>→❯]$/.test(words.find(Boolean) ?? readWords(control)) || (!names.some(Boolean) && hasNextIcon(control));
  if (!(isVague || isArrow) || control.matches('[aria-haspopup]')) return false;
  return follows(control, last) && findHeading(control, list) === findHeading(last, list);
}

/** A link to nowhere is often left on the first page. */
function leadsBack(control: PageElement): boolean {
  const isNamed =
    control.matches('[rel~=prev i]') || /^\W*(prev(ious)?( page)?|newer( \w+)?)$/i.test(readWords(control));
  return isNamed && control.matches('a[href]:not([href^="#"], [href=""], [href^="javascript:"])');
}

/** For a number in a row of page numbers, the one of them that is shown now; 0 if none stands out. */
function findCurrentPage(control: PageElement): number | undefined {
  for (let bar = control.parentElement, depth = 0; bar && depth < 3; bar = bar.parentElement, depth += 1) {
    const words = readWords(bar);
    if (words.length > 120) return undefined;
    const numbers = words.match(/\d+/g)?.map(Number) ?? [];
    if (numbers.length < 2) continue;
    if (numbers[0] !== 1 || /\p{L}/u.test(words.replace(/pages?|first|last|prev(ious)?|next/gi, ''))) return undefined;
    const marked = bar.querySelector('[aria-current]:not([aria-current=false]), .active, .current, .selected');
    const usable = [...bar.querySelectorAll('*')].filter(isUsable).map((each) => Number(readWords(each)));
    return (
      Number(marked && readWords(marked).match(/\d+/)?.[0]) || (numbers.find((each) => !usable.includes(each)) ?? 0)
    );
  }
  return undefined;
}

/** Whether a text such as "1–20 of 25" or "Page 1 of 3" says that there is more than `count`. */
function countsMore(words: string, count: number, hasTurned: boolean): boolean {
  const text = words.replace(/(?<=\d)[,.\s](?=\d{3}\b)/g, '');
  const [, page, pages] = /\bpage (\d+) (?:of|\/) (\d+)/i.exec(text) ?? [];
  const [, last, total] = /(?:\d ?(?:[-–—]|to)|showing) ?(\d+)(?: \p{L}+)? of (?:about )?(\d+)/iu.exec(text) ?? [];
  const [, found] = /^(\d+) (?:results|records|entries|rows|matches)(?: found)?\.?$/i.exec(text) ?? [];
  return (
    Number(page) < Number(pages) ||
    Number(total) > Math.max(hasTurned ? Number(last) : 0, count) ||
    Number(found) > count
  );
}

function describeNext(control: PageElement): string | undefined {
  if (control.matches('[rel~=next i]')) return '{ css: "a[rel~=next]" }';
  const words = control.getAttribute('aria-label') ?? (readWords(control) || control.getAttribute('title'));
  if (!words) return undefined;
  const name = JSON.stringify(words);
  const implied = control.matches('a[href]') ? 'link' : control.matches('button, input') && 'button';
  const role = control.getAttribute('role') ?? implied;
  return role ? `{ role: ${role}, name: ${name} }` : `{ text: ${name} }`;
}

function listElements(root: PageElement): PageElement[] {
  return [...root.querySelectorAll('*')].flatMap((each) =>
    each.shadowRoot ? [each, ...listElements(each.shadowRoot)] : each,
  );
}

function findSignsInPage(found: Found, { count, hasTurned }: Reading): Signs {
  const list = [found].flat();
  const areRecords = Array.isArray(found);
  const isShort = (element: PageElement) =>
    (element.textContent ?? '').trim().length < 200 && element.checkVisibility();
  const short = listElements(window.document.documentElement).filter(isShort);
  const controls = short.filter(isUsable);
  const isOwn = (element: PageElement) => belongsTo(list, element, areRecords);
  const quote = (element: PageElement) =>
    JSON.stringify(readWords(element) || element.getAttribute('aria-label') || 'Next');
  const numbered = controls.flatMap((control) => {
    const current = /^\d+$/.test(readWords(control)) ? findCurrentPage(control) : undefined;
    return current === undefined || !isOwn(control) ? [] : [{ current, page: Number(readWords(control)) }];
  });
  const current = numbered[0]?.current ?? 0;
  const isLater = current > 1 || (current === 0 && controls.some((control) => leadsBack(control) && isOwn(control)));
  const signs: Signs = isLater ? { earlier: 'the read did not begin on its first page' } : {};

  const next = controls.find((control) => leadsToMore(control, list) && isOwn(control));
  if (next) return { ...signs, more: `its page has ${quote(next)}`, next: describeNext(next) };
  const later = numbered.find(({ page }) => (current > 0 || !hasTurned) && page > Math.max(current, 1));
  if (later) return { ...signs, more: `its page leads to a page ${later.page}` };
  // A selector may take only some of the rows that a count is about.
  const drawn = areRecords ? [...(list[0]?.parentElement?.children ?? [])].length : 0;
  const isCount = (element: PageElement) =>
    /\d/.test(element.textContent ?? '') && countsMore(readWords(element), Math.max(count, drawn), hasTurned);
  const counter = short.findLast(
    (element) => isCount(element) && ![...element.children].some(isCount) && isOwn(element),
  );
  if (counter) return { ...signs, more: `${count} rows were read, and its page says ${quote(counter)}` };
  // The head does not say which list it means, so a control that does is believed instead.
  const isInHead = window.document.querySelector('link[rel~=next i][href]') !== null;
  return isInHead && !controls.some((control) => leadsToMore(control, list))
    ? { ...signs, more: 'its page has rel=next' }
    : signs;
}

/** Of several controls that a `next` matches, the first of the list's own, if those all say the same. Otherwise -1. */
function chooseNextInPage(found: Found, controls: PageElement[]): number {
  const own = controls.filter((control) => belongsTo([found].flat(), control, Array.isArray(found)));
  return own[0] && new Set(own.map(readWords)).size === 1 ? controls.indexOf(own[0]) : -1;
}

const HELPERS = [
  isDisabled,
  readWords,
  follows,
  isUsable,
  findHeading,
  isOtherList,
  belongsTo,
  hasNextIcon,
  leadsToMore,
  leadsBack,
  findCurrentPage,
  countsMore,
  describeNext,
  listElements,
];
export const findSigns = withHelpers(findSignsInPage, HELPERS);
export const chooseNext = withHelpers(chooseNextInPage, HELPERS);
