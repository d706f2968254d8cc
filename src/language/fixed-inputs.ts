// A required parameter that may have only one value, such as `api-version`, is no choice, so no step has to give it.
import { type JsonObject, listOf, mapOf, own } from '../base/json.js';
import { placeholdersIn } from './placeholders.js';
import { perRoute } from './route.js';
import { toJsonSchema } from './shape/shape.js';

/** A field of the body is left to the step: one such as `confirm: true` is there to be said on purpose. */
export const findFixedInputs = perRoute(({ http, input }): JsonObject => {
  if (!http?.params) return {};
  const { properties, required } = toJsonSchema(input);
  const placed = http.params.filter((param) => param.in !== 'body' && param.in !== 'file');
  const names = [...placed.map((param) => param.input), ...placeholdersIn(http.url)];
  const fixed = names.flatMap((name) => {
    const values = listOf(mapOf(own(mapOf(properties), name)).enum).filter((value) => value !== null);
    return values.length === 1 && listOf(required).includes(name) ? [[name, values[0]]] : [];
  });
  return Object.fromEntries(fixed);
});
