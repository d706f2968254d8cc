// A tool's arguments and results as the JSON that is stored of them.
import { messageOf } from '../../base/errors.js';
import { isObject, type Json, type JsonObject, listOf } from '../../base/json.js';
import { LIMITS } from '../../base/limits.js';
import { describeLoss, isPlain, refuseLoss } from '../../base/returned.js';

/** Holds the arguments of a call, unless there is only one and it is a map. */
const ARGUMENTS = '$arguments';

/** Arguments say which writes are equal, so nothing of them may be hidden, as a class's private fields are. */
function refuseHidden(key: string, value: unknown): unknown {
  // A schema may have made a BigInt of what a model wrote.
  if (typeof value === 'bigint') return String(value);
  if (ArrayBuffer.isView(value) && !(value instanceof DataView)) return value;
  refuseLoss(key, value);
  if (isObject(value) && !isPlain(value)) throw new Error(`${describeLoss(key, value)}, which has no \`toJSON\``);
  return value;
}

/** Leaves room for the request and the event that hold the value. */
const DEEPEST = LIMITS.depth - 8;

const isDeeperThan = (levels: number, value: Json): boolean =>
  typeof value === 'object' &&
  value !== null &&
  (levels === 0 || Object.values(value).some((part) => isDeeperThan(levels - 1, part)));

type Converted = { json: Json } | { problem: string };

function convert(value: unknown, mostBytes: number, replace: typeof refuseLoss): Converted {
  try {
    const text = JSON.stringify(value ?? null, replace) ?? 'null';
    if (Buffer.byteLength(text) > mostBytes) return { problem: `it is larger than ${Math.round(mostBytes / 1024)} KB` };
    const json: Json = JSON.parse(text);
    return isDeeperThan(DEEPEST, json) ? { problem: `it is nested more than ${DEEPEST} levels deep` } : { json };
  } catch (error) {
    return { problem: `it is not JSON: ${messageOf(error).split('\n')[0]}` };
  }
}

export const convertResult = (value: unknown, mostBytes: number): Converted => convert(value, mostBytes, refuseLoss);

export function convertArguments(
  args: readonly unknown[],
  mostBytes: number,
): { input: JsonObject } | { problem: string } {
  const given = args.slice(0, args.findLastIndex((one) => one !== undefined) + 1);
  const converted = convert(given, mostBytes, refuseHidden);
  if ('problem' in converted) return converted;
  const list = listOf(converted.json);
  const [first = {}] = list;
  return { input: list.length < 2 && isObject(first) && !(ARGUMENTS in first) ? first : { [ARGUMENTS]: list } };
}

export const restoreArguments = (input: JsonObject): unknown[] =>
  ARGUMENTS in input ? listOf(input[ARGUMENTS]) : [input];
