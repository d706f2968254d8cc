// Describes a tool to a model, from the schema that checks its arguments, and tidies the arguments of a call.
import * as z from 'zod';
import { isObject, type Json } from '../base/json.js';
import type { Tool } from '../core/ledger/model.js';

/** Every request carries the tools, and these keywords tell a model nothing. Its arguments are still checked for them. */
function isNoise(keyword: string, value: unknown): boolean {
  if (keyword === 'additionalProperties') return value === false;
  if (keyword === 'minLength') return value === 1;
  if (keyword === 'default') return value === '';
  // Zod gives every integer these bounds.
  if (typeof value === 'number') return Math.abs(value) === Number.MAX_SAFE_INTEGER;
  return keyword === 'propertyNames' || (keyword === 'pattern' && typeof value === 'string');
}

export function defineTool(name: string, description: string, schema: z.ZodType): Tool {
  const { $schema: _, ...input } = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
  const lean = JSON.stringify(input, (key, value) => (isNoise(key, value) ? undefined : value));
  return { name, description, input: JSON.parse(lean) };
}

/** Models write null for what they mean to leave out. Within a list, or an argument that `isData`, null is a value. */
export function withoutNulls(input: Json, isData: (name: string) => boolean): Json {
  if (!isObject(input)) return input;
  const given = Object.entries(input).filter(([, value]) => value !== null);
  return Object.fromEntries(given.map(([name, value]) => [name, isData(name) ? value : withoutNulls(value, isData)]));
}
