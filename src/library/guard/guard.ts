// Gives back a map or a list of tools, each of whose calls goes through its session.
import { types } from 'node:util';
import { BywayError } from '../../base/errors.js';
import { isObject, mapOf, own } from '../../base/json.js';
import { nearest } from '../../load/schema-problems.js';
import type { AdaptedTool } from './adapter.js';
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

function wrapFunction(
  calls: SessionCalls,
  guarding: Pick<Invocation, 'tool' | 'origin'>,
  original: unknown,
  owner: unknown,
): unknown {
  const invoke = (args: unknown[]) => Reflect.apply(original as () => unknown, owner, args);
  const guarded = async (...given: unknown[]) => {
    const args = isFromList(given) ? given.slice(0, Math.max(1, (original as () => unknown).length)) : given;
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
    const origin = calls.namesakes.describe(adapted?.code ?? (original as object));
    const wrapped = adapted?.wrap(({ input, invoke, signal, turn }) =>
      calls.call({ tool, origin, args: [input], invoke: ([given], stop) => invoke(given, stop), signal, turn }),
    );
    const given = wrapped ?? wrapFunction(calls, { tool, origin }, original, tools);
    if (given !== original) guardedTools.add(given as object);
    return [label, given] as const;
  });
  return isMap ? Object.fromEntries(guarded) : guarded.map(([, tool]) => tool);
}
