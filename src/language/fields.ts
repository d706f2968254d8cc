// The field types that jobs and catalogs share.
import * as z from 'zod';
import { jsonSchema } from '../base/json.js';
import { LIMITS } from '../base/limits.js';

/** One of a few lower-case words, in whatever letter case it was typed. */
export function keyword<const T extends readonly [string, ...string[]]>(words: T) {
  return z.preprocess((value) => (typeof value === 'string' ? value.trim().toLowerCase() : value), z.enum(words));
}

export const text = z.string().min(1);
/** YAML reads `8080` and `true` as a number and a boolean; where only text makes sense they are that text. */
export const scalarText = z.union([z.string(), z.int().transform(String), z.boolean().transform(String)]);
export const usd = z.number().min(0).max(LIMITS.usd);
export const seconds = z.number().min(0).max(1e9);
export const positiveSeconds = seconds.positive();
export const effect = keyword(['read', 'write']);
export type Effect = 'read' | 'write';

/** JSONata, with or without the `{% %}` marks. */
export const expression = text;

/** The short form, or JSON Schema. */
export const shape = jsonSchema;

const PLAIN_FILE_NAME = /^(?!\.\.?$)[^/\\\p{Cc}]+$/u;

export function isPlainFileName(name: string): boolean {
  return PLAIN_FILE_NAME.test(name) && new TextEncoder().encode(name).length <= 255;
}

export const secretReference = z
  .string()
  .regex(/^(env|file|secretsmanager):.+/, 'expected env:NAME, file:PATH or secretsmanager:NAME');
