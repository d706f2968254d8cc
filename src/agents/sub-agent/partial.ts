// Whether a sub-agent's output rests on too small a part of a list.
import type { Json } from '../../base/json.js';
import type { AttemptRequest } from '../../engine/transport.js';
import { isWrite } from '../../replies/reply.js';
import { readAsked } from '../../replies/signs/asked.js';
import type { Extent } from '../../transports/browser/reading.js';
import { describePart } from '../../transports/browser/whole-list.js';
import type { Picking } from './pick.js';
import { fillInstruction } from './task.js';

const NUMBER_WORDS = ['one|first|top|newest|latest', ...'two three four five six seven eight nine ten'.split(' ')];

function asksFor(count: number, request: AttemptRequest): boolean {
  const spelt = new RegExp(`\\b(${count}|${NUMBER_WORDS[count - 1] ?? count})\\b`, 'i');
  return readAsked(request).limit === count || spelt.test(fillInstruction(request));
}

/** The model may say that the first rows are enough. That holds only if the task says so too, and they are taken as they come. */
export function whyPartial(
  { partial, cutAt }: Extent,
  pick: Picking | undefined,
  output: Json,
  request: AttemptRequest,
): string | undefined {
  if (isWrite(request) && !Array.isArray(output)) return undefined;
  if (partial) return describePart(partial);
  if (cutAt === undefined) return undefined;
  const stopped = `the sub-agent stopped after ${cutAt} rows`;
  if (pick?.sortBy || pick?.where?.length) return describePart(`${stopped}, and sorted or filtered only those`);
  return asksFor(cutAt, request) ? undefined : describePart(`${stopped}, a number that its task does not name`);
}
