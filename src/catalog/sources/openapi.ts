// OpenAPI 3.0, 3.1 and Swagger 2.0 as operations. A description's text is only ever copied into places that are data.

import { messageOf } from '../../base/errors.js';
import { isObject, type JsonObject, listOf, mapOf } from '../../base/json.js';
import { type Description, readDescription, UnusableOperation } from './description.js';
import { objectSchema, splitEncodings } from './input-schema.js';
import { chooseAccept } from './media-types.js';
import { InputReader } from './openapi-inputs.js';
import { derivePhrases, type Imported, type Operation, plainText } from './operation.js';
import type { FileStamp } from './stamp.js';

const METHODS = ['get', 'head', 'post', 'put', 'patch', 'delete', 'options', 'trace'];

export async function importOpenApi(file: string): Promise<Imported & { files: FileStamp[] }> {
  const description = await readDescription(file);
  const { operations, skipped }: Imported = { operations: [], skipped: [] };
  const names = new Set<string>();
  const attempt = (operation: string, read: () => void) => {
    try {
      read();
    } catch (error) {
      skipped.push({ operation, reason: plainText(messageOf(error), 300) });
    }
  };
  for (const [path, node] of Object.entries(mapOf(description.root.paths))) {
    if (path.startsWith('x-')) continue;
    attempt(plainText(path, 200), () => {
      const item = { ...mapOf(description.follow(node)), ...mapOf(node) };
      for (const method of Object.keys(item).filter((key) => METHODS.includes(key.toLowerCase()))) {
        const base = nameOperation(mapOf(item[method]), method, path);
        let name = base;
        for (let count = 2; names.has(name); count++) name = `${base}~${count}`;
        names.add(name);
        attempt(name, () => operations.push({ ...readOperation(description, { path, item, method, base }), name }));
      }
    });
  }
  return { operations, skipped, files: description.files };
}

function nameOperation({ operationId }: JsonObject, method: string, path: string): string {
  const given = typeof operationId === 'number' ? String(operationId) : operationId;
  const name = typeof given === 'string' ? given.replace(/[\s\p{Cc}\p{Cf}]+/gu, ' ').trim() : '';
  return (name || [method.toLowerCase(), ...(path.match(/[\p{L}\p{N}]+/gu) ?? [])].join('_')).slice(0, 300);
}

function readOperation(
  description: Description,
  { path, item, method, base }: { path: string; item: JsonObject; method: string; base: string },
): Omit<Operation, 'name'> {
  const operation = description.follow(item[method]);
  if (!isObject(operation)) throw new UnusableOperation('it is not a map');
  const verb = method.toUpperCase();
  if (verb === 'TRACE') throw new UnusableOperation('TRACE would echo the secret');
  const inputs = new InputReader(description, path).read(item, operation);
  const { params, bodyType, contentType, multiSegment, idempotencyHeader } = inputs;
  const accept = chooseAccept(description, operation, contentType ?? bodyType);
  const effect = verb === 'GET' || verb === 'HEAD' ? 'read' : 'write';
  const hasBody = bodyType !== undefined && (effect === 'write' || inputs.fields.length > 0);
  return {
    does: derivePhrases(base, operation.summary),
    description: plainText(operation.description ?? operation.summary, 300),
    effect,
    ...splitEncodings(objectSchema(inputs.fields)),
    defaults: inputs.defaults,
    http: { method: verb, url: inputs.path, params: params as JsonObject[], ...(hasBody && { bodyType }) },
    request: { accept, contentType, ...(multiSegment.length > 0 && { multiSegment }) },
    server: findServer(description.root, item, operation),
    idempotencyHeader,
    topics: plainText(
      [...listOf(operation.tags), path.replace(/\{[^{}]*\}/g, '')].filter((word) => typeof word === 'string').join(' '),
      300,
    ),
    ...(operation.deprecated === true && { deprecated: true }),
  };
}

/** An absolute URL, or just a path if the description names no host. */
function findServer(root: JsonObject, item: JsonObject, operation: JsonObject): string {
  let url: string;
  if (root.swagger === undefined) {
    const server = mapOf([operation, item, root].map((level) => listOf(level.servers)[0]).find(Boolean));
    const readDefault = (whole: string, name: string) => String(mapOf(mapOf(server.variables)[name]).default ?? whole);
    url = String(server.url ?? '').replace(/\{([^{}]+)\}/g, readDefault);
  } else {
    const schemes = listOf(operation.schemes ?? root.schemes);
    const scheme = schemes.includes('http') && !schemes.includes('https') ? 'http' : 'https';
    url = `${root.host ? `${scheme}://${root.host}` : ''}${String(root.basePath ?? '').replace(/^\/*/, '/')}`;
  }
  url = url.replace(/^\/\//, 'https://');
  if (/[{}]/.test(url) || !URL.canParse(url, 'relative:/')) return '';
  const { protocol, origin, pathname } = new URL(url, 'relative:/');
  if (!['http:', 'https:', 'relative:'].includes(protocol) || /[{}]/.test(origin)) return '';
  return (protocol === 'relative:' ? '' : origin) + pathname.replace(/\/+$/, '');
}
