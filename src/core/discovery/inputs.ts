// Which of a route's inputs takes which of a step's: by name, and else by what the route's schema leaves.
import { type Json, type JsonObject, listOf, mapOf, own } from '../../base/json.js';
import { listInputsRead } from '../../language/expression/evaluate.js';
import { inputNames, type Route, traitsOf } from '../../language/route.js';
import { fieldShape, isList, toJsonSchema } from '../../language/shape/shape.js';
import type { Mapping } from '../ledger/match.js';
import type { Filter } from './filters.js';
import { canBeNamed, readInput, readMapping } from './mapping.js';
import { areRivals, isLimit, isSameInput } from './names.js';
import { listObjectTerms, type Wanted } from './words.js';

/** The first part of a name such as `acme/site`. */
const OWNERS = /^(owner|org|organization|namespace|workspace)$/i;

export function requiredInputs(route: Route): string[] {
  return route.input === undefined ? [] : listOf(mapOf(toJsonSchema(route.input)).required).map(String);
}

function listChoices(route: Route, name: string): Json[] {
  const schema = mapOf(own(mapOf(toJsonSchema(route.input).properties), name));
  return listOf(schema.enum ?? mapOf(schema.items).enum);
}

function findChoice(route: Route, name: string, value: Json): Json | undefined {
  return listChoices(route, name).find((choice) => String(choice).toLowerCase() === String(value).toLowerCase());
}

/** Gives the contract's input the type and the letter case that the route's wants. */
function convert(route: Route, target: string, name: string, value: Json): string {
  const source = readInput(name);
  const choice = findChoice(route, target, value);
  if (typeof value === 'number' && fieldShape(route.input, target) === 'string') return `$string(${source})`;
  if (typeof value !== 'string' || choice === undefined || choice === value) return source;
  return `${choice === value.toUpperCase() ? '$uppercase' : '$lowercase'}(${source})`;
}

/** Whether the step's `do` says this value, as "list open issues" says `state: open`, or "list draft …" `draft: true`. */
export function isImplied(phrase: string, name: string, value: Json): boolean {
  const terms = listObjectTerms(value === true ? name : String(value));
  return terms.length > 0 && terms.every((term) => listObjectTerms(phrase).includes(term));
}

/** A filter's value is taken over only if it is one that the schema lists, so that no token is ever copied. */
function findFixedValue(route: Route, name: string, wanted: Wanted, filters: Filter[]): Json | undefined {
  const choices = fieldShape(route.input, name) === 'boolean' ? [true, false] : listChoices(route, name);
  const [, filtered] = filters.find(([filter]) => isSameInput(filter, name, wanted.do)) ?? [];
  const taken = choices.find((choice) => String(choice).toLowerCase() === filtered?.toLowerCase());
  const implied = choices.filter((choice) => isImplied(wanted.do, name, choice));
  return taken ?? (implied.length === 1 ? implied[0] : undefined);
}

class Placement {
  readonly map: Record<string, string>;
  /** The route's inputs that have no value yet. */
  readonly open: Set<string>;
  /** The contract's inputs that go nowhere yet. */
  readonly unplaced: Map<string, Json>;

  constructor(
    private readonly route: Route,
    input: JsonObject,
  ) {
    const read = Object.values(route.map).flatMap(listInputsRead);
    this.map = { ...route.map };
    this.open = new Set([...inputNames(route)].filter((name) => own(route.map, name) === undefined));
    this.unplaced = new Map(Object.entries(input).filter(([name]) => !read.includes(name)));
  }

  /** Places each input that exactly one of the open ones fits. */
  placeWhere(fits: (name: string, target: string, value: Json) => boolean): void {
    for (const [name, value] of this.unplaced) {
      const [target, ...others] = [...this.open].filter((one) => canBeNamed(name) && fits(name, one, value));
      if (target === undefined || others.length > 0) continue;
      const source = convert(this.route, target, name, value);
      const needsList = isList(fieldShape(this.route.input, target)) && !Array.isArray(value);
      if (source !== readInput(target) || needsList) this.map[target] = source;
      this.open.delete(target);
      this.unplaced.delete(name);
    }
  }

  /** Splits `repo: acme/site` for a route that wants an `owner` too. */
  splitOwner(phrase: string): void {
    const owner = this.missing.find((name) => OWNERS.test(name));
    if (owner === undefined || [...this.unplaced.keys()].some((name) => isSameInput(name, owner, phrase))) return;
    for (const [name, value] of this.unplaced) {
      const target = this.missing.find((one) => isSameInput(name, one, phrase));
      if (target === undefined || !canBeNamed(name) || !/^[^/]+\/[^/]+$/.test(String(value))) continue;
      this.map[owner] = `$substringBefore(${readInput(name)}, '/')`;
      this.map[target] = `$substringAfter(${readInput(name)}, '/')`;
      for (const taken of [owner, target]) this.open.delete(taken);
      this.unplaced.delete(name);
      return;
    }
  }

  get missing(): string[] {
    return requiredInputs(this.route).filter((name) => this.open.has(name));
  }
}

/**
 * `filters` are those of the step's own routes, and `pairs` says where such a route puts each input in the same address.
 * The `input` gate still has to pass what this gives.
 */
export function matchInputs(
  route: Route,
  wanted: Wanted,
  filters: Filter[],
  pairs?: Map<string, string>,
): Mapping | { problem: string } {
  if (route.input === undefined && traitsOf(route).passesWholeInput) return readMapping(route);
  const placement = new Placement(route, wanted.input);
  const { map, open, unplaced } = placement;
  placement.placeWhere((name, target) => pairs?.get(name) === target);
  placement.splitOwner(wanted.do);
  placement.placeWhere((name, target) => name === target);
  placement.placeWhere((name, target) => isSameInput(name, target, wanted.do));
  placement.placeWhere((_name, target, value) => findChoice(route, target, value) !== undefined);
  if (unplaced.size === 1)
    placement.placeWhere(
      (name, target) => placement.missing.includes(target) && !isLimit(name) && !areRivals(name, target),
    );
  for (const name of open) {
    const value = findFixedValue(route, name, wanted, filters);
    if (value === undefined) continue;
    map[name] = JSON.stringify(value);
    open.delete(name);
  }
  if (unplaced.size > 0) return { problem: `it has no input for ${[...unplaced.keys()].join(', ')}` };
  if (placement.missing.length > 0) return { problem: `it needs the input ${placement.missing.join(', ')}` };
  return { ...readMapping(route), map };
}
