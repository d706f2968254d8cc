// A route's own expressions over a reply: its `failures` rules and its `result`.

import { messageOf } from '../base/errors.js';
import { isObject, type Json, mapOf, own } from '../base/json.js';
import { evaluate, type Vars } from '../language/expression/evaluate.js';
import { traitsOf } from '../language/route.js';
import { isList } from '../language/shape/shape.js';
import { wantsList } from './records.js';
import { isWrite, type Reply, type ReplyContext, type ReplyFailure } from './reply.js';
import { findResultPaths, readsData } from './signs/result-paths.js';
import { chooseBody } from './signs/text.js';
import { reclassifyRateLimit } from './slow-down.js';

export const wrongOutput = (message: string): ReplyFailure => ({
  class: 'wrong_output',
  message,
  mayHaveApplied: true,
});

/** What `result` sees, or with a `source`, that expression of `failures` or `pages.next`. */
export function replyVars(request: ReplyContext, reply: Reply, source?: string): Vars {
  const { status, headers, exitCode, stderr, document } = reply;
  const ofDocument = source !== undefined && document && (readsData(source) ? document.data : document.text);
  return {
    body: ofDocument || chooseBody(request, reply),
    status,
    headers,
    exitCode,
    stderr,
    input: request.input,
    key: request.key,
  };
}

function holds(value: Json | undefined): boolean {
  if (Array.isArray(value)) return value.some(holds);
  return isObject(value) ? Object.keys(value).length > 0 : Boolean(value);
}

/** The first of the route's `failures` that matches, or else `builtIn`. */
export async function applyRules(
  request: ReplyContext,
  reply: Reply,
  builtIn?: ReplyFailure,
): Promise<ReplyFailure | undefined> {
  let undecided: ReplyFailure | undefined;
  for (const rule of request.route.failures) {
    try {
      const vars = replyVars(request, reply, rule.when);
      if (!holds(await evaluate(rule.when, reply.document ? vars : { ...vars, body: reply.body }))) continue;
      const message = `${builtIn?.message ?? 'the reply'} matches the failure rule \`${rule.when}\``;
      // A rule such as "it has no id" also matches a success whose body was cut off.
      const isBlind = builtIn === undefined && reply.unreadable !== undefined;
      return {
        class: rule.class,
        message,
        mayHaveApplied: rule.applied !== false || isBlind || reply.mayHaveApplied === true,
      };
    } catch (error) {
      // The rule might have said that this write failed, so the write cannot be called done.
      const message = `the failure rule \`${rule.when}\` cannot be evaluated (${messageOf(error)})`;
      if (isWrite(request)) undecided ??= wrongOutput(message);
    }
  }
  return builtIn ? reclassifyRateLimit(request, reply, builtIn) : undecided;
}

/** Whether a read that is for a list got no content, where its result is made from the body. */
function isBlankList(request: ReplyContext, { body, isBlank }: Reply): boolean {
  if (!isBlank || body !== null || isWrite(request)) return false;
  return wantsList(request) && findResultPaths(request.route).length > 0;
}

export async function takeResult(request: ReplyContext, reply: Reply): Promise<{ result: Json } | ReplyFailure> {
  const { route, contract } = request;
  if (isBlankList(request, reply)) return { result: [] };
  if (reply.listKey !== undefined) return { result: own(mapOf(reply.body), reply.listKey) ?? [] };
  if (route.result === undefined) return { result: chooseBody(request, reply) };
  // With no shape too, or the result's type would depend on how many records there are today.
  const list = (contract.output ?? 'any') === 'any' || isList(contract.output) || traitsOf(route).pages !== undefined;
  try {
    const result = await evaluate(route.result, replyVars(request, reply), { list, strict: true });
    return result === undefined ? wrongOutput(`\`${route.result}\` finds nothing in the reply`) : { result };
  } catch (error) {
    return wrongOutput(`the route's \`result\` does not fit the reply (${messageOf(error)})`);
  }
}
