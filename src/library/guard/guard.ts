// Gives back a map or a list of tools, each of whose calls goes through its session.
import { BywayError } from '../../base/errors.js';
import { hashOf, isObject, own } from '../../base/json.js';
import { nearest } from '../../load/schema-problems.js';
import type { AdaptedTool } from './adapter.js';
import { defineTool, type GuardedTool } from './options.js';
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

function recognize(tool: unknown, place: string, key?: string): Found {
  const adapted = adaptSdkTool(tool);
  if (!adapted && typeof tool !== 'function')
    throw refusal(`${place} is neither a function nor a tool of an agent SDK`);
  const name = adapted?.name ?? key ?? (typeof tool === 'function' ? tool.name : '');
  if (name === '') throw refusal(`${place} has no name; give the tools as a map`);
  return { label: key ?? name, name, tool, adapted };
}

function wrapFunction(calls: SessionCalls, tool: GuardedTool, original: unknown, owner: unknown): unknown {
  const invoke = (args: unknown[]) => Reflect.apply(original as () => unknown, owner, args);
  const guarded = async (...args: unknown[]) => {
    const outcome = await calls.call({ tool, args, invoke });
    if (outcome.kind === 'report') throw outcome.error;
    return outcome.value;
  };
  return Object.defineProperty(guarded, 'name', { value: tool.definition.name });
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

  const account = `tools ${hashOf(names.toSorted()).slice(0, 12)}`;
  const guarded = found.map(({ label, name, tool: original, adapted }) => {
    if (adapted?.runsElsewhere && own(options, label) !== undefined)
      throw refusal(`there are options for "${label}", which runs elsewhere and cannot be guarded`);
    const tool = defineTool(name, account, own(options, label), adapted !== undefined);
    const wrapped = adapted?.wrap(({ input, invoke, signal }) =>
      calls.call({ tool, args: [input], invoke: ([given], stop) => invoke(given, stop), signal }),
    );
    return [label, wrapped ?? wrapFunction(calls, tool, original, tools)] as const;
  });
  return isMap ? Object.fromEntries(guarded) : guarded.map(([, tool]) => tool);
}
