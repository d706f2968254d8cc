// A value in which each string that is wholly `{% … %}` is an expression.

import { isObject, type Json, type JsonObject } from '../base/json.js';
import { at, type Path } from '../base/place.js';
import { ExpressionError, evaluate, expressionError, isExpression, type Vars } from './expression/evaluate.js';
import { fieldShape, isList, itemShape } from './shape/shape.js';

async function evaluateAt(source: string, vars: Vars, wanted: Json | undefined, path: Path): Promise<Json | undefined> {
  try {
    return await evaluate(source, vars, { list: isList(wanted) });
  } catch (error) {
    throw error instanceof ExpressionError ? new ExpressionError(at(path, error.message)) : error;
  }
}

/**
 * What an expression gives is data, and is not looked at again. One that gives nothing throws `ExpressionError`,
 * unless its key is written `name?`. `wanted` is a shape that says where lists are wanted.
 */
export async function fill(template: Json, vars: Vars, wanted?: Json, path: Path = []): Promise<Json> {
  if (typeof template === 'string') {
    const value = isExpression(template) ? await evaluateAt(template, vars, wanted, path) : template;
    if (value === undefined) throw new ExpressionError(at(path, expressionError(template, 'it gives nothing').message));
    return value;
  }
  if (Array.isArray(template)) {
    const items: Json[] = [];
    for (const [index, item] of template.entries()) {
      items.push(await fill(item, vars, itemShape(wanted), [...path, index]));
    }
    return items;
  }
  if (!isObject(template)) return template;
  const entries: [string, Json][] = [];
  for (const [key, part] of Object.entries(template)) {
    const name = key.replace(/\?$/, '');
    const mayBeLeftOut = name !== key && typeof part === 'string' && isExpression(part);
    const args = [vars, fieldShape(wanted, name), [...path, name]] as const;
    const value = mayBeLeftOut ? await evaluateAt(part, ...args) : await fill(part, ...args);
    if (value !== undefined) entries.push([name, value]);
  }
  return Object.fromEntries(entries);
}

/** The template that `fill` turns into exactly this value, whatever its texts and keys look like. */
export function quote(value: JsonObject): JsonObject;
export function quote(value: Json): Json;
export function quote(value: Json): Json {
  if (typeof value === 'string') return value.includes('{%') ? `{% ${JSON.stringify(value)} %}` : value;
  if (Array.isArray(value)) return value.map((item) => quote(item));
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, part]) => [quoteKey(name), quote(part)]));
}

/** A name that ends in `?` gets a second, as `fill` takes one off. */
export const quoteKey = (name: string): string => (name.endsWith('?') ? `${name}?` : name);

/** Each expression as it is written, marks included. */
export function expressionsIn(template: Json): string[] {
  if (typeof template === 'string') return isExpression(template) ? [template] : [];
  return typeof template === 'object' && template !== null ? Object.values(template).flatMap(expressionsIn) : [];
}
