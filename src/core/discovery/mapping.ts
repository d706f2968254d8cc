// Writes and reads the expressions that fit a catalog's route to a step.
import { type Json, type JsonObject, mapValues, own } from '../../base/json.js';
import { listInputsRead } from '../../language/expression/evaluate.js';
import type { Route } from '../../language/route.js';
import type { Mapping } from '../ledger/match.js';

const KEYWORDS = ['and', 'or', 'in', 'true', 'false', 'null', 'function'];

/** No expression can name a key that holds a backtick. */
export const canBeNamed = (name: string): boolean => name !== '' && !name.includes('`');

export const quoteName = (name: string): string =>
  /^[A-Za-z_]\w*$/.test(name) && !KEYWORDS.includes(name) ? name : `\`${name}\``;

export const readInput = (name: string): string => `$input.${quoteName(name)}`;

/** The path starts at a record that has the route's own `fields`, while an expression sees the record without them. */
export function readField({ fields }: Route, [first = '', ...rest]: string[]): string {
  const computed = own(fields, first);
  if (computed !== undefined && rest.length === 0) return computed;
  return [computed === undefined ? quoteName(first) : `(${computed})`, ...rest.map(quoteName)].join('.');
}

interface Choices {
  /** The route's input, and the contract's that it takes. */
  inputs: Record<string, string>;
  fixed: JsonObject;
  /** The contract's field, and the dotted path to it in the route's record. */
  fields: Record<string, string>;
}

/** A mapping from the names that a model chose. Nothing that it wrote is evaluated. */
export function writeMapping(route: Route, { inputs, fixed, fields }: Choices): Mapping {
  return {
    map: { ...route.map, ...mapValues(inputs, readInput), ...mapValues(fixed, (value) => JSON.stringify(value)) },
    fields: { ...route.fields, ...mapValues(fields, (path) => readField(route, path.split('.'))) },
    result: route.result,
  };
}

export const readMapping = ({ map, fields, result }: Mapping): Mapping => ({ map, fields, result });

export const applyMapping = (route: Route, mapping: Mapping): Route => ({ ...route, ...readMapping(mapping) });

/** The inputs that the mapping sets to a constant, apart from those that the route itself does. */
export function listFixedInputs(route: Route, { map }: Mapping): [name: string, value: Json][] {
  return Object.entries(map)
    .filter(([name, source]) => own(route.map, name) !== source && listInputsRead(source).length === 0)
    .map(([name, source]) => [name, JSON.parse(source)]);
}

/** The route's inputs that one of the contract's goes into. */
export function listTargets({ map }: Pick<Mapping, 'map'>, input: string): string[] {
  const readers = Object.keys(map).filter((name) => listInputsRead(map[name] ?? '').includes(input));
  return readers.length > 0 ? readers : [input];
}
