// A page as a model reads it: its text, and each control as `[e7 button Order]`, where e7 is the reference.
import type { Locator, Page } from 'playwright-core';
import { MARKS, withClickablesMarked } from './clickables.js';
import { BrowserError } from './error.js';

interface AriaNode {
  role: string;
  name?: string;
  /** Byway's own words for a control: what its icon is called, or a slider's value. */
  hint?: string;
  text?: string;
  ref?: string;
  url?: string;
  placeholder?: string;
  cursor?: string;
  level?: number;
  children?: (AriaNode | string)[];
  checked?: boolean | 'mixed';
  disabled?: boolean;
  expanded?: boolean;
  invalid?: boolean;
  pressed?: boolean | 'mixed';
  selected?: boolean;
}

interface Referenced {
  page: Page;
  /** Playwright's own reference, which the model never sees. */
  key: string;
  locator: Locator;
  role: string;
  name?: string;
  text?: string;
}

const FIELDS = /^(textbox|searchbox|combobox|spinbutton|slider)$/;
const CONTROLS = /^(link|button|checkbox|radio|switch|tab|menuitem\w*|option|treeitem|listbox|menu)$/;
/** What gives a page its outline, and can be read or outlined by reference. */
const REGIONS = /^(main|table|grid|treegrid|dialog|alertdialog|alert|status|iframe|list|article)$/;
const INLINE =
  /^(text|strong|emphasis|code|time|mark|superscript|subscript|insertion|deletion|img|cell|gridcell|columnheader|rowheader)$/;
const CELLS = /^(cell|gridcell|columnheader|rowheader)$/;
const POPUPS = /^(listbox|option|menuitem\w*|tree|grid|dialog)$/;
const STATES = ['checked', 'disabled', 'expanded', 'invalid', 'pressed', 'selected'] as const;

const listChildren = (node: AriaNode): AriaNode[] =>
  (node.children ?? []).map((child) => (typeof child === 'string' ? { role: 'text', text: child } : child));
const isControl = (node: AriaNode): boolean =>
  node.ref !== undefined && (FIELDS.test(node.role) || CONTROLS.test(node.role) || node.cursor === 'pointer');
const holdsControl = (node: AriaNode): boolean =>
  listChildren(node).some((child) => isControl(child) || holdsControl(child));
const showsPopup = (node: AriaNode): boolean =>
  (node.ref !== undefined && POPUPS.test(node.role)) || listChildren(node).some(showsPopup);

function joinWords(node: AriaNode): string {
  return node.text ?? (listChildren(node).map(joinWords).filter(Boolean).join(' ') || node.name || '');
}

function findFirstWords(node: AriaNode): string | undefined {
  const findWords = (child: AriaNode) => findFirstWords(child) ?? (CELLS.test(child.role) ? child.name : undefined);
  return node.text ?? listChildren(node).map(findWords).find(Boolean);
}

/** Turns the marks of `withClickablesMarked` into what they stand for. */
function readMarks(marked: AriaNode): AriaNode {
  const [name, hint] = marked.name?.split(MARKS.hint) ?? [];
  const children = marked.children && listChildren(marked).map(readMarks);
  const node = { ...marked, name: name?.trim() || undefined, hint, children };
  if (node.role === MARKS.clickable) return { ...node, role: 'generic', cursor: 'pointer' };
  if (node.role !== MARKS.editable) return hint === '' ? { ...node, cursor: 'pointer' } : node;
  const text = joinWords({ ...node, name: '' });
  // An empty editor shows its placeholder.
  return { ...node, role: 'textbox', text: text === hint ? '' : text, children: undefined };
}

class Rendering {
  constructor(
    private readonly refer: (node: AriaNode) => string,
    private readonly passwords: ReadonlySet<string>,
    private readonly hasPopup: boolean,
  ) {}

  /** Line breaks stand where the page has a block; blank lines are removed afterwards. */
  node(node: AriaNode): string {
    const { role, name } = node;
    if (listChildren(node).some((child) => CELLS.test(child.role)) || role === 'row') return this.#row(node);
    if (isControl(node)) return this.#control(node);
    const inner = this.#inner(node);
    // A control with no reference cannot be clicked now: it is disabled or takes no pointer events.
    if (FIELDS.test(role) || CONTROLS.test(role)) {
      const isNested = holdsControl(node);
      const hasValue = FIELDS.test(role) && node.text;
      const words = name ?? (hasValue || isNested ? '' : inner);
      return `[${role} ${words}${this.#value(node)} (disabled)]${isNested ? inner : ''}`;
    }
    if (role === 'heading')
      return `\n${'#'.repeat(node.level ?? 2)} ${this.#tag(node, '')}${holdsControl(node) ? inner : (name ?? inner)}\n`;
    if (role === 'img') return `${name ? `(image ${name})` : ''} ${holdsControl(node) ? inner : ''}`;
    if (role === 'toolbar' && inner.trim()) return `\nToolbar: ${inner.replace(/\s+/g, ' ')}\n`;
    if (INLINE.test(role)) return inner || name || '';
    if (REGIONS.test(role) && inner.trim())
      return `\n${this.#tag(node, name ? ` ${role} ${name}` : ` ${role}`)}\n${inner}\n`;
    if (role === 'generic' && !listChildren(node).some((child) => child.children)) return inner || name || '';
    return `\n${inner || name || ''}\n`;
  }

  #row(node: AriaNode): string {
    const cells = listChildren(node).map((cell) => this.node(cell).replace(/\s+/g, ' ').trim());
    if (!isControl(node)) return `\n${cells.join(' | ')}\n`;
    return `\n[${this.refer(node)} row${node.selected ? ' (selected)' : ''}] ${cells.join(' | ')}\n`;
  }

  #tag(node: AriaNode, what: string): string {
    return node.ref && what ? `[${this.refer(node)}${what}]` : '';
  }

  #inner(node: AriaNode): string {
    const children = listChildren(node);
    // A field's label is also its name.
    const labels = new Set(children.filter(isControl).map((child) => child.name));
    const shown = children.filter(
      (child) => isControl(child) || child.children || !child.text || !labels.has(child.text),
    );
    return node.text ?? shown.map((child) => this.node(child)).join(' ');
  }

  #value({ role, text }: AriaNode): string {
    if (!text || !FIELDS.test(role)) return '';
    return ` = ${this.passwords.has(text) ? '[password]' : JSON.stringify(text)}`;
  }

  #control(node: AriaNode): string {
    const { role, name, hint, url, placeholder } = node;
    const children = listChildren(node);
    const isField = FIELDS.test(role);
    const nests = holdsControl(node);
    const options = children.filter((child) => child.role === 'option' && !child.ref);
    // A dropdown that the page built itself shows its choice in elements of its own.
    const hasWords = !nests && (!isField || (children.length > 0 && options.length === 0));
    const words = hasWords ? joinWords(node) : '';
    const label = [name || words || placeholder || url, hint && `(${hint})`].filter(Boolean).join(' ');
    const more = name && words && !name.includes(words) ? `: ${words}` : '';
    // Some dropdowns still call themselves expanded after they have closed.
    const actual = role === 'combobox' && !this.hasPopup ? { ...node, expanded: false } : node;
    const states = STATES.filter((state) => actual[state]).map((state) => (node[state] === 'mixed' ? 'mixed' : state));
    const choices = options.map((option) => `${option.selected ? '*' : ''}${option.name ?? option.text ?? ''}`);
    const value = choices.length > 0 ? ` {${choices.join('|')}}` : this.#value(node);
    // Links are the commonest control, so their role is left out.
    const kind = role === 'link' ? '' : ` ${role === 'generic' ? 'clickable' : role}`;
    const head = `[${this.refer(node)}${kind} ${label}${more}${value}${states.length > 0 ? ` (${states})` : ''}]`;
    return head.replace(/ \]$/, ']') + (nests ? ` ${this.#inner(node)}` : '');
  }
}

export class Snapshots {
  #count = 0;
  /** A reference is never given to another element, so that a stale one fails. */
  #known = new Map<string, Referenced>();
  readonly #watched = new WeakSet<Page>();

  async take(page: Page, passwords: () => Promise<ReadonlySet<string>>): Promise<string> {
    if (!this.#watched.has(page)) {
      this.#watched.add(page);
      page.on('domcontentloaded', () => {
        for (const [ref, each] of this.#known) if (each.page === page) this.#known.delete(ref);
      });
    }
    const marked = await withClickablesMarked(page, () => page.ariaSnapshotJSON({ mode: 'ai', timeout: 30_000 }));
    const tree = (marked as AriaNode[]).map(readMarks);
    const earlier = new Map([...this.#known].flatMap(([ref, each]) => (each.page === page ? [[each.key, ref]] : [])));
    const known: [string, Referenced][] = [];
    const refer = (node: AriaNode): string => {
      const { ref: key = '', role, name } = node;
      const text = isControl(node) ? findFirstWords(node) : node.text;
      const ref = earlier.get(key) ?? `e${++this.#count}`;
      known.push([ref, { page, key, role, name, text, locator: page.locator(`aria-ref=${key}`) }]);
      return ref;
    };
    const text = new Rendering(refer, await passwords(), tree.some(showsPopup)).node({
      role: 'document',
      children: tree,
    });
    this.#known = new Map(known);
    return text
      .replace(/[\p{Co}\u200b\u2063]/gu, '')
      .replace(/[^\S\n]+/g, ' ')
      .replace(/\s*\n\s*/g, '\n')
      .trim();
  }

  async resolve(ref: string): Promise<Referenced> {
    const found = this.#known.get(ref);
    if (found && (await found.locator.count().catch(() => 0)) === 1) return found;
    throw new BrowserError(`${ref} is not on the page now; use a reference of the latest snapshot`, { missed: true });
  }
}
