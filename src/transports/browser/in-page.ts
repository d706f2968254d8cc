// Functions that run inside a page. Each is sent there as text, so it may use only what `withHelpers` sends with it.
// biome-ignore-all lint/performance/useDomNodeTextContent: what is read is the text that a person sees.
import type { Meaning } from './schema.js';

/** The part of the DOM that is used here. TypeScript's own DOM types would replace Node's globals everywhere. */
export interface PageElement {
  localName: string;
  innerText?: string;
  textContent: string | null;
  value?: string;
  type?: string;
  form?: PageElement | null;
  colSpan?: number;
  rowSpan?: number;
  baseURI: string;
  ownerDocument: { elementFromPoint(x: number, y: number): PageElement | null };
  parentElement: PageElement | null;
  shadowRoot: PageElement | null;
  host?: PageElement;
  children: Iterable<PageElement>;
  childNodes: Iterable<{ nodeName: string; nodeValue: string | null }>;
  getRootNode(): PageElement;
  getAttribute(name: string): string | null;
  getAttributeNames(): string[];
  matches(css: string): boolean;
  closest(css: string): PageElement | null;
  querySelector(css: string): PageElement | null;
  querySelectorAll(css: string): Iterable<PageElement>;
  compareDocumentPosition(other: PageElement): number;
  checkVisibility(options?: object): boolean;
  contains(other: PageElement | null): boolean;
  setAttribute(name: string, value: string): void;
  removeAttribute(name: string): void;
  getBoundingClientRect(): { top: number; bottom: number; left: number; width: number; height: number };
  firstChild: { nodeValue: string | null } | null;
  scrollTop: number;
  scrollLeft: number;
  scrollHeight: number;
  scrollWidth: number;
  clientHeight: number;
  clientWidth: number;
  scrollTo(options: object): void;
  scrollIntoView(options: object): void;
  isContentEditable?: boolean;
  /** The field of a label. */
  control?: PageElement | null;
}

/** What `PREPARE_PAGE` has seen the page's scripts do. */
interface Watched {
  /** The elements that listen to the mouse. */
  listeners: WeakSet<PageElement>;
  mayNoticeScrolling: boolean;
  /** The timers that were set just after a scroll, and have yet to fire. */
  timers: Set<number>;
  /** Those that were set just after a click, a key or a drop. */
  inputTimers: Set<number>;
  /** A number for an element, the same each time. */
  identify(element: PageElement): number;
}

export interface PageWindow {
  document: PageElement & { body: PageElement | null; documentElement: PageElement; scrollingElement: PageElement };
  getComputedStyle(
    element: PageElement,
  ): Record<'cursor' | 'display' | 'position' | 'overflowX' | 'overflowY' | 'pointerEvents', string>;
  requestAnimationFrame(callback: (time: number) => void): void;
  __byway?: Watched;
}

declare const window: PageWindow;

/** A function for a page, together with the functions that it calls. They must be declared in the same file as it. */
export function withHelpers<Main extends (...args: never[]) => unknown>(main: Main, helpers: object[]): Main {
  return new Function('...args', `${helpers.join('\n')}\nreturn (${main})(...args);`) as Main;
}

/** Opens closed shadow roots to targets, takes away the ways out that are not requests, and keeps `Watched`. */
export const PREPARE_PAGE = `{
  const attachShadow = Element.prototype.attachShadow;
  Element.prototype.attachShadow = function (options) { return attachShadow.call(this, { ...options, mode: 'open' }); };
  for (const name of ['RTCPeerConnection', 'webkitRTCPeerConnection', 'WebTransport', 'WebSocketStream']) delete window[name];
  // tsx, and a bundler that keeps names, put calls of this helper into the functions that are sent to a page.
  window.__name ??= (named) => named;

  const ids = new WeakMap();
  let lastId = 0;
  const identify = (element) => ids.get(element) ?? ids.set(element, ++lastId).get(element);
  const watched = { listeners: new WeakSet(), mayNoticeScrolling: false, timers: new Set(), inputTimers: new Set(), identify };
  Object.defineProperty(window, '__byway', { value: watched });
  const addEventListener = EventTarget.prototype.addEventListener;
  EventTarget.prototype.addEventListener = function (type, ...rest) {
    const isMouse = /^(click|dblclick|contextmenu|dragstart|drop|(mouse|pointer)(down|up|enter|over))$/.test(type);
    if (isMouse && this instanceof Element) watched.listeners.add(this);
    if (/^(scroll|scrollend|wheel)$/.test(type)) watched.mayNoticeScrolling = true;
    return addEventListener.call(this, type, ...rest);
  };

  let scrolledAt = -Infinity;
  const noteScroll = () => { scrolledAt = performance.now(); };
  addEventListener.call(window, 'scroll', noteScroll, true);
  window.IntersectionObserver = class IntersectionObserver extends window.IntersectionObserver {
    constructor(callback, options) {
      super(function (entries, observer) {
        if (entries.some((entry) => entry.isIntersecting)) noteScroll();
        return callback.call(this, entries, observer);
      }, options);
      watched.mayNoticeScrolling = true;
    }
  };
  let touchedAt = -Infinity;
  for (const type of ['click', 'dblclick', 'pointerup', 'drop', 'keydown', 'change'])
    addEventListener.call(window, type, () => { touchedAt = performance.now(); }, true);
  const { setTimeout, clearTimeout, setInterval } = window;
  const keepUntilFired = (timers, id, ms) => {
    if (!(ms > 0 && ms <= 10000)) return;
    timers.add(id);
    setTimeout(() => timers.delete(id), ms);
  };
  window.setTimeout = (callback, ms, ...rest) => {
    const id = setTimeout(callback, ms, ...rest);
    if (performance.now() - scrolledAt < 400) keepUntilFired(watched.timers, id, ms);
    if (performance.now() - touchedAt < 100) keepUntilFired(watched.inputTimers, id, ms);
    return id;
  };
  window.clearTimeout = (id) => { watched.timers.delete(id); watched.inputTimers.delete(id); clearTimeout(id); };
  // Some pages look at the scroll position at intervals.
  window.setInterval = (...given) => { watched.mayNoticeScrolling = true; return setInterval(...given); };
}`;

/** A link means its destination, a form's control its form, and anything else the heading above it. */
export function readMeaning(element: PageElement): Meaning {
  const link = element.closest('a[href]')?.getAttribute('href');
  const leads = link != null && !/^\s*(#?$|javascript:)/i.test(link);
  const form = element.form ?? element.closest('form');
  const action = element.getAttribute('formaction') ?? form?.getAttribute('action') ?? '';
  const url = new URL(leads ? link : action, element.baseURI);
  const origin = url.origin === new URL(element.baseURI).origin ? '' : `${url.protocol}//${url.host}`;
  const place = origin + url.pathname + (leads || action ? url.search : '');
  if (leads) return { link: link.startsWith('#') ? link : place };
  const meaning: Meaning = {};
  if (form) {
    const method = element.getAttribute('formmethod') ?? form.getAttribute('method') ?? 'get';
    const name = element.matches('button, [type=submit]') ? element.getAttribute('name') : null;
    meaning.form = `${method.toUpperCase()} ${place}${name ? ` ${name}=${element.value}` : ''}`;
    if (action) return meaning;
  }
  for (let part: PageElement | undefined = element; part; part = part.parentElement ?? part.getRootNode().host) {
    const headings = [...part.querySelectorAll('h1, h2, h3, h4, h5, h6, legend, [role=heading]')].filter((each) =>
      each.checkVisibility(),
    );
    // 4: the element follows the heading.
    const heading = headings.findLast((each) => each.compareDocumentPosition(element) & 4);
    if (heading) return { ...meaning, heading: (heading.innerText ?? '').replace(/\s+/g, ' ').trim().slice(0, 120) };
  }
  return { ...meaning, heading: '' };
}

export function readElementText(element: PageElement): string {
  if (element.type === 'password') return '[password]';
  const isField = element.matches('input, textarea, select');
  return ((isField ? element.value : (element.innerText ?? element.textContent)) ?? '').trim();
}

/** An element's tags, attributes and short texts, from which to write CSS. Of like siblings it shows two. */
export function readOutline(root: PageElement): string[] {
  const lines: string[] = [];
  const stack = [{ element: root, depth: 0 }];
  for (let next = stack.pop(); next && lines.length < 150; next = stack.pop()) {
    const { element, depth } = next;
    const names = element.getAttributeNames().filter((name) => !/^(style|value|on.*)$/.test(name));
    const attributes = names.map((name) => ` ${name}=${JSON.stringify(element.getAttribute(name))}`).join('');
    const counts = new Map<string, number>();
    const children = [...(element.shadowRoot?.children ?? []), ...element.children].filter((child) => {
      const kind = `${child.localName} ${child.getAttribute('class')}`;
      counts.set(kind, (counts.get(kind) ?? 0) + 1);
      const isRepeat = (counts.get(kind) ?? 0) > 2 && child.querySelector('* > *') !== null && child.localName !== 'td';
      const isShown = child.checkVisibility() || window.getComputedStyle(child).display === 'contents';
      return !isRepeat && child.localName !== 'svg' && isShown;
    });
    const ownTexts = [...element.childNodes].map((node) => (node.nodeName === '#text' ? node.nodeValue : ''));
    const words = children.length === 0 ? (element.innerText ?? '') : ownTexts.join(' ');
    const text = words.replace(/\s+/g, ' ').trim();
    lines.push(`${' '.repeat(depth)}<${element.localName}${attributes}>${text}`);
    stack.push(...children.reverse().map((child) => ({ element: child, depth: depth + 1 })));
  }
  return lines;
}
