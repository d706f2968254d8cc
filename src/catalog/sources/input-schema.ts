// Someone else's schema, in any dialect, as a small JSON Schema with no references.
// What is left out (patterns, cycles, great depth) only makes it looser: the provider still checks.
import { isObject, type Json, type JsonObject, listOf, mapOf } from '../../base/json.js';
import { plainText } from './operation.js';

export type Follow = (node: Json | undefined) => Json | undefined;

const TYPES = new Set(['string', 'integer', 'number', 'boolean', 'array', 'object', 'null']);
const COUNTS = ['minLength', 'maxLength', 'minItems', 'maxItems'];
const MAX_DEPTH = 6;
/** Past so many nodes, an input's inner structure is left open. */
const MAX_NODES = 300;

const listNames = (value: Json | undefined) => listOf(value).filter((name) => typeof name === 'string');
const isScalar = (value: Json) => value === null || typeof value !== 'object';

/** Follows a reference, and folds `allOf` into one schema. */
export function flatten(node: Json | undefined, follow: Follow, seen = new Set<Json>()): JsonObject {
  const target = follow(node);
  if (!isObject(target) || seen.has(target)) return {};
  const { $ref: _, ...beside } = mapOf(node);
  const schema = target === node ? target : { ...target, ...beside };
  if (!Array.isArray(schema.allOf)) return schema;
  seen.add(target);
  const { allOf, ...rest } = schema;
  const parts = [...listOf(allOf).map((part) => flatten(part, follow, seen)), rest];
  const { additionalProperties: __, ...merged } = Object.fromEntries(parts.flatMap(Object.entries));
  const properties = parts.flatMap((part) => Object.entries(mapOf(part.properties)));
  if (properties.length > 0) merged.properties = Object.fromEntries(properties);
  return { ...merged, required: parts.flatMap((part) => listNames(part.required)) };
}

export interface Field {
  name: string;
  schema: Json;
  required: boolean;
}

/** The fields of an object. Of alternatives, every field of any one, required only if all require it. */
export function listFields(schema: JsonObject, follow: Follow, depth = 0): Field[] {
  const required = new Set(listNames(schema.required));
  const schemas = new Map(Object.entries(mapOf(schema.properties)).map(([name, field]) => [name, [field]]));
  const ownNames = new Set(schemas.keys());
  const variants = (depth < 2 ? listOf(schema.oneOf ?? schema.anyOf) : []).map((variant) =>
    listFields(flatten(variant, follow), follow, depth + 1),
  );
  for (const field of variants.flat()) {
    if (!ownNames.has(field.name)) schemas.set(field.name, [...(schemas.get(field.name) ?? []), field.schema]);
  }
  for (const { name } of variants[0] ?? []) {
    if (variants.every((fields) => fields.some((field) => field.name === name && field.required))) required.add(name);
  }
  return [...schemas].map(([name, anyOf]) => ({
    name,
    schema: anyOf.length === 1 ? (anyOf[0] ?? {}) : { anyOf },
    // A request leaves out what only the provider sets.
    required: required.has(name) && flatten(anyOf[0], follow).readOnly !== true,
  }));
}

/** What the provider takes for each optional field that is left out, where it says so. */
export function readDefaults(fields: Field[], follow: Follow): JsonObject {
  const entries = fields.flatMap(({ name, schema, required }) => {
    const value = flatten(schema, follow).default;
    return value === undefined || required ? [] : [[name, value]];
  });
  return Object.fromEntries(entries);
}

function pickLimits(schema: JsonObject): JsonObject {
  const kept: JsonObject = {};
  const isNullable = schema.nullable === true || schema['x-nullable'] === true;
  const types = [schema.type].flat().filter((type) => typeof type === 'string' && TYPES.has(type)) as string[];
  const allTypes = [...new Set(types.length > 0 && isNullable ? [...types, 'null'] : types)];
  if (allTypes.length > 0) kept.type = allTypes.length === 1 ? (allTypes[0] as string) : allTypes;
  const values = (schema.const === undefined ? listOf(schema.enum) : [schema.const]).map((value) =>
    // YAML reads an unquoted 1 or true as a number or a boolean, also where a text was meant.
    schema.type === 'string' && value !== null && isScalar(value) ? String(value) : value,
  );
  if (values.length > 0 && values.length <= 500 && values.every(isScalar) && schema.type !== 'array') {
    kept.enum = [...new Set(isNullable ? [...values, null] : values)];
  }
  if (schema.format === 'password') kept.format = 'password';
  for (const key of COUNTS)
    if (Number.isSafeInteger(schema[key]) && Number(schema[key]) >= 0) kept[key] = Number(schema[key]);
  for (const [bound, exclusive] of [
    ['minimum', 'exclusiveMinimum'],
    ['maximum', 'exclusiveMaximum'],
  ] as const) {
    if (Number.isFinite(schema[bound])) kept[schema[exclusive] === true ? exclusive : bound] = Number(schema[bound]);
    if (Number.isFinite(schema[exclusive])) kept[exclusive] = Number(schema[exclusive]);
  }
  return kept;
}

/** How a text holds a file's content, if the schema says that it does. */
export function readEncoding({ type, format, contentEncoding }: JsonObject): JsonObject {
  const said = String(contentEncoding ?? format).toLowerCase();
  if (said === 'base64url') return { contentEncoding: said };
  if (said === 'base64' || said === 'byte') return { contentEncoding: 'base64' };
  return said === 'binary' || type === 'file' ? { contentEncoding: 'binary' } : {};
}

/**
 * Gives a function that simplifies the inputs of one operation, which share one allowance of nodes.
 * `keep` gives further keywords to keep of each schema.
 */
export function createSimplifier(
  follow: Follow,
  keep?: (schema: JsonObject) => JsonObject,
): (node: Json | undefined, description?: Json) => JsonObject {
  let nodes = 0;
  const simplify = (node: Json | undefined, above: unknown[]): JsonObject => {
    const schema = flatten(node, follow);
    const kept = { ...pickLimits(schema), ...keep?.(schema) };
    const target = follow(node);
    if (++nodes > MAX_NODES || above.length >= MAX_DEPTH || above.includes(target)) return kept;
    const inner = (child: Json | undefined) => simplify(child, [...above, target]);
    if (isObject(schema.items) && !schema.prefixItems) kept.items = inner(schema.items);
    const variants = listOf(schema.oneOf ?? schema.anyOf);
    if (isObject(schema.properties)) {
      const fields = listFields(schema, follow);
      kept.properties = Object.fromEntries(fields.map((field) => [field.name, inner(field.schema)]));
      const required = fields.filter((field) => field.required).map((field) => field.name);
      if (required.length > 0) kept.required = required;
      if (schema.additionalProperties === false && !schema.patternProperties) kept.additionalProperties = false;
    } else if (variants.length > 0) {
      // A loosened `oneOf` could match twice, and so refuse what is right.
      kept.anyOf = [...variants.map(inner), ...(schema.nullable === true ? [{ type: 'null' }] : [])];
    }
    return kept;
  };
  return (node, description) => {
    const text = plainText(description ?? flatten(node, follow).description, 160);
    return { ...simplify(node, []), ...(text && { description: text }) };
  };
}

export function objectSchema(fields: Field[]): JsonObject {
  return {
    type: 'object',
    properties: Object.fromEntries(fields.map((field) => [field.name, field.schema])),
    required: fields.filter((field) => field.required).map((field) => field.name),
  };
}

/** The input without what `readEncoding` added, and with it if there was any. */
export function splitEncodings(input: JsonObject): { input: JsonObject; encodedInput?: JsonObject } {
  const text = JSON.stringify(input);
  if (!text.includes('"contentEncoding":"')) return { input };
  const bare = JSON.parse(text, (key, value) =>
    key === 'contentEncoding' && typeof value === 'string' ? undefined : value,
  );
  return { input: bare, encodedInput: input };
}
