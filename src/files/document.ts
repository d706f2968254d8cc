// Builds the `$text` of a word processor's document: a line for each paragraph, and for each row of a table.
import type { Attributes, XmlVisitor } from './archive.js';
import { CONTENT_LIMITS, FileProblem } from './formats.js';
import { checkCharacters } from './grid.js';

/** In the order in which `$text` has them. */
const SECTIONS = ['header', 'body', 'notes', 'footer'] as const;
export type Section = (typeof SECTIONS)[number];

/** What an element is: a block, the start of a section, a character such as a tab, or something that no reader sees. */
export type Role =
  'paragraph' | 'cell' | 'row' | 'unseen' | { section: Section } | { character: string; times?: number };

/** How a format spells these things. */
export interface Dialect {
  findRole(name: string, attribute: Attributes, parent: string): Role | undefined;
  /** What the characters that stand directly in an element add to its paragraph. */
  readCharacters(text: string, element: string): string;
}

interface OpenElement {
  name: string;
  /** The text of the paragraph that it is in. */
  paragraph?: { text: string };
  /** Where a block inside it goes when that ends. */
  blocks: string[];
  role?: Role;
}

const SEPARATORS = { cell: '\n', row: '\t' };

export class DocumentText {
  private readonly sections: Record<Section, string[]> = { header: [], body: [], notes: [], footer: [] };
  private characters = 0;
  private blocks = 0;

  constructor(private readonly dialect: Dialect) {}

  /** Takes one XML part of the document, whose text goes to `section` unless it names another. */
  createVisitor(section: Section): XmlVisitor {
    const outer: OpenElement[] = [];
    let current: OpenElement = { name: '', blocks: this.sections[section] };
    return {
      open: (name, attribute) => {
        outer.push(current);
        const role = current.role === 'unseen' ? 'unseen' : this.dialect.findRole(name, attribute, current.name);
        current = this.enter(current, name, role);
      },
      text: (text) => this.add(current, this.dialect.readCharacters(text, current.name)),
      close: () => {
        const ended = current;
        current = outer.pop() ?? ended;
        this.leave(ended, current);
      },
    };
  }

  finish(): string {
    return SECTIONS.flatMap((section) => this.sections[section]).join('\n');
  }

  private enter(parent: OpenElement, name: string, role: Role | undefined): OpenElement {
    const { paragraph, blocks } = parent;
    if (role === 'unseen') return { name, role, blocks };
    if (role === 'paragraph') return { name, role, blocks, paragraph: { text: '' } };
    if (role === 'cell' || role === 'row') return { name, role, blocks: [] };
    if (role && 'section' in role) return { name, blocks: this.sections[role.section] };
    if (role) this.add(parent, role.character, role.times);
    return { name, blocks, paragraph };
  }

  private leave({ role, paragraph, blocks }: OpenElement, parent: OpenElement): void {
    if (role !== 'paragraph' && role !== 'cell' && role !== 'row') return;
    if (++this.blocks > CONTENT_LIMITS.cells) {
      throw new FileProblem('has more than the limit of 5,000,000 paragraphs and cells');
    }
    parent.blocks.push(role === 'paragraph' ? (paragraph?.text ?? '') : blocks.join(SEPARATORS[role]));
  }

  private add({ paragraph }: OpenElement, text: string, times = 1): void {
    if (!paragraph) return;
    this.characters += text.length * times;
    checkCharacters(this.characters);
    paragraph.text += text.repeat(times);
  }
}
