// Which parts of the body a route's `result` is made from.
import jsonata from 'jsonata';
import { unmarked } from '../../language/expression/evaluate.js';
import { listFilters, listOperands, type Node, suppliedName, walk } from '../../language/expression/tree.js';
import { perRoute, type Route } from '../../language/route.js';

export interface ResultPath {
  keys: string[];
  /** After how many keys it picks an item by its place from the start, as `$body.items[0]` does after one. */
  picksAt?: number;
  /** The place that it picks. */
  picked?: number;
  /** It takes the values of a map, as `$body.orders.*` does. */
  takesValues?: boolean;
  /** It is joined to text, or made into text. */
  isText?: boolean;
}

/** After a filter, the first match may be on any page. */
function findPicked(step: Node): number {
  const [first] = listFilters(step);
  return first?.type === 'number' ? Number(first.value) : -1;
}

function readPath(steps: Node[]): ResultPath {
  const end = steps.findIndex((step, index) => index > 0 && step.type !== 'name');
  const named = end < 0 ? steps : steps.slice(0, end);
  const places = named.map(findPicked);
  const picksAt = places.findIndex((place) => place >= 0);
  return {
    keys: named.slice(1).map(({ value }) => String(value)),
    takesValues: steps[end]?.type === 'wildcard',
    ...(picksAt >= 0 && { picksAt, picked: places[picksAt] }),
  };
}

/** Each `$body` in an expression, with the node that it stands in. */
function listBodyUses(source: string): { node: Node; parent: Node | undefined }[] {
  const uses: ReturnType<typeof listBodyUses> = [];
  walk<Node | undefined>(jsonata(unmarked(source)).ast() as Node, undefined, (node, scope, parent) => {
    if (suppliedName(node, scope) === 'body') uses.push({ node, parent });
    return node;
  });
  return uses;
}

export const findResultPaths = perRoute(({ result }): ResultPath[] => {
  if (result === undefined) return [{ keys: [] }];
  return listBodyUses(result).map(({ node, parent }) => {
    const isText = parent?.value === '&' || parent?.procedure?.value === 'string';
    return { ...readPath(parent?.steps?.[0] === node ? parent.steps : [node]), isText };
  });
});

const TEXT_FUNCTION =
  /^(string|length|substring(Before|After)?|(upper|lower)case|trim|pad|contains|split|match|replace|number|parseJson|base64(en|de)code|(en|de)codeUrl(Component)?)$/;

/** Whether the node that `$body` stands in takes it as a text. */
function takesText(parent: Node | undefined): boolean {
  if (!parent) return false;
  if (parent.type === 'template' || parent.value === '&') return true;
  if (parent.type === 'binary') return listOperands(parent).some(({ type }) => type === 'string');
  const applied = parent.type === 'apply' ? (parent.rhs?.procedure ?? parent.rhs) : undefined;
  const called = applied ?? parent.procedure ?? parent.steps?.[1]?.procedure;
  // In `$body.$trim(name)`, the function is given a field of each record.
  const isOfField = parent.steps?.[1]?.arguments?.[0]?.type === 'path';
  return !isOfField && TEXT_FUNCTION.test(String(called?.value));
}

/** Whether an expression reads `$body`, and never as a text. */
export function readsData(source: string): boolean {
  const uses = listBodyUses(source);
  return uses.length > 0 && !uses.some(({ parent }) => takesText(parent));
}

export const readsFields = (route: Route): boolean => findResultPaths(route).some(({ keys }) => keys.length > 0);
