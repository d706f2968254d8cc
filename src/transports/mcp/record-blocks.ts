// The ways in which servers send a list: one block of text for each record, and structured content of `{ result: list }`.
import type { CallToolResult } from '@modelcontextprotocol/client';
import { isObject, type Json, type JsonObject, mapOf } from '../../base/json.js';
import { isList } from '../../language/shape/shape.js';
import { bodyOf } from '../../replies/body.js';
import { findTrailer, isRemark, isWantedRecord } from '../../replies/records.js';
import type { Reply, ReplyContext } from '../../replies/reply.js';

export type Block = CallToolResult['content'][number];

const CUT_OFF = 'one of its records is not whole JSON';

const isResultList = ({ route, contract }: ReplyContext): boolean =>
  route.result === undefined && isList(contract.output);

export function unwrapList(request: ReplyContext, structured: Json): Json {
  const { result, ...others } = mapOf(structured);
  return isResultList(request) && Array.isArray(result) && Object.keys(others).length === 0 ? result : structured;
}

/** Undefined unless the blocks are a list. One record, or none, is a list only where the step's shape says so. */
export function readRecordBlocks(
  request: ReplyContext,
  content: Block[],
): { data: Reply; others: Block[] } | undefined {
  if (content.length === 0) return { data: { body: null, isBlank: true }, others: [] };
  const blocks = content.map((block) => ({ block, body: block.type === 'text' ? bodyOf(block.text).body : null }));
  if (blocks.some(({ body }) => Array.isArray(body))) return undefined;
  const maps = blocks.map(({ body }) => body).filter(isObject);
  const records = new Set<Json>(maps.filter((map) => !isRemark(map, maps)));
  const [first] = records as Set<JsonObject>;
  if (!first || (records.size === 1 && !(isResultList(request) && isWantedRecord(request, first)))) return undefined;
  const isCut = blocks.some(({ body }) => typeof body === 'string' && /^\s*\{/.test(body));
  const body = [...records];
  return {
    data: { body, parts: findTrailer(body), ...(isCut && { unreadable: CUT_OFF }) },
    others: blocks.filter(({ body }) => !records.has(body)).map(({ block }) => block),
  };
}
