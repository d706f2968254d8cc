// `{$secret}` in a route's `body` or `form`. It goes into the route's own texts before any input does, so neither a
// step's input nor an expression can place it or read it.
import { isObject, type Json, mapValues } from '../../base/json.js';
import { isExpression } from '../../language/expression/evaluate.js';

const escapeForXml = (text: string): string => text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

function place(template: Json, secret: string): Json {
  if (Array.isArray(template)) return template.map((item) => place(item, secret));
  if (isObject(template)) return mapValues(template, (item) => place(item, secret));
  if (typeof template !== 'string' || isExpression(template)) return template;
  const text = template.replaceAll('{$secret}', () => secret);
  if (isExpression(text)) throw new Error('the secret cannot go into the body, as it would be taken for an expression');
  return text;
}

/** `type` is the body's media type. JSON and forms are escaped when they are written. */
export function placeSecret(template: Json, secret: string | undefined, type: string): Json {
  if (secret === undefined) return template;
  return place(template, typeof template === 'string' && /xml/i.test(type) ? escapeForXml(secret) : secret);
}
