// Runs inside a page: gives the rows of a table or a list that are drawn now, and scrolls so that others are.
// biome-ignore-all lint/performance/useDomNodeTextContent: what is read is the text that a person sees.
import { type PageElement, type PageWindow, withHelpers } from './in-page.js';
import type { ListReading } from './schema.js';

declare const window: PageWindow;

/** A list's elements, or one that is a table or holds one. */
export type Found = PageElement | PageElement[];
/** What to read in each of a list's elements. A table has none. */
export type Fields = ListReading['fields'][string][] | undefined;
/** Null stands for a cell that is not drawn, or a field that is not there. */
export type Cells = (string | null)[];

export interface Row {
  cells: Cells;
  /** The same for as long as its element is. */
  id: number;
  /** Its place in the whole list, if the page states that. */
  index: number | undefined;
  /** Where it lies in all that can be scrolled through. */
  top: number;
  bottom: number;
}

export interface RowView {
  headings: Cells[];
  rows: Row[];
  scrollHeight: number;
  /** How many rows the whole list has, by its ARIA attributes. */
  total: number | undefined;
  lacksColumns: boolean;
  /** A script would notice scrolling, and so may draw other rows. */
  isScripted: boolean;
  /** A timer that scrolling started has yet to fire. */
  hasTimer: boolean;
  /** The page shows that more is on its way. */
  isLoading: boolean;
}

function tidy(text: string | null | undefined): string {
  return (text ?? '').replace(/\s+/g, ' ').trim();
}

function isDrawn(element: PageElement): boolean {
  const hasNoBox = window.getComputedStyle(element).display === 'contents';
  return hasNoBox ? [...element.children].some(isDrawn) : element.checkVisibility();
}

function findTable(element: PageElement): PageElement | undefined {
  const TABLE = 'table, [role=table], [role=grid], [role=treegrid]';
  return (element.matches(TABLE) ? element : element.querySelector(TABLE)) ?? undefined;
}

function listLines(table: PageElement): PageElement[] {
  const isOwn = (line: PageElement) => line.closest('table, [role=table], [role=grid], [role=treegrid]') === table;
  return [...table.querySelectorAll('tr, [role=row]')].filter((line) => isOwn(line) && isDrawn(line));
}

/** Each row's texts, with a cell that spans repeated. */
function readLines(table: PageElement) {
  const CELL = 'td, th, [role=cell], [role=gridcell], [role=columnheader], [role=rowheader]';
  const elements = listLines(table).filter((line) => !line.closest('tfoot'));
  const rows: string[][] = elements.map(() => []);
  return elements.flatMap((element, y) => {
    const cells = [...element.querySelectorAll(CELL)].filter(
      (cell) => cell.closest('tr, [role=row]') === element && cell.checkVisibility(),
    );
    let x = 0;
    for (const cell of cells) {
      while (rows[y]?.[x] !== undefined) x += 1;
      x = (Number(cell.getAttribute('aria-colindex')) || x + 1) - 1;
      for (const row of rows.slice(y, y + (cell.rowSpan || 1))) {
        for (let more = 0; more < (cell.colSpan ?? 1); more += 1) row[x + more] = tidy(cell.innerText);
      }
    }
    // One cell across the table, such as "No orders yet", is no record.
    if (cells.length === 0 || (cells.length === 1 && (cells[0]?.colSpan ?? 1) > 1)) return [];
    const namesColumns = cells.some((cell) => cell.matches('[role=columnheader]'));
    const isFirstOfNames = y === 0 && cells.every((cell) => cell.localName === 'th');
    const isHeading = element.closest('thead') !== null || namesColumns || isFirstOfNames;
    return [{ element, isHeading, cells: Array.from(rows[y] ?? [], (text): string | null => text ?? null) }];
  });
}

function readField(element: PageElement, { css, attribute }: NonNullable<Fields>[number]): string | null {
  let found = css && css !== ':scope' ? element.querySelector(css) : element;
  for (const part of found ? [] : [element, ...element.querySelectorAll('*')]) {
    found ??= part.shadowRoot?.querySelector(css ?? '') ?? null;
  }
  if (!found) return null;
  if (found.type === 'password') return '[password]';
  if (attribute) return found.getAttribute(attribute);
  return tidy(found.matches('input, textarea, select') ? found.value : (found.innerText ?? found.textContent));
}

/** The nearest element that scrolls this one, or else the page's own. */
function findScroller(element: PageElement, isSideways: boolean): PageElement {
  const page = window.document.scrollingElement;
  const goUp = (part: PageElement) => part.parentElement ?? part.getRootNode().host;
  for (let part = goUp(element); part; part = goUp(part)) {
    const { overflowX, overflowY } = window.getComputedStyle(part);
    const unseen = isSideways ? part.scrollWidth - part.clientWidth : part.scrollHeight - part.clientHeight;
    const isClipped = /auto|scroll|hidden/.test(isSideways ? overflowX : overflowY);
    // A body's `overflow` passes to the page, unless the root has its own.
    const isPage =
      part.localName === 'body' && window.getComputedStyle(window.document.documentElement).overflowY === 'visible';
    if (isClipped && unseen > 8 && !isPage) return part;
  }
  return page;
}

function measure(element: PageElement, scroller: PageElement): { top: number; bottom: number } {
  const [child] = element.children;
  if (child && window.getComputedStyle(element).display === 'contents') return measure(child, scroller);
  const edge = scroller === window.document.scrollingElement ? 0 : scroller.getBoundingClientRect().top;
  const { top, bottom } = element.getBoundingClientRect();
  return { top: top - edge + scroller.scrollTop, bottom: bottom - edge + scroller.scrollTop };
}

function findLowest(elements: PageElement[], scroller: PageElement): PageElement {
  const tops = elements.map((element) => measure(element, scroller).top);
  return elements[tops.indexOf(Math.max(...tops))] ?? scroller;
}

function showsLoading(last: PageElement): boolean {
  if (last.closest('[aria-busy=true]')) return true;
  const SIGN =
    '[aria-busy=true], [role=progressbar]:not([aria-valuenow]), [class*=spinner i], [class*=skeleton i], .loader';
  const { bottom } = last.getBoundingClientRect();
  return [...window.document.querySelectorAll('body *')].some((element) => {
    if (
      !element.matches(SIGN) &&
      !/^\s*(loading|fetching)( more)?( \w+)?[\s.…]*$/i.test(element.firstChild?.nodeValue ?? '')
    )
      return false;
    const { top, height } = element.getBoundingClientRect();
    const isJustBelow = height > 0 && top >= bottom - 2 && top < bottom + 200;
    return isJustBelow && element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
  });
}

/** `aria-rowcount` counts headings and footers too. */
function readTotal(elements: PageElement[]): number | undefined {
  const grid = elements[0]?.closest('[aria-rowcount]');
  if (!grid) return Number(elements[0]?.closest('[aria-setsize]')?.getAttribute('aria-setsize')) || undefined;
  const name = (line: PageElement | null) => line?.getAttribute('aria-rowindex') ?? line;
  const others = new Set(listLines(grid).map(name));
  for (const element of elements) others.delete(name(element.closest('tr, [role=row]')));
  return Number(grid.getAttribute('aria-rowcount')) - others.size;
}

/** Undefined if a table is asked for, and there is none. */
function viewRowsInPage(found: Found, fields: Fields): RowView | undefined {
  const table = Array.isArray(found) ? undefined : findTable(found);
  if (!fields && !table) return undefined;
  const readRecord = (element: PageElement) => ({
    element,
    isHeading: false,
    cells: (fields ?? []).map((field) => readField(element, field)),
  });
  const lines = table ? readLines(table) : [found].flat().map(readRecord);
  const records = lines.filter(({ isHeading }) => !isHeading);
  const elements = records.map(({ element }) => element);
  const scroller = findScroller(elements[0] ?? window.document.documentElement, false);
  const watched = window.__byway;
  const rows = records.map(({ element, cells }) => {
    const id = watched?.identify(element) ?? 0;
    const index = Number(element.getAttribute('aria-rowindex') ?? element.getAttribute('aria-posinset')) || undefined;
    return { cells, id, index, ...measure(element, scroller) };
  });
  const columns = Number(elements[0]?.closest('[aria-colcount]')?.getAttribute('aria-colcount'));
  const isHandled = Boolean(
    Reflect.get(window, 'onscroll') ?? Reflect.get(window.document, 'onscroll') ?? Reflect.get(scroller, 'onscroll'),
  );
  return {
    headings: lines.filter(({ isHeading }) => isHeading).map(({ cells }) => cells),
    rows,
    scrollHeight: scroller.scrollHeight,
    total: readTotal(elements),
    lacksColumns: columns > [...(elements[0]?.querySelectorAll('[aria-colindex]') ?? [])].length,
    isScripted: isHandled || (watched?.mayNoticeScrolling ?? true),
    hasTimer: (watched?.timers.size ?? 0) > 0,
    isLoading: elements.length > 0 && showsLoading(findLowest(elements, scroller)),
  };
}

export type Move = 'start' | 'lastRow' | 'end' | 'leftEdge' | 'right';

/** Gives whether anything moved, once the page has been drawn anew. */
async function scrollRowsInPage(found: Found, move: Move): Promise<boolean> {
  const table = Array.isArray(found) ? undefined : findTable(found);
  const elements = table
    ? readLines(table).flatMap(({ element, isHeading }) => (isHeading ? [] : element))
    : [found].flat();
  if (!elements[0]) return false;
  const scroller = findScroller(elements[0], move === 'leftEdge' || move === 'right');
  const { scrollTop, scrollLeft } = scroller;
  // A list inside a box notices nothing while that box is out of sight.
  if (scroller !== window.document.scrollingElement) scroller.scrollIntoView({ block: 'nearest', behavior: 'instant' });
  const places = {
    start: { top: 0 },
    lastRow: { top: measure(findLowest(elements, scroller), scroller).top },
    end: { top: scroller.scrollHeight },
    leftEdge: { left: 0 },
    // Pinned columns cover a part of the width.
    right: { left: scrollLeft + scroller.clientWidth / 2 },
  };
  scroller.scrollTo({ ...places[move], behavior: 'instant' });
  const hasMoved = scroller.scrollTop !== scrollTop || scroller.scrollLeft !== scrollLeft;
  await new Promise((drawn) => window.requestAnimationFrame(() => window.requestAnimationFrame(drawn)));
  return hasMoved;
}

const HELPERS = [
  tidy,
  isDrawn,
  findTable,
  listLines,
  readLines,
  readField,
  findScroller,
  measure,
  findLowest,
  showsLoading,
  readTotal,
];
export const viewRows = withHelpers(viewRowsInPage, HELPERS);
export const scrollRows = withHelpers(scrollRowsInPage, HELPERS);
