// A tool's result as a reply, with none of its parts left out.
import type { CallToolResult } from '@modelcontextprotocol/client';
import { parseJson } from '../../base/exact-json.js';
import { canonical, isObject, type Json, mapOf } from '../../base/json.js';
import { fieldNames, isList } from '../../language/shape/shape.js';
import { bodyOf } from '../../replies/body.js';
import { OTHER_BLOCKS, type Reply, type ReplyContext } from '../../replies/reply.js';
import { readsData } from '../../replies/signs/result-paths.js';
import { wantsText } from '../../replies/signs/text.js';
import type { ConnectionLog } from './connection-log.js';
import { type Block, readRecordBlocks, unwrapList } from './record-blocks.js';

/** Read from the wire, as the client's own parser rounds long numbers. */
function readStructured({ structuredContent }: CallToolResult, { messages }: ConnectionLog): Json | undefined {
  if (structuredContent === undefined) return undefined;
  const exact = messages
    .flatMap((text) => (text.includes('structuredContent') ? parseJson(text) : []))
    .map((message) => (isObject(message) && isObject(message.result) ? message.result.structuredContent : undefined));
  return exact.findLast((body) => body !== undefined) ?? (structuredContent as Json);
}

function readText(block: Block): string | undefined {
  if (block.type === 'text') return block.text;
  return block.type === 'resource' && 'text' in block.resource ? block.resource.text : undefined;
}

/** Servers repeat structured content as text: whole, or the value that they wrapped in a map, or its items. */
function dropCopies(blocks: Block[], structured: Json): Block[] {
  const values = isObject(structured) ? Object.values(structured) : [];
  const copies = new Set([structured, ...values, ...values.flat()].map(canonical));
  const isCopy = (text: string) => copies.has(canonical(bodyOf(text).body)) || copies.has(canonical(text));
  return blocks.filter((block) => block.type !== 'text' || !isCopy(block.text));
}

const listTexts = (blocks: Block[]): string[] => blocks.flatMap((block) => (block.type === 'text' ? block.text : []));
const hasFields = (value: Json): boolean => typeof value === 'object' && value !== null;

/** The data of a result with no structured content: its records, all its text, or the one block of JSON among remarks. */
function splitText(request: ReplyContext, content: Block[]): { data: Reply; others: Block[] } {
  const { route, contract } = request;
  const staysText = wantsText(contract) && route.result === undefined;
  const takesData = route.result === undefined ? !staysText : readsData(route.result);
  const listed = takesData ? readRecordBlocks(request, content) : undefined;
  if (listed) return listed;
  const joined = bodyOf(listTexts(content).join('\n'));
  const [only, ...more] = content.filter((block) => block.type === 'text' && hasFields(bodyOf(block.text).body));
  if (!only || more.length > 0 || staysText || hasFields(joined.body)) {
    return { data: joined, others: content.filter(({ type }) => type !== 'text') };
  }
  return { data: bodyOf(readText(only) ?? ''), others: content.filter((block) => block !== only) };
}

/** FastMCP gives a tool's text as `{ result: text }`, and that text may be JSON that reports an error. */
function unwrapText(structured: Json | undefined): string[] {
  const { result, ...others } = mapOf(structured);
  return typeof result === 'string' && Object.keys(others).length === 0 ? [result] : [];
}

function describe(block: Block): string {
  const uri = block.type === 'resource' ? block.resource.uri : 'uri' in block ? block.uri : undefined;
  return `The tool also gave: ${readText(block) ?? uri ?? `a block of type ${block.type}`}`;
}

export function toReply(request: ReplyContext, result: CallToolResult, log: ConnectionLog): Reply {
  const { route, contract } = request;
  const { content } = result;
  const structured = readStructured(result, log);
  const { data, others } =
    structured === undefined
      ? splitText(request, content)
      : { data: { body: unwrapList(request, structured) } as Reply, others: dropCopies(content, structured) };
  const { body } = data;
  const isJoined = structured === undefined && !hasFields(body) && content.length > 1;
  const texts = [...listTexts(isJoined ? content : others), ...unwrapText(structured)];
  const parts = [
    ...(data.parts ?? []),
    ...texts.map((text) => bodyOf(text).body),
    ...(result._meta ? [result._meta as Json] : []),
  ];
  if (others.length === 0) return { ...data, parts };

  const notes = others.map(describe);
  if (isObject(body)) {
    const isCutAway = route.result === undefined && fieldNames(contract.output)?.includes(OTHER_BLOCKS) === false;
    if (isCutAway) return { ...data, parts, notes };
    const isTaken = route.result?.includes(OTHER_BLOCKS) ?? true;
    return { body: { ...body, [OTHER_BLOCKS]: others as Json }, parts, ...(!isTaken && { notes }) };
  }
  const wantsList = route.result !== undefined || isList(contract.output) || request.holdsWrite !== undefined;
  const isOfRecordBlocks = data.parts !== undefined;
  if (Array.isArray(body) && (wantsList || isOfRecordBlocks)) return { ...data, parts, notes };
  if (structured !== undefined) return { body: { result: structured, [OTHER_BLOCKS]: others as Json }, parts };
  const allTexts = content.map(readText);
  return {
    body: wantsText(contract) && !allTexts.includes(undefined) ? allTexts.join('\n') : (content as Json),
    parts,
  };
}
