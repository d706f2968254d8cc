// JSONata's syntax tree, and what can be told from it without running it.

/** The parts of a node that are used here. JSONata's own typings leave most of them out. */
export interface Node {
  type: string;
  value?: unknown;
  /** Where its token ends in the source. */
  position?: number;
  steps?: Node[];
  stages?: { expr?: Node; type: string; value?: string }[];
  predicate?: { expr?: Node; type: string; value?: string }[];
  group?: { lhs: [Node, Node][] };
  terms?: { expression: Node }[];
  parts?: (string | { expression: Node })[];
  lhs?: Node | [Node, Node][];
  rhs?: Node;
  expression?: Node;
  expressions?: Node[];
  procedure?: Node;
  arguments?: Node[];
  body?: Node;
  condition?: Node;
  then?: Node;
  else?: Node;
  pattern?: Node;
  update?: Node;
  delete?: Node;
  focus?: string;
  index?: string;
  keepSingletonArray?: boolean;
}

/** JSONata's functions, less `$eval`, since data is never evaluated, and Byway's own `$parseJson`. */
const FUNCTIONS: ReadonlySet<string> = new Set(
  `sum count max min average string substring substringBefore substringAfter lowercase uppercase length trim pad match
  contains replace split join formatNumber formatBase formatInteger parseInteger number floor ceil round abs sqrt power
  random boolean not map zip filter single reduce sift keys lookup append exists spread merge reverse each error assert
  type sort shuffle distinct base64encode base64decode encodeUrlComponent encodeUrl decodeUrlComponent decodeUrl
  toMillis fromMillis clone now millis parseJson`.split(/\s+/),
);
const VOLATILE = ['now', 'millis', 'random', 'shuffle'];

export interface Reads {
  /** By name, without the `$`. `$input.a` is the member `a`; `whole` is any other use. */
  variables: Map<string, { members: Set<string>; whole: boolean }>;
  /** What it reads from the record: its fields, or `$`, `*` and the like for all of it. */
  bareNames: string[];
  /** It may give another value each time. */
  volatile: boolean;
  /** The literals that it compares a `$status.ID` with. */
  statuses: unknown[];
}

/** Where in an expression a node stands. */
export interface Scope {
  /** The variables that the expression itself has bound. */
  bound: Set<string>;
  /** A bare name here is a field of something that the expression reached, not of the record it was given. */
  inner: boolean;
}

export const listFilters = (node: Node): Node[] =>
  [...(node.predicate ?? []), ...(node.stages ?? [])].flatMap((stage) => stage.expr ?? []);

/** A node's operands, which are evaluated on the same record as the node itself. */
export function listOperands(node: Node): Node[] {
  const lhs = node.type === 'bind' ? [] : [node.lhs ?? []].flat(2);
  const parts = (node.parts ?? []).flatMap((part) => (typeof part === 'string' ? [] : part.expression));
  const called = node.type === 'lambda' ? [node.body] : [node.procedure, ...(node.arguments ?? [])];
  const others = [node.rhs, node.expression, node.condition, node.then, node.else];
  return [...lhs, ...parts, ...called, ...others, ...(node.expressions ?? [])].filter((child) => child !== undefined);
}

/** The children that are evaluated once for each record that the node reaches. */
function listPerRecordChildren(node: Node): Node[] {
  const terms = (node.terms ?? []).map((term) => term.expression);
  return [
    ...listFilters(node),
    ...(node.group?.lhs.flat() ?? []),
    ...terms,
    node.pattern,
    node.update,
    node.delete,
  ].filter((child) => child !== undefined);
}

export const boundName = (bind: Node): string => String((bind.lhs as Node).value);

function scopeWithin(node: Node, scope: Scope): Scope {
  const names: (string | undefined)[] = [];
  if (node.type === 'lambda') names.push(...(node.arguments ?? []).map((argument) => String(argument.value)));
  for (const step of node.steps ?? []) {
    names.push(step.focus, step.index, ...(step.stages ?? []).map((stage) => stage.value));
  }
  // A function may call itself, or one that is defined after it.
  for (const child of node.type === 'block' ? (node.expressions ?? []) : [node]) {
    if (child.type === 'bind' && child.rhs?.type === 'lambda') names.push(boundName(child));
  }
  const added = names.filter((name) => name !== undefined);
  if (added.length === 0 && node.type !== 'block') return scope;
  return { ...scope, bound: new Set([...scope.bound, ...added]) };
}

/** Visits every node in the order of evaluation. What `visit` returns is handed down to that node's children. */
export function walk<T>(root: Node, start: T, visit: (node: Node, scope: Scope, above: T) => T): void {
  const enter = (node: Node, outer: Scope, above: T): void => {
    const passed = visit(node, outer, above);
    const scope = scopeWithin(node, outer);
    const inner = { ...scope, inner: true };
    for (const [index, step] of (node.steps ?? []).entries()) enter(step, index === 0 ? scope : inner, passed);
    for (const child of listOperands(node)) enter(child, scope, passed);
    for (const child of listPerRecordChildren(node)) enter(child, inner, passed);
    if (node.type === 'bind') outer.bound.add(boundName(node));
  };
  enter(root, { bound: new Set(), inner: false }, start);
}

/** The name of a variable that the caller has to supply. */
export function suppliedName(node: Node, scope: Scope): string | undefined {
  if (node.type !== 'variable') return undefined;
  const name = String(node.value);
  return name === '' || name === '$' || scope.bound.has(name) || FUNCTIONS.has(name) ? undefined : name;
}

/** `a` in `$lookup($x, 'a')`. */
export function lookedUp(node: Node | undefined): string | undefined {
  if (node?.type !== 'function' || node.procedure?.value !== 'lookup') return undefined;
  const [map, name] = node.arguments ?? [];
  return map?.type === 'variable' && name?.type === 'string' ? String(name.value) : undefined;
}

/** `a` in `$callback('a')`. */
function findCallbackName(variable: Node, parent: Node | undefined): string | undefined {
  const [name, ...others] =
    parent?.type === 'function' && parent.procedure === variable ? (parent.arguments ?? []) : [];
  return name?.type === 'string' && others.length === 0 ? String(name.value) : undefined;
}

/** `a` in `$input.a`, and in `$lookup($input, 'a')`. */
function memberRead(variable: Node, parent: Node | undefined): string | undefined {
  if (variable.predicate || variable.stages || variable.group || variable.focus) return undefined;
  const [first, second] = parent?.steps ?? [];
  return first === variable && second?.type === 'name' ? String(second.value) : lookedUp(parent);
}

/** `a` in `$status.ID = a`, `!= a` and `in [a]`, if `a` is a literal. */
function listComparedStatuses({ type, value, lhs, rhs }: Node, scope: Scope): unknown[] {
  if (type !== 'binary' || !['=', '!=', 'in'].includes(String(value))) return [];
  const sides = [lhs, rhs] as Node[];
  const isStatus = (side: Node): boolean => {
    const variable = side.steps?.length === 2 ? side.steps[0] : lookedUp(side) && side.arguments?.[0];
    return Boolean(variable) && suppliedName(variable as Node, scope) === 'status';
  };
  return (sides.some(isStatus) ? sides : [])
    .flatMap((side) => (side.value === '[' ? (side.expressions ?? []) : side))
    .filter((side) => ['string', 'number', 'value'].includes(side.type))
    .map((literal) => literal.value);
}

export function analyse(root: Node): Reads & { functions: Set<string> } {
  const variables: Reads['variables'] = new Map();
  const bare = new Set<string>();
  const functions = new Set<string>();
  const statuses: unknown[] = [];
  walk<Node | undefined>(root, undefined, (node, scope, parent) => {
    statuses.push(...listComparedStatuses(node, scope));
    const supplied = suppliedName(node, scope);
    const value = String(node.value);
    if (supplied !== undefined) {
      const read = variables.get(supplied) ?? { members: new Set<string>(), whole: false };
      const member = supplied === 'callback' ? findCallbackName(node, parent) : memberRead(node, parent);
      if (member === undefined) read.whole = true;
      else read.members.add(member);
      variables.set(supplied, read);
    } else if (node.type === 'variable') {
      if (FUNCTIONS.has(value)) functions.add(value);
      else if (value === '$' || (value === '' && !scope.inner)) bare.add(`$${value}`);
    } else if (node.type === 'transform') functions.add('clone');
    else if (!scope.inner && ['name', 'wildcard', 'descendant'].includes(node.type)) bare.add(value);
    return node;
  });
  return {
    variables,
    bareNames: [...bare],
    volatile: VOLATILE.some((name) => functions.has(name)),
    statuses,
    functions,
  };
}

/** `$a.b.c` or `b.c`, with nothing else to it. */
export function plainPath(root: Node): { variable: string | undefined; names: string[] } | undefined {
  const steps = root.type === 'path' ? (root.steps ?? []) : [root];
  const isBare = (node: Node) => Object.keys(node).every((key) => ['type', 'value', 'position', 'steps'].includes(key));
  const [first] = steps;
  if (!first || !isBare(root) || !steps.every(isBare)) return undefined;
  const variable = suppliedName(first, { bound: new Set(), inner: false });
  const names = steps.slice(variable === undefined ? 0 : 1);
  if (!names.every((step) => step.type === 'name')) return undefined;
  return { variable, names: names.map((step) => String(step.value)) };
}
