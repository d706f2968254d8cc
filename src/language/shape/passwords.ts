// A secret belongs in an account, so no input may fill a field whose schema says `format: password`.
import { isObject, type Json, listOf, mapOf, own } from '../../base/json.js';
import { toJsonSchema } from './shape.js';

function hasPassword(schema: Json | undefined): boolean {
  if (typeof schema !== 'object' || schema === null) return false;
  return (isObject(schema) && own(schema, 'format') === 'password') || Object.values(schema).some(hasPassword);
}

function fills(schema: Json | undefined, value: Json | undefined): boolean {
  if (value == null || !hasPassword(schema)) return false;
  const { properties, items, anyOf, oneOf, allOf, ...others } = mapOf(schema);
  // Under any other keyword, such as `$defs`, it is not known which value a password field would get.
  if (!isObject(schema) || hasPassword(others)) return true;
  return (
    [anyOf, oneOf, allOf].flatMap(listOf).some((variant) => fills(variant, value)) ||
    listOf(value).some((item) => fills(items, item)) ||
    Object.entries(mapOf(value)).some(([name, field]) => fills(own(mapOf(properties), name), field))
  );
}

/** Whether `input` has a value for a password field of the shape. */
export const givesPassword = (shape: Json | undefined, input: Json): boolean =>
  hasPassword(shape) && fills(toJsonSchema(shape), input);
