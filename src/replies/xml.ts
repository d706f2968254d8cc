// XML as data. An element is its text, or a map of its attributes and children, and a name that comes twice is a list.
import { SaxesParser, type SaxesTagPlain } from 'saxes';
import type { Json, JsonObject } from '../base/json.js';
import { LIMITS } from '../base/limits.js';
import { ELEMENT_TEXT } from '../language/shape/from-text.js';

interface Element {
  text: string;
  /** With the text of its children, in order. */
  wholeText: string;
  /** By the name as it is written, with `@` before an attribute's. */
  children: Map<string, Json[]>;
}

/** Attributes that are about the document's form. */
const DECLARATION = /^(xmlns(:|$)|xsi:)/;

const toPlainName = (name: string): string => name.replace(/^@?([^:]*:)?/, '');

function addChild({ children }: Element, name: string, value: Json): void {
  const values = children.get(name) ?? [];
  values.push(value);
  children.set(name, values);
}

/** A name keeps its prefix or its `@` only where it would otherwise be that of another child. */
function toMap({ children }: Element): JsonObject {
  const uses = new Map<string, number>();
  for (const name of [...children.keys()].map(toPlainName)) uses.set(name, (uses.get(name) ?? 0) + 1);
  const entries = [...children].map(([name, values]) => {
    const plain = toPlainName(name);
    return [uses.get(plain) === 1 ? plain : name, values.length === 1 ? values[0] : values];
  });
  return Object.fromEntries(entries);
}

function toValue(element: Element, { attributes }: SaxesTagPlain): Json {
  if (attributes['xsi:nil'] === 'true') return null;
  // Text that begins on a line of its own is indented for the eye.
  const text = /^[ \t]*\n/.test(element.text) ? element.wholeText.trim() : element.wholeText;
  if (element.children.size === 0) return text;
  return element.text.trim() === '' ? toMap(element) : { ...toMap(element), [ELEMENT_TEXT]: text };
}

/** `data` has one key, the root's name. If there is a `problem`, it holds what could still be read. */
export function parseXml(text: string): { data: JsonObject; problem?: string } {
  const top: Element = { text: '', wholeText: '', children: new Map() };
  const open: (Element & { tag: SaxesTagPlain })[] = [];
  let problem: string | undefined;
  const close = () => {
    const element = open.pop();
    const parent = open.at(-1) ?? top;
    parent.wholeText += element?.wholeText ?? '';
    if (open.length >= LIMITS.depth) problem ??= `it is nested more than ${LIMITS.depth} levels deep`;
    else if (element) addChild(parent, element.tag.name, toValue(element, element.tag));
  };
  const addText = (words: string) => {
    const element = open.at(-1) ?? top;
    element.text += words;
    element.wholeText += words;
  };
  const parser = new SaxesParser();
  // The parser's own message quotes the document, which could hold a secret.
  parser.on('error', () => {
    problem ??= `it is not the whole XML document that it claims to be (see line ${parser.line})`;
  });
  parser.on('opentag', (tag) => {
    const element = { tag, text: '', wholeText: '', children: new Map() };
    for (const [name, value] of Object.entries(tag.attributes)) {
      if (!DECLARATION.test(name)) addChild(element, `@${name}`, value);
    }
    open.push(element);
  });
  parser.on('text', addText);
  parser.on('cdata', addText);
  parser.on('closetag', close);
  parser.write(text.trimStart()).close();
  while (open.length > 0) close();
  return { data: toMap(top), problem };
}
