// Gives back a map or a list of tools, each of whose calls goes through its session.
import { types } from 'node:util';
import { BywayError } from '../../base/errors.js';
import { isObject, mapOf, own } from '../../base/json.js';
import { nearest } from '../../load/schema-problems.js';
import type { AdaptedTool } from './adapter.js';
import { hashSource } from './namesakes.js';
import { defineTool } from './options.js';
import type { Invocation } from './run-function.js';
import { adaptSdkTool } from './sdks/index.js';
import type { SessionCalls } from './session-calls.js';

interface Found {
  /** Its key in a map of tools, or else its name. Its options go by this. */
  label: string;
  name: string;
  tool: unknown;
  adapted: AdaptedTool | undefined;
}

const refusal = (cause: string) => new BywayError('bad_input', `guard: ${cause}`);

/** What `guard` has given out. Guarded again, such a tool would wait for itself. */
const guardedTools = new WeakSet<object>();

function recognize(tool: unknown, place: string, key?: string): Found {
  const adapted = adaptSdkTool(tool);
  if (!adapted && typeof tool !== 'function')
    throw refusal(`${place} is neither a function nor a tool of an agent SDK`);
  if (guardedTools.has(tool as object)) throw refusal(`${place} is guarded already`);
  if (types.isGeneratorFunction(tool)) throw refusal(`${place} is a generator, whose code runs only as it is read`);
  const name = adapted?.name ?? key ?? (typeof tool === 'function' ? tool.name : '');
  if (name === '') throw refusal(`${place} has no name; give the tools as a map`);
  return { label: key ?? name, name, tool, adapted };
}

/** `orders.map(refund)` also passes an index and the list, by which an equal write would look like another. */
const isFromList = ([item, index, list, ...more]: unknown[]): boolean =>
  more.length === 0 && typeof index === 'number' && Array.isArray(list) && index in list && list[index] === item;

/** The start of a function that has one parameter: a name, or a pattern with nothing nested in it. */
const ONE_PARAMETER = /^[\w$\s]*(\(\s*([\w$]+|\{[^{}()'"`/]*\})[\s,]*\)|[\w$]\s*=>)/;

/** `length` cannot tell, since it leaves out a parameter that has a default. */
const readsOneArgument = (source: string): boolean => ONE_PARAMETER.test(source) && !/\barguments\b/.test(source);

/** `Array.from(orders, refund)` passes only an index, which looks like an amount unless the function cannot read it. */
function dropPosition(given: unknown[], original: () => unknown): unknown[] {
  if (isFromList(given)) return given.slice(0, Math.max(1, original.length));
  const mayBeIndex = given.length === 2 && typeof given[1] === 'number';
  return mayBeIndex && readsOneArgument(String(original)) ? given.slice(0, 1) : given;
}

function wrapFunction(
  calls: SessionCalls,
  guarding: Pick<Invocation, 'tool' | 'source'>,
  original: unknown,
  owner: unknown,
): unknown {
  const invoke = (args: unknown[]) => Reflect.apply(original as () => unknown, owner, args);
  const guarded = async (...given: unknown[]) => {
    const args = dropPosition(given, original as () => unknown);
    const outcome = await calls.call({ ...guarding, args, invoke });
    if (outcome.kind === 'report') throw outcome.error;
    return outcome.value;
  };
  return Object.defineProperty(guarded, 'name', { value: guarding.tool.definition.name });
}

export function guardTools(calls: SessionCalls, tools: unknown, options: unknown = {}): unknown {
  const isMap = isObject(tools) && [null, Object.prototype].includes(Object.getPrototypeOf(tools));
  if (!isMap && !Array.isArray(tools)) throw refusal('expected a map or a list of tools, as in guard({ refund })');
  if (!isObject(options)) throw refusal("expected a map of options, by each tool's name");
  const found = Array.isArray(tools)
    ? tools.map((tool, index) => recognize(tool, `tool ${index}`))
    : Object.entries(tools as object).map(([key, tool]) => recognize(tool, `"${key}"`, key));
  const names = found.map(({ name }) => name);
  const twice = names.find((name, index) => names.indexOf(name) < index);
  if (twice !== undefined) throw refusal(`two tools have the name "${twice}"`);
  const labels = found.map(({ label }) => label);
  const stray = Object.keys(options).find((label) => !labels.includes(label));
  if (stray !== undefined) throw refusal(`there are options for "${stray}", which is no tool${nearest(stray, labels)}`);

  const isRead = (label: string) => mapOf(own(options, label)).effect === 'read';
  const writers = found.filter(({ label }) => !isRead(label)).map(({ name }) => name);
  const guarded = found.map(({ label, name, tool: original, adapted }) => {
    if (adapted?.runsElsewhere && own(options, label) !== undefined)
      throw refusal(`there are options for "${label}", which runs elsewhere and cannot be guarded`);
    const tool = defineTool(name, isRead(label) ? [] : writers, own(options, label), adapted !== undefined);
    const source = hashSource(adapted?.code ?? (original as object));
    const wrapped = adapted?.wrap(({ input, invoke, signal, turn }) =>
      calls.call({ tool, source, args: [input], invoke: ([given], stop) => invoke(given, stop), signal, turn }),
    );
    const given = wrapped ?? wrapFunction(calls, { tool, source }, original, tools);
    if (given !== original) guardedTools.add(given as object);
    return [label, given] as const;
  });
  return isMap ? Object.fromEntries(guarded) : guarded.map(([, tool]) => tool);
}
