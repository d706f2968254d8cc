// What a route does with a contract's input: the `input` gate.
import { messageOf } from '../../base/errors.js';
import { canonical, hashOf, type Json, type JsonObject } from '../../base/json.js';
import { evaluate, readsOf } from '../../language/expression/evaluate.js';
import { findFixedInputs } from '../../language/fixed-inputs.js';
import { fitInput, parseShortNumbers } from '../../language/integer-text.js';
import { isComplete, placeholdersIn, splitUrl } from '../../language/placeholders.js';
import { findTemplates, inputNames, perRoute, type Route, traitsOf, valuesFor } from '../../language/route.js';
import { fieldNames, fieldShape, isList } from '../../language/shape/shape.js';

const listMapEntries = perRoute((route) =>
  Object.entries(route.map).map(([name, source]) => ({
    name,
    source,
    reads: readsOf(source).variables.get('input')?.members ?? new Set<string>(),
    list: isList(fieldShape(route.input, name)),
  })),
);

const listInputFields = perRoute((route) => fieldNames(route.input) ?? null);

/** A provider ignores what it does not know, so a route with no `input` takes only what its `map` names. */
function takesInput(route: Route, name: string): boolean {
  if (route.input === undefined) return traitsOf(route).passesWholeInput || inputNames(route).has(name);
  return listInputFields(route)?.includes(name) ?? true;
}

/** The first of the inputs that the route would drop, whatever its value. */
export function findUntakenInput(route: Route, names: string[]): string | undefined {
  return names.find((name) => !takesInput(route, name) && !listMapEntries(route).some(({ reads }) => reads.has(name)));
}

interface Mapping {
  /** The route's own input. */
  mapped: JsonObject;
  /** The entries of `map` that gave a value. */
  produced: Set<string>;
  /** The route's inputs that reach the provider. */
  carried: string[];
}

/** Why the contract's input `name` would not reach the provider, if it would not. */
function whyDropped(route: Route, name: string, value: Json, { mapped, produced, carried }: Mapping) {
  const readers = listMapEntries(route)
    .filter(({ reads }) => reads.has(name))
    .map((entry) => entry.name);
  if (readers.length === 0 && produced.has(name) && canonical(mapped[name]) !== canonical(value)) {
    return `its map sets "${name}" to something else`;
  }
  const targets = readers.length > 0 ? readers.filter((reader) => produced.has(reader)) : [name];
  if (targets.length === 0) return `its map gives nothing for ${readers.join(', ')}`;
  const taken = targets.filter((target) => takesInput(route, target));
  if (taken.length === 0) return `its \`input\` does not name ${targets.join(', ')}`;
  // A null input leaves out the argument or the header that names it, and that is how it is sent.
  const isSent = (target: string) =>
    carried.includes(target) || (mapped[target] === null && placeholdersIn(findTemplates(route)).includes(target));
  return taken.some(isSent) ? undefined : `nothing in the route sends ${taken.join(', ')}`;
}

/** The route's own input, made from the contract's, or why the `input` gate rejects the route. */
export async function mapInput(route: Route, input: JsonObject): Promise<{ input: JsonObject } | { problem: string }> {
  const entries = listMapEntries(route);
  const pairs = Object.entries(input).filter(([name]) => !entries.some(({ reads }) => reads.has(name)));
  const produced = new Set<string>();
  for (const { name, source, list } of entries) {
    try {
      const value = await evaluate(source, { input }, { list });
      if (value === undefined) continue;
      pairs.push([name, value]);
      produced.add(name);
    } catch (error) {
      return { problem: `map.${name}: ${messageOf(error)}` };
    }
  }
  const mapped: JsonObject = { ...findFixedInputs(route), ...Object.fromEntries(pairs) };
  const values = valuesFor(route, mapped);
  const carried = traitsOf(route).listCarriedInputs(values);
  for (const [name, value] of Object.entries(input)) {
    const why = whyDropped(route, name, value, { mapped, produced, carried });
    if (why) return { problem: `it would drop the input "${name}": ${why}` };
  }
  const fitted = await fitInput(route, mapped);
  if ('problem' in fitted) return { problem: `its \`input\` refuses the mapped input: ${fitted.problem}` };
  const { path } = splitUrl(traitsOf(route).url ?? '', values);
  const missing = placeholdersIn(path, values).find((name) => !isComplete(`{${name}}`, values));
  return missing ? { problem: `its URL needs the input "${missing}"` } : fitted;
}

/** Equal for inputs that these routes send alike: an `integer` input sends the text "41" as the number 41. */
export function hashAsSent(routes: Route[], input: JsonObject): string {
  const fields = Object.entries(input).map(([name, given]) => {
    let value = given;
    for (const route of routes) {
      const target = listMapEntries(route).find(({ reads }) => reads.has(name))?.name ?? name;
      value = parseShortNumbers(route, { [target]: value })[target] ?? null;
    }
    return [name, value];
  });
  return hashOf(Object.fromEntries(fields));
}
