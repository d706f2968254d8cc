// JSONata works out the right side of `in` anew for each record, and then searches it from the start. Where that side
// does not depend on the record, it is worked out once and indexed, so that two long lists compare in linear time.
import { isObject } from '../../base/json.js';
import { dropTrailingZeros, type NumberWatch } from './numbers.js';
import { analyse, type Node, walk } from './tree.js';

/** No expression can name this function, because it has a space in it. */
export const IS_IN = 'is in';

/** Functions that never fall back on the record for an argument. */
const IGNORE_RECORD: readonly unknown[] = ['distinct', 'append', 'map', 'filter', 'sort'];

const toKey = (value: unknown): string => dropTrailingZeros(String(value).toLowerCase());
const isPlain = (value: unknown): boolean => typeof value !== 'object' || value === null;

/** A variable's map is made anew for each evaluation, from members that stay the same. */
function isSameVariable(one: unknown, other: unknown): boolean {
  if (one === other || !isObject(one) || !isObject(other)) return one === other;
  const [names, otherNames] = [Object.keys(one), Object.keys(other)];
  return (
    names.length === otherNames.length &&
    names.every((name, place) => name === otherNames[place] && one[name] === other[name])
  );
}

/** The right side of one `in`, as it is while the variables that it reads have these values. */
class ListIndex {
  readonly #values: unknown[];
  readonly #byKey = new Map<string, Set<unknown>>();
  readonly #nested: unknown[] = [];

  constructor(
    side: unknown,
    private readonly variables: unknown[],
  ) {
    this.#values = Array.isArray(side) ? side : side === undefined ? [] : [side];
    for (const value of this.#values) {
      if (isPlain(value)) this.#byKey.set(toKey(value), (this.#byKey.get(toKey(value)) ?? new Set()).add(value));
      else this.#nested.push(value);
    }
  }

  holdsFor(variables: unknown[]): boolean {
    return variables.every((value, place) => isSameVariable(value, this.variables[place]));
  }

  /** The values that may equal this one, be it in another form, or hold it. */
  listNear(value: unknown): unknown[] {
    return isPlain(value) ? [...(this.#byKey.get(toKey(value)) ?? []), ...this.#nested] : this.#values;
  }
}

/** By the number of their `in`. The items of a step ask about the same list, so one index serves them all. */
export type EarlierIndexes = WeakRef<ListIndex>[];

/** `IS_IN` for one evaluation. */
export function createMembershipTest(numbers: NumberWatch, earlier: EarlierIndexes) {
  const current: ListIndex[] = [];
  return async (number: number, left: unknown, side: () => unknown, ...variables: unknown[]): Promise<boolean> => {
    let index = current[number] ?? earlier[number]?.deref();
    if (!index?.holdsFor(variables)) {
      index = new ListIndex(await side(), variables);
      // A weak reference holds on until the evaluation ends, so a side that changes with each record gets only one.
      if (!current[number]) earlier[number] = new WeakRef(index);
    }
    current[number] = index;
    const near = left === undefined ? [] : index.listNear(left);
    numbers.compare(left, 'in', near);
    return near.includes(left);
  };
}

/** The variables that the node reads, if nothing else affects its value. */
function listDependencies(side: Node): string[] {
  const { variables, bareNames, volatile } = analyse(side);
  let isFixed = bareNames.length === 0 && !volatile;
  walk(side, undefined, ({ type, procedure, rhs }, { inner }) => {
    const called = type === 'apply' ? (rhs?.procedure ?? rhs) : procedure;
    if (type === 'parent' || type === 'bind' || (called && !inner && !IGNORE_RECORD.includes(called.value)))
      isFixed = false;
  });
  return isFixed ? [...variables.keys()] : [];
}

/**
 * Turns each such `a in b` into a call of `IS_IN` with the test's number, `a`, a function that gives `b`, and the
 * variables that `b` reads. Gives the nodes that it has added.
 */
export function rewriteMembership(root: Node): Node[] {
  const tests: [Node, string[]][] = [];
  walk(root, undefined, (node) => {
    const names = node.type === 'binary' && node.value === 'in' && node.rhs ? listDependencies(node.rhs) : [];
    if (names.length > 0) tests.push([node, names]);
  });
  return tests.flatMap(([test, names], number) => {
    const variables = names.map((value) => ({ type: 'variable', value }));
    const side = { type: 'lambda', arguments: [], body: test.rhs };
    test.type = 'function';
    test.procedure = { type: 'variable', value: IS_IN };
    test.arguments = [{ type: 'number', value: number }, test.lhs as Node, side, ...variables];
    test.lhs = undefined;
    test.rhs = undefined;
    return variables;
  });
}
