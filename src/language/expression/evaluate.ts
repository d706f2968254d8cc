// Evaluates JSONata over data, within limits, to plain JSON.
import jsonata from 'jsonata';
import { formatStandIn } from '../../base/callbacks.js';
import { messageOf } from '../../base/errors.js';
import { inexactProblem, rounded } from '../../base/exact-json.js';
import { clip, isObject, type Json, own } from '../../base/json.js';
import { boundedFunction } from './functions.js';
import {
  BoundedRegExp,
  CALL_DEPTH,
  type EvaluationBudget,
  isFunction,
  LIST_ITEMS,
  pastLimit,
  Refusal,
  runExclusively,
  tooLarge,
} from './limits.js';
import { createMembershipTest, type EarlierIndexes, IS_IN, rewriteMembership } from './membership.js';
import { findRecordTests, refuseListAsRecord } from './nested-lists.js';
import { findNumberNodes, NumberWatch, refuseRoundedLiterals } from './numbers.js';
import { analysePaths, findBrokenPath, isEmpty, outputMembersIn, type Paths, PathWatch } from './paths.js';
import { analyse, listOperands, type Node, plainPath, type Reads, walk } from './tree.js';
import { admit, admitVariable, refuseInexact, toJson } from './values.js';

export type { Reads };
/** By name, without the `$`. The values within a variable must not be changed once an expression has read them. */
export type Vars = Record<string, Json | undefined>;

interface EvaluateOptions {
  /** What bare names are the fields of. */
  record?: Json;
  /** A path or filter through a list gives a list, also of one or none. */
  list?: boolean;
  /** A path that breaks off, or names a field that no record of a non-empty list has, throws. */
  strict?: boolean;
  /** Finding nothing throws if a value was compared with itself as text, or with what holds it. `strict` includes this. */
  sameTypes?: boolean;
  /** Joining a part that is missing, null or empty into a text throws. */
  whole?: boolean;
  /** Is called with each intermediate value. `isCompared` means that the whole value affects the result. */
  observe?: (value: unknown, isCompared: boolean) => void;
}

export class ExpressionError extends Error {
  override readonly name = 'ExpressionError';
}

const MARKED = /^\s*\{%([\s\S]*)%\}\s*$/;

function parses(source: string) {
  try {
    jsonata(source);
    return true;
  } catch {
    return false;
  }
}

/** Whether a string is wholly one `{% … %}`. `{% if a %}b{% endif %}` is not, though it starts and ends like one. */
export function isExpression(text: string): boolean {
  const source = MARKED.exec(text)?.[1];
  return source !== undefined && (!source.includes('%}') || parses(source));
}

export const unmarked = (source: string): string => (MARKED.exec(source)?.[1] ?? source).trim();

export function expressionError(source: string, cause: string): ExpressionError {
  return new ExpressionError(`\`${clip(unmarked(source).replace(/\s+/g, ' '), 120)}\`: ${cause}`);
}

function explainError(error: unknown): string {
  const { code } = error as { code?: string };
  if (code === 'D1011') return pastLimit('it recurses too deeply').message;
  if (code === 'D2014' || code === 'D2015' || code === 'D2016') return tooLarge().message;
  if (error instanceof RangeError) return pastLimit('a value is too large or nested too deeply').message;
  // JSONata quotes the offending value whole. Cutting it could leave half a secret, so a long one is left out.
  const message = messageOf(error);
  return message.length <= 1000 ? message : `${/^[^"[{]{0,200}/.exec(message)?.[0]}(a long value)`;
}

interface Compiled {
  expression: jsonata.Expression;
  root: Node;
  reads: ReturnType<typeof analyse>;
  plain: ReturnType<typeof plainPath>;
  outputMembers: ReturnType<typeof outputMembersIn>;
  indexes: EarlierIndexes;
  prepared?: Promise<void>;
  paths?: Paths;
}

const CACHE_ENTRIES = 10_000;
const cache = new Map<string, Compiled>();
const OPTIONS = { stack: CALL_DEPTH, sequence: LIST_ITEMS, RegexEngine: BoundedRegExp as unknown as RegExpConstructor };

function compile(source: string): Compiled {
  let compiled = cache.get(source);
  if (compiled) return compiled;
  try {
    if (unmarked(source) === '') throw new Refusal('the expression is empty');
    const expression = jsonata(unmarked(source), OPTIONS);
    const root = expression.ast() as Node;
    refuseRoundedLiterals(root, unmarked(source));
    compiled = {
      expression,
      root,
      reads: analyse(root),
      plain: plainPath(root),
      outputMembers: outputMembersIn(source),
      indexes: [],
    };
  } catch (error) {
    throw expressionError(source, explainError(error));
  }
  if (cache.size >= CACHE_ENTRIES) cache.clear();
  cache.set(source, compiled);
  return compiled;
}

/** Throws `ExpressionError` if the source does not parse. */
export function readsOf(source: string): Reads {
  const { variables, bareNames, volatile, statuses } = compile(source).reads;
  return { variables, bareNames, volatile, statuses };
}

/** No expression can name this variable, because it has a space in it. */
const RUN = 'this run';
interface Run {
  budget: EvaluationBudget;
  watch: PathWatch | undefined;
  numbers: NumberWatch;
  whole: boolean | undefined;
  observe: EvaluateOptions['observe'];
}

/** Only what is read counts: an empty text that the expression itself gives, as in `a ? 'x' : ''`, is meant. */
function refuseMissingPart(node: Node, value: unknown, isPart: boolean): void {
  // A path's value is still a list here, also when it has found one value or none.
  const isMissing = [value].flat().every((one) => one == null || (typeof one === 'string' && one.trim() === ''));
  const isRead = ['path', 'variable', 'function'].includes(node.type);
  if (isPart && isRead && isMissing) throw new Refusal('a part of it is missing or empty');
}

async function prepare(compiled: Compiled): Promise<void> {
  const { expression, root, reads } = compiled;
  const called = new Set<Node | undefined>();
  const joined = new Set<Node>();
  const parts = new Set<Node>();
  const lookups = new Set<Node>();
  const compared = new Set<Node>();
  walk(root, undefined, (node) => {
    called.add(node.procedure);
    if (node.type === 'binary' && ['=', '!='].includes(String(node.value))) {
      for (const operand of listOperands(node)) compared.add(operand);
    }
    if (node.procedure?.value === 'distinct') compared.add(node.arguments?.[0] ?? node);
    if (node.type === 'apply' && (node.rhs?.procedure ?? node.rhs)?.value === 'distinct') compared.add(node);
    if (node.type === 'template' || (node.type === 'binary' && node.value === '&')) {
      for (const operand of listOperands(node)) joined.add(operand);
    }
    if (node.type === 'unary' && node.value === '[') for (const item of listOperands(node)) parts.add(item);
    if (node.procedure?.value === 'string' && node.arguments?.[0]) parts.add(node.arguments[0]);
    if (node.type === 'name' || node.type === 'variable' || plainPath(node)) lookups.add(node);
  });
  compiled.paths = analysePaths(root);
  const recordTests = findRecordTests(root);
  // From here on the tree is no longer as it was written.
  for (const variable of rewriteMembership(root)) lookups.add(variable);
  const numberNodes = findNumberNodes(root);
  const onEntry = (node: Node, input: unknown, environment: jsonata.Environment): void => {
    const record = recordTests.get(node);
    if (record !== undefined) refuseListAsRecord(record === '' ? input : environment.lookup(record));
  };
  const onExit = (node: Node, input: unknown, environment: jsonata.Environment, value: unknown): void => {
    const { budget, watch, numbers, whole, observe }: Run = environment.lookup(RUN);
    budget.check(lookups.has(node) ? undefined : value);
    watch?.saw(node, input, environment, value);
    observe?.(value, compared.has(node));
    numbers.saw(numberNodes, node, input, value);
    if (whole) refuseMissingPart(node, value, joined.has(node) || parts.has(node));
    if (typeof value !== 'object' || value === null) return;
    if (joined.has(node)) refuseInexact(value);
    // JSONata writes on whatever is called, and on a list that `[]` keeps; either may be the caller's data.
    if (called.has(node) && !isFunction(value) && !(Array.isArray(value) && isFunction(value[0]))) {
      throw new Refusal('it calls something that is not a function');
    }
    if (node.keepSingletonArray && Array.isArray(value) && !('sequence' in value)) {
      Reflect.deleteProperty(value, 'keepSingleton');
    }
  };
  expression.assign(Symbol.for('jsonata.__evaluate_exit') as unknown as string, onExit);
  if (recordTests.size > 0) expression.assign(Symbol.for('jsonata.__evaluate_entry') as unknown as string, onEntry);
  expression.assign('eval', undefined);
  for (const name of reads.functions) expression.assign(name, await boundedFunction(name));
}

async function interpret(compiled: Compiled, vars: Vars, options: EvaluateOptions): Promise<Json | undefined> {
  const { expression, reads } = compiled;
  const { record, list, strict } = options;
  compiled.prepared ??= prepare(compiled);
  await compiled.prepared;
  const isWatched = list || strict || compiled.outputMembers.length > 0;
  const watch = compiled.paths && isWatched ? new PathWatch(compiled.paths) : undefined;
  const bindings: Record<string, unknown> = Object.create(null);
  for (const [name, { members, whole }] of reads.variables) {
    bindings[name] = admitVariable(own(vars, name), whole ? undefined : members);
  }
  // The variable of this name, if there is one, is the host of the stand-ins.
  const host = typeof vars.callback === 'string' ? vars.callback : undefined;
  if (reads.variables.has('callback')) bindings.callback = (name: unknown) => formatStandIn(String(name), host);
  const input = admit(record);
  const numbers = new NumberWatch();
  // Whoever watches an evaluation must see the right side of an `in` being worked out.
  bindings[IS_IN] = createMembershipTest(numbers, watch || options.observe ? [] : compiled.indexes);
  const result: unknown = await runExclusively((budget) => {
    bindings[RUN] = { budget, watch, numbers, whole: options.whole, observe: options.observe } satisfies Run;
    return expression.evaluate(input, bindings);
  });
  if (strict) watch?.refuseBrokenPaths(result);
  // This mistake would look like an empty list or a count of 0, and let a step succeed with nothing.
  const absent = compiled.outputMembers.find(({ id, member }) => watch?.lacks(id, member));
  if (absent)
    throw new Refusal(`$steps.${absent.id} is that step's output itself, and has no field "${absent.member}"`);
  if ((strict || options.sameTypes) && numbers.mismatch && isEmpty(result)) throw numbers.mismatch;
  if (strict && watch?.inexact && isEmpty(result)) {
    const asRounded = await interpret(compiled, rounded(vars), { record: rounded(record) });
    if (!isEmpty(asRounded)) throw new Refusal(`${inexactProblem(watch.inexact)}, so a match may have been missed`);
  }
  const value = watch && (list || (strict && result === undefined && !watch.picksOne)) ? watch.asList(result) : result;
  return value === undefined ? undefined : toJson(value);
}

const THROUGH_LIST = Symbol('through a list');

/** Most expressions only name a value, and need no interpreter until they meet a list. */
function follow({ variable, names }: NonNullable<Compiled['plain']>, vars: Vars, { record, strict }: EvaluateOptions) {
  let value = variable === undefined ? record : own(vars, variable);
  if (strict && value === undefined && variable !== undefined) throw findBrokenPath(`$${variable}`);
  for (const name of names) {
    if (Array.isArray(value)) return THROUGH_LIST;
    value = isObject(value) ? own(value, name) : undefined;
    if (strict && value === undefined) throw findBrokenPath(name);
  }
  return value;
}

/** Takes the source with or without its marks. The result may share parts with `vars`. Throws `ExpressionError`. */
export async function evaluate(source: string, vars: Vars, options: EvaluateOptions = {}): Promise<Json | undefined> {
  const compiled = compile(source);
  try {
    const value = compiled.plain ? follow(compiled.plain, vars, options) : THROUGH_LIST;
    return value === THROUGH_LIST ? await interpret(compiled, vars, options) : value;
  } catch (error) {
    throw expressionError(source, explainError(error));
  }
}

/** Whether the expression takes a text that holds `part` out of its record. One that only stays in it is not read. */
export async function readsText(source: string, vars: Vars, part: string): Promise<boolean> {
  const looked = new WeakSet<object>();
  const shows = (value: unknown): boolean => {
    if (typeof value === 'string') return value.includes(part);
    if (typeof value !== 'object' || value === null || looked.has(value)) return false;
    looked.add(value);
    return (Array.isArray(value) ? value : Object.keys(value)).some(shows);
  };
  let isRead = false;
  const observe = (value: unknown, isCompared: boolean): void => {
    isRead ||= shows(value) || (isCompared && !isFunction(value) && (JSON.stringify(value) ?? '').includes(part));
  };
  // This is only a trial. The real evaluation reports the error.
  await interpret(compile(source), vars, { observe }).catch(() => undefined);
  return isRead;
}

/** The members of `$input` that an expression names. */
export const listInputsRead = (source: string): string[] => [
  ...(readsOf(source).variables.get('input')?.members ?? []),
];
