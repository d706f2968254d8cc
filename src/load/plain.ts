// Makes plain JSON of what a file or a caller gave, within the limits, changing no value without a word.
import * as z from 'zod';
import { type ErrorCode, messageOf } from '../base/errors.js';
import { clip, type Json } from '../base/json.js';
import { LIMITS } from '../base/limits.js';
import type { Path } from '../base/place.js';
import { Data, placeData } from './data.js';
import { refusal, type Source } from './document.js';
import { TOO_DEEP } from './parse.js';
import { DATA, type Slot } from './slots.js';
import { describeTooLarge, NumberLiteral } from './values.js';

/** A zod schema as a shape. One with a rule that JSON Schema would lose is refused. */
function convertZodShape(schema: z.ZodType, source: Source, path: Path): unknown {
  try {
    if (!['input', 'output'].includes(String(path.at(-1)))) throw new Error('only a shape may be a zod schema');
    const converted = z.toJSONSchema(schema, {
      io: 'input',
      override: ({ zodSchema: { _zod } }) => {
        const isOwnRule = _zod.def.checks?.some((rule) => ['custom', 'overwrite'].includes(rule._zod.def.check));
        if (isOwnRule || ['pipe', 'default', 'prefault', 'catch'].includes(_zod.def.type) || 'coerce' in _zod.def) {
          throw new Error('a refinement, transform or default of this zod schema would be lost; use `checks`');
        }
      },
    });
    const { $schema: _dialect, ...shape } = JSON.parse(JSON.stringify(converted));
    if (shape.type === 'object' || shape.type === 'array') return shape;
    if (Object.keys(shape).length === 1 && ['string', 'number', 'boolean'].includes(shape.type)) return shape.type;
    throw new Error('a zod shape is an object, an array, or a plain string, number or boolean; use `checks`');
  } catch (error) {
    throw refusal(source, [{ path, cause: messageOf(error) }]);
  }
}

function findSpellingProblem(literal: NumberLiteral, slot: Slot): string | undefined {
  const text = clip(literal.text, 60);
  if (!Number.isFinite(Number(literal.value))) return `${text} is no number that JSON has; quote it if it is text`;
  if (!literal.isExact) return `the number ${text} would lose digits; quote it`;
  // A leading zero is octal to some readers, so it is unclear even where only a number can stand.
  const isUnclear = literal.isAmbiguous && (slot.isData || /^-?0\d/.test(text));
  return isUnclear ? `${text} would be read as ${literal.value}; quote it, or write ${literal.value}` : undefined;
}

/** In inputs and params, `undefined` is more likely a mistake than an optional field, so it is refused. */
function holdsValues(path: Path, slot: Slot): boolean {
  return slot.isData && !/^(routes|sources|(steps\.\d+\.(undo\.)?(confirm\.)?)?output)(\.|$)/.test(path.join('.'));
}

type Change = (text: string, path: Path, slot: Slot) => unknown;

/** Copies the value, with aliases written out. A route's `run` may be a function. `change` must copy a path to keep it. */
export function toPlainJson(
  source: Source,
  maxBytes: number,
  root: Slot = DATA,
  change: Change = (text) => text,
): unknown {
  const path: (string | number)[] = [];
  const fail = (cause: string, code?: ErrorCode) => refusal(source, [{ path, cause }], code);
  let left = maxBytes;
  let isInData = root.isData;

  function copyPart(value: unknown, key: string | number, slot: Slot): unknown {
    path.push(key);
    if (key === '__proto__' && !slot.isData) throw fail('this cannot be a name here');
    const copied = copy(value, slot.part(key));
    path.pop();
    return copied;
  }

  function copyMap(value: Record<string, unknown>, slot: Slot): unknown {
    const fields = Object.entries(value).filter(([, field]) => field !== undefined || holdsValues(path, slot));
    for (const [key] of fields) left -= key.length;
    return Object.fromEntries(fields.map(([key, field]) => [key, copyPart(field, key, slot)]));
  }

  function copyData(marked: Data): unknown {
    if (isInData) return copy(Data.unwrap(marked), DATA);
    isInData = true;
    const value = copy(Data.unwrap(marked), DATA) as Json;
    isInData = false;
    try {
      return placeData(value, path);
    } catch (error) {
      throw fail(messageOf(error));
    }
  }

  function copy(value: unknown, slot: Slot): unknown {
    if (value instanceof Data) return copyData(value);
    left -= typeof value === 'string' ? Buffer.byteLength(value) + 1 : 2;
    if (left < 0) throw refusal(source, [{ path: [], cause: describeTooLarge(maxBytes) }], 'too_large');
    if (typeof value === 'string') return change(value, path, slot);
    if (value === null || typeof value === 'boolean') return value;
    if (Number.isFinite(value)) return slot.takes.has('spelling') ? String(value) : value;
    if (value instanceof NumberLiteral) {
      if (slot.takes.has('spelling')) return value.text;
      const fault = findSpellingProblem(value, slot);
      if (fault) throw fail(fault);
      return value.value;
    }
    if (typeof value === 'function' && path[0] === 'routes' && path.at(-1) === 'run') return value;
    if (typeof value === 'object' && path.length >= LIMITS.depth) throw fail(TOO_DEEP, 'too_large');
    if (Array.isArray(value)) return Array.from(value, (item, index) => copyPart(item, index, slot));
    if (typeof value === 'object' && [null, Object.prototype].includes(Object.getPrototypeOf(value))) {
      return copyMap(value as Record<string, unknown>, slot);
    }
    if (value instanceof z.ZodType) return convertZodShape(value, source, path);
    throw fail(value === undefined ? 'not a JSON value: it is undefined' : 'not a JSON value');
  }

  return copy(source.value, root);
}
