// Whether a request is GraphQL, and if so whether it only reads. Its method says nothing about that.
import { Kind } from 'graphql/language/kinds.js';
import { parse } from 'graphql/language/parser.js';
import { isObject, type Json, type JsonObject } from '../../base/json.js';
import { type Outgoing, readHeader } from './outgoing.js';

/** `opaque`: it is GraphQL, and what it does cannot be told, as with a persisted query. */
export type Operation = 'query' | 'mutation' | 'opaque';

const MAX_TOKENS = 100_000;
const STANDARD_FIELDS = ['query', 'operationName', 'variables', 'extensions'];
/** The fields by which a client names an operation that the server has stored. */
const NAMES_STORED = /^(operationName|id|(doc|document|query|operation)_?(id|hash))$/i;
const ENDPOINT = /(^|[/_.-])(graphql|gql)(\.json|\.php)?(\/|$)/i;
/** Messages that keep up a GraphQL WebSocket, and run nothing. */
const SOCKET_UPKEEP = ['connection_init', 'connection_terminate', 'ping', 'pong', 'complete', 'stop'];

function parseJson(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function listOperations(query: Json | undefined) {
  if (typeof query !== 'string') return [];
  try {
    const { definitions } = parse(query, { noLocation: true, maxTokens: MAX_TOKENS });
    return definitions.filter((definition) => definition.kind === Kind.OPERATION_DEFINITION);
  } catch {
    return [];
  }
}

/** Undefined if nothing in the fields is GraphQL, as in a search for `{ "query": "tacos" }`. */
function classifyFields(fields: Json | undefined): Operation | undefined {
  if (!isObject(fields)) return undefined;
  const { query, operationName, extensions } = fields;
  const isPersisted = JSON.stringify(extensions ?? null).includes('persistedQuery');
  const operations = listOperations(query);
  if (operations.length === 0) {
    const looksLikeIt = typeof query === 'string' && /^\s*mutation\b[^{]*\{/.test(query);
    const isStored =
      'variables' in fields && Object.keys(fields).some((name) => NAMES_STORED.test(name) && fields[name]);
    return isPersisted || isStored || looksLikeIt ? 'opaque' : undefined;
  }
  const chosen = operationName ? operations.filter(({ name }) => name?.value === operationName) : operations;
  if (chosen.some(({ operation }) => operation === 'mutation')) return 'mutation';
  // Another field may name a stored operation, or the request may save this query and not run it.
  const isStandard = Object.keys(fields).every((name) => STANDARD_FIELDS.includes(name));
  return chosen.length === 1 && isStandard && !isPersisted ? 'query' : 'opaque';
}

/** A batch reads only if each of its members does. */
function combine(members: (Operation | undefined)[]): Operation | undefined {
  if (members.includes('mutation')) return 'mutation';
  if (members.every((member) => member === undefined)) return undefined;
  return members.every((member) => member === 'query') ? 'query' : 'opaque';
}

/** Servers differ in which value of a repeated field they take, so each counts. */
function classifyParams(params: URLSearchParams): Operation | undefined {
  const fields: JsonObject = Object.fromEntries(params);
  const names = params.getAll('operationName');
  const operationName = names.length === 1 ? (names[0] ?? null) : null;
  const queries = params.has('query') ? params.getAll('query') : [null];
  return combine(queries.map((query) => classifyFields({ ...fields, query, operationName })));
}

/** A GET's other parameters, such as a locale, change nothing about what it runs. */
function keepOperationParams({ searchParams }: URL): URLSearchParams {
  const kept = [...searchParams].filter(([name]) => STANDARD_FIELDS.includes(name) || NAMES_STORED.test(name));
  return new URLSearchParams(kept);
}

function classifyBody(request: Outgoing, url: URL): Operation | undefined {
  const text = request.body?.toString() ?? '';
  const type = readHeader(request, 'content-type') ?? '';
  if (/^multipart\//i.test(type)) return text.includes('name="operations"') ? 'opaque' : undefined;
  const json = parseJson(text);
  if (json === undefined) {
    return /^application\/graphql\b/i.test(type)
      ? (classifyFields({ query: text }) ?? 'opaque')
      : classifyParams(new URLSearchParams(text));
  }
  const members = Array.isArray(json) ? json : [json];
  // A server may take the operation's name from the URL, and so run another than the body names.
  const [named] = url.searchParams.getAll('operationName');
  const underThatName = named ? members.map((member) => isObject(member) && { ...member, operationName: named }) : [];
  return underThatName.some((member) => classifyFields(member) === 'mutation')
    ? 'mutation'
    : combine(members.map(classifyFields));
}

function classifyMessage({ body }: Outgoing, isEndpoint: boolean): Operation | undefined {
  const message = parseJson(body?.toString() ?? '');
  if (!isObject(message)) return undefined;
  if (isEndpoint && SOCKET_UPKEEP.includes(String(message.type))) return 'query';
  return classifyFields(message.type === 'subscribe' || message.type === 'start' ? message.payload : message);
}

/** Undefined for a request that is not GraphQL. */
export function classifyGraphql(request: Outgoing): Operation | undefined {
  const url = new URL(request.url);
  const isEndpoint = ENDPOINT.test(url.pathname);
  const unread = isEndpoint ? 'opaque' : undefined;
  if (request.method === 'OPTIONS') return undefined;
  if (request.type === 'WebSocket') return classifyMessage(request, isEndpoint) ?? unread;
  const params = keepOperationParams(url);
  const inUrl = classifyParams(params);
  // A page or a script may well have `graphql` in its path, and an `id`.
  const asksForOperation = params.size > 0 && ['XHR', 'Fetch'].includes(request.type);
  if (request.method === 'GET' || request.method === 'HEAD') return inUrl ?? (asksForOperation ? unread : undefined);
  if (inUrl === 'mutation') return inUrl;
  const inBody = classifyBody(request, url) ?? unread;
  // No GraphQL client sends a query by a form's own submission or with PUT, so such a request stores it.
  const isRun = request.method === 'POST' && request.type !== 'Document';
  const namesAnother = [...params.keys()].some((name) => name !== 'operationName' && name !== 'variables');
  return inBody === 'query' && (!isRun || namesAnother) ? 'opaque' : inBody;
}

/** GraphQL answers an operation that failed with status 200. One that the server asks to be sent in full has not run. */
export function hasGraphqlErrors(body: Buffer): boolean {
  const replies = [parseJson(body.toString())].flat();
  const errors = replies.flatMap((reply) => (isObject(reply) && Array.isArray(reply.errors) ? reply.errors : []));
  return errors.some((error) => !isObject(error) || error.message !== 'PersistedQueryNotFound');
}
