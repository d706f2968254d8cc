// The address that a route reads, such as `repos/{owner}/{repo}/tags`. Two routes that read one address on one account
// do the same, however differently they are described.
import { own } from '../../base/json.js';
import { inputNames, type Route } from '../../language/route.js';
import type { Mapping } from '../ledger/match.js';

export interface Address {
  /** Without the host and the API's version. */
  path: string[];
  /** The query's parameters that take one of the route's inputs, as in `assigned_by={assignee}`. */
  query: [parameter: string, input: string][];
}

const ROOT = /^(\w+:\/\/[^/]*)?\/?(api\/)?(v\d+\/)?/;
const PLACEHOLDER = /^\{([\w-]+)\}$/;
const PLAIN_HEADER = /^(authorization|accept|user-agent)$/i;
const PLAIN_INPUT = /^\$input\.(\w+)$/;

const readPlaceholder = (text: string): string | undefined => PLACEHOLDER.exec(text)?.[1];

/** A body, a header, an expression, or a command's further word such as `--jq` could each leave records out. */
function findUrl({ http, cli }: Route): string | undefined {
  if (http) {
    const hasPlainHeaders = Object.keys(http.headers).every((name) => PLAIN_HEADER.test(name));
    return http.method === 'GET' && hasPlainHeaders && http.query === undefined ? http.url : undefined;
  }
  const [, subcommand, url, ...rest] = cli?.command.flat().filter((word) => word !== '--paginate') ?? [];
  return subcommand === 'api' && rest.length === 0 ? url : undefined;
}

/** With no `params`, a GET sends each input that its URL does not hold under the input's own name. */
function listAddedParameters(route: Route): Address['query'] {
  if (!route.http) return [];
  const { params, url } = route.http;
  if (params) return params.filter((param) => param.in === 'query').map(({ name, input }) => [name ?? input, input]);
  return [...inputNames(route)].filter((input) => !url.includes(`{${input}}`)).map((input) => [input, input]);
}

export function readAddress(route: Route): Address | undefined {
  const [location = '', search] = findUrl(route)?.split('?') ?? [];
  const path = location.replace(ROOT, '').split('/').filter(Boolean);
  if (path.every((part) => readPlaceholder(part) !== undefined)) return undefined;
  const query = listAddedParameters(route);
  for (const [parameter, value] of new URLSearchParams(search)) {
    const input = readPlaceholder(value);
    if (input !== undefined) query.push([parameter, input]);
    // A value such as `is:draft {text}` is partly a filter.
    else if (value.includes('{')) return undefined;
  }
  return { path, query };
}

/** The step's input that a route's input takes unchanged. */
export function findSourceInput({ map }: Pick<Mapping, 'map'>, input: string): string | undefined {
  const source = own(map, input);
  return source === undefined ? input : PLAIN_INPUT.exec(source)?.[1];
}

/**
 * Equal for two routes only if each of the step's inputs goes into the same place of the same address. Inputs that the
 * step does not give are left out of the query, and fixed values are compared as filters.
 */
export function describeAddress(route: Route, mapping: Pick<Mapping, 'map'>, given: string[]): string | undefined {
  const address = readAddress(route);
  if (!address) return undefined;
  const path = address.path.map((part) => {
    const input = readPlaceholder(part);
    return input === undefined ? part : `{${findSourceInput(mapping, input) ?? own(mapping.map, input)}}`;
  });
  const query = address.query.flatMap(([parameter, input]) => {
    const source = findSourceInput(mapping, input);
    return source !== undefined && given.includes(source) ? `${parameter}={${source}}` : [];
  });
  return `${path.join('/')}?${query.sort().join('&')}`;
}

/** Which of the step's inputs goes into which of `route`'s, if it reads the path that `working` does. */
export function pairInputs(working: Route, route: Route): Map<string, string> | undefined {
  const [ours, theirs] = [readAddress(working), readAddress(route)];
  const outline = ({ path }: Address) => path.map((part) => (readPlaceholder(part) ? '{}' : part)).join('/');
  if (!ours || !theirs || outline(ours) !== outline(theirs)) return undefined;
  const theirQuery = new Map(theirs.query);
  const pairs = [
    ...ours.path.map((part, index) => [readPlaceholder(part), readPlaceholder(theirs.path[index] ?? '')]),
    ...ours.query.map(([parameter, input]) => [input, theirQuery.get(parameter)]),
  ];
  return new Map(
    pairs.flatMap(([input, target]): [string, string][] => {
      const source = input && findSourceInput(working, input);
      return source && target ? [[source, target]] : [];
    }),
  );
}
