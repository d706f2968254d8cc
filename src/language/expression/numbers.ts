// Keeps an expression from rounding a long integer, such as a 19-digit id, or from missing one in a comparison.
import { inexactDigits, inexactProblem, isPastExact, losesDigits } from '../../base/exact-json.js';
import { Refusal } from './limits.js';
import { listOperands, type Node, walk } from './tree.js';

const ARITHMETIC: readonly unknown[] = ['+', '-', '*', '/', '%'];
const EQUALITY: readonly unknown[] = ['=', '!=', 'in'];

export function refusePastExact(value: unknown): void {
  if (!isPastExact(value)) return;
  const advice = 'keep a long id as text, which an `integer` input takes';
  throw new Refusal(`a number past 9,007,199,254,740,991 would lose digits; ${advice}`);
}

/** The parser has rounded a literal by now, so its digits are read from the source. */
export function refuseRoundedLiterals(root: Node, source: string): void {
  walk(root, undefined, ({ type, value, position }) => {
    if (type !== 'number' || !isPastExact(value)) return;
    let start = position ?? 0;
    while (/[\d.]/.test(source[start - 1] ?? '')) start--;
    const digits = source.slice(start, position);
    if (losesDigits(digits)) throw new Refusal(`${inexactProblem(digits)}; quote it`);
  });
}

interface NumberNodes {
  /** Arithmetic, and its operands. */
  computed: Set<Node>;
  /** Each side of a test for equality, with that test. */
  compared: Map<Node, Node>;
}

export function findNumberNodes(root: Node): NumberNodes {
  const nodes: NumberNodes = { computed: new Set(), compared: new Map() };
  walk(root, undefined, (node) => {
    if (node.type !== 'binary') return;
    if (ARITHMETIC.includes(node.value)) for (const part of [node, ...listOperands(node)]) nodes.computed.add(part);
    if (EQUALITY.includes(node.value)) for (const side of listOperands(node)) nodes.compared.set(side, node);
  });
  return nodes;
}

/** A table writes 12.5 as 12.50. */
export const dropTrailingZeros = (text: string): string =>
  text.replace(/^(-?\d+\.\d*?)0{1,20}$/, '$1').replace(/\.$/, '');

/** Whether `other` is this number or truth value in a form that JSONata takes for another value: as text, or rounded. */
function isOtherForm(number: unknown, other: unknown): boolean {
  if (typeof number === 'boolean') return typeof other === 'string' && other.toLowerCase() === String(number);
  if (typeof number === 'number') return typeof other === 'string' && dropTrailingZeros(other) === String(number);
  const digits = inexactDigits(number);
  return digits !== undefined && (other === digits || (isPastExact(other) && other === Number(digits)));
}

/** Whether `wanted` lies within a map or a list, as the text of an XML element with attributes does. */
function liesWithin(wanted: unknown, holder: unknown): boolean {
  const isTelling = typeof wanted === 'number' || (typeof wanted === 'string' && wanted !== '');
  if (!isTelling || typeof holder !== 'object' || holder === null) return false;
  return Object.values(holder).some(
    (part) => part === wanted || isOtherForm(wanted, part) || isOtherForm(part, wanted) || liesWithin(wanted, part),
  );
}

/** Watches one evaluation for arithmetic and comparisons that a long integer would make wrong. */
export class NumberWatch {
  /** Set once a short number or a truth value was compared with itself as text, or a value with what holds it. */
  mismatch: Refusal | undefined;
  /** By test and by record, because JSONata evaluates some branches side by side. */
  private readonly leftSides = new Map<Node, Map<unknown, unknown>>();

  saw({ computed, compared }: NumberNodes, node: Node, record: unknown, given: unknown): void {
    // A path's one value is still in a list here.
    const value = Array.isArray(given) && given.length === 1 && 'sequence' in given ? given[0] : given;
    if (computed.has(node)) refusePastExact(value);
    const test = compared.get(node);
    if (!test) return;
    const waiting = this.leftSides.get(test) ?? new Map<unknown, unknown>();
    this.leftSides.set(test, waiting);
    if (node === test.lhs) {
      waiting.set(record, value);
      return;
    }
    const left = waiting.get(record);
    waiting.delete(record);
    this.compare(left, test.value, test.value === 'in' && Array.isArray(value) ? value : [value]);
  }

  compare(left: unknown, operator: unknown, rights: unknown[]): void {
    for (const right of rights) {
      if (isOtherForm(left, right)) this.missed(left);
      else if (isOtherForm(right, left)) this.missed(right);
      else if (operator !== '!=' && (liesWithin(left, right) || liesWithin(right, left))) {
        this.mismatch ??= new Refusal(
          'a map or a list does not equal a value that it holds; compare its field, such as `_text` in XML, or use `in`',
        );
      }
    }
  }

  private missed(number: unknown): void {
    if (typeof number === 'boolean') {
      this.mismatch ??= new Refusal(`${number} does not equal the text "${number}"; compare text with text`);
      return;
    }
    const digits = inexactDigits(number) ?? String(number);
    const cause = `the number ${digits} does not equal its own digits as text; compare $string() of it with text`;
    if (typeof number !== 'number' || isPastExact(number)) throw new Refusal(cause);
    this.mismatch ??= new Refusal(cause);
  }
}
