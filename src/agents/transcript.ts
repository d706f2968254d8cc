// Makes any transcript one that providers accept. The same messages always give the same result, so a prefix stays cached.
import { isObject } from '../base/json.js';
import type { Content, Message, ReplyBlock, ToolCall, ToolResult } from '../core/ledger/model.js';
import { pngSize } from './cost.js';

const MAX_IMAGES = 20;
const MAX_IMAGE_BYTES = 3_750_000;
const MAX_IMAGE_SIDE = 8000;

export type UserBlock = Content | ToolResult;
export const textBlock = (text: string): Content & ReplyBlock => ({ type: 'text', text });

/** Providers refuse a blank text, and half a surrogate pair, which cutting a page short can leave. */
const repairText = (text: string) => (text.trim() === '' ? [] : [textBlock(text.replace(/\p{Cs}/gu, '\ufffd'))]);

export const joinTexts = (blocks: readonly (UserBlock | ReplyBlock)[]): string =>
  blocks.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n');

/** For a model whose tool results hold only text: a result says in words that it failed, and its images follow it. */
export function flattenResults(blocks: readonly UserBlock[]): { results: ToolResult[]; rest: Content[] } {
  const results = blocks
    .filter((block) => block.type === 'result')
    .map(({ id, isError, content }): ToolResult => {
      const text = `${isError ? 'Error: ' : ''}${joinTexts(content) || 'See the image.'}`;
      return { type: 'result', id, isError: false, content: [textBlock(text)] };
    });
  const rest = blocks.flatMap((block) =>
    block.type === 'result' ? block.content.filter(({ type }) => type === 'image') : [block],
  );
  return { results, rest };
}

/**
 * A cache point follows the fixed part, the place where the call before ended (a provider looks back only about 20
 * blocks for an earlier point), and the end.
 */
export const endsCachedPart = (messages: readonly Message[], index: number): boolean =>
  messages[index]?.role === 'user' && index >= messages.length - 3;

export function countImages(messages: readonly Message[]): number {
  return messages
    .flatMap((message) => (message.role === 'user' ? message.content : []))
    .flatMap((block) => (block.type === 'result' ? block.content : [block]))
    .filter((block) => block.type === 'image').length;
}

function fits(png: Uint8Array): boolean {
  const size = pngSize(png);
  return size !== undefined && png.length <= MAX_IMAGE_BYTES && Math.max(size.width, size.height) <= MAX_IMAGE_SIDE;
}

/** `images.surplus` counts down as the oldest images are left out. */
function repairContent(blocks: readonly Content[], images: { surplus: number }): Content[] {
  return blocks.flatMap((block) => {
    if (block.type === 'text') return repairText(block.text);
    if (images.surplus-- > 0) return [textBlock('(An older screenshot is left out.)')];
    return [fits(block.png) ? block : textBlock('(A screenshot is left out: it is too large or unreadable.)')];
  });
}

/** Answers each of `calls` exactly once, before anything else. A result that answers nothing stays as plain content. */
function repairUserTurn(
  blocks: readonly UserBlock[],
  calls: readonly ToolCall[],
  images: { surplus: number },
): UserBlock[] {
  const answers = new Map<string, ToolResult>();
  const rest: Content[] = [];
  for (const block of blocks) {
    const content = repairContent(block.type === 'result' ? block.content : [block], images);
    if (block.type === 'result' && !answers.has(block.id) && calls.some(({ id }) => id === block.id)) {
      answers.set(block.id, { ...block, content: content.length > 0 ? content : [textBlock('(empty)')] });
    } else rest.push(...content);
  }
  const results = calls.map(
    ({ id }): ToolResult => answers.get(id) ?? { type: 'result', id, isError: true, content: [textBlock('Not run.')] },
  );
  return results.length + rest.length > 0 ? [...results, ...rest] : [textBlock('Go on.')];
}

function repairAssistantTurn(blocks: readonly ReplyBlock[]): ReplyBlock[] {
  const kept = blocks.flatMap((block): ReplyBlock[] => {
    if (block.type === 'text') return repairText(block.text).map((repaired) => ({ ...block, ...repaired }));
    if (block.type === 'reasoning') return [block];
    const name = block.name.replace(/[^\w-]/g, '_').slice(0, 64) || 'unnamed';
    return [{ ...block, name, input: isObject(block.input) ? block.input : {} }];
  });
  return kept.at(-1)?.type === 'text' || kept.some(({ type }) => type === 'call')
    ? kept
    : [...kept, textBlock('(no reply)')];
}

/** Turns alternate, and both the first and the last are the user's. */
export function repairMessages(messages: readonly Message[]): Message[] {
  const images = { surplus: countImages(messages) - MAX_IMAGES };
  const valid: Message[] = [];
  let pending: UserBlock[] = [];
  let calls: ToolCall[] = [];
  for (const message of messages) {
    if (message.role === 'user') {
      pending.push(...message.content);
      continue;
    }
    const content = repairAssistantTurn(message.content);
    valid.push({ role: 'user', content: repairUserTurn(pending, calls, images) }, { role: 'assistant', content });
    pending = [];
    calls = content.filter((block) => block.type === 'call');
  }
  return [...valid, { role: 'user', content: repairUserTurn(pending, calls, images) }];
}

/** Gives each call of a new reply an id that is well formed and that no other call of the transcript has. */
export function withUniqueIds(content: readonly ReplyBlock[], before: readonly Message[]): ReplyBlock[] {
  const earlier = before.flatMap((message) => (message.role === 'assistant' ? message.content : []));
  const taken = new Set(earlier.flatMap((block) => (block.type === 'call' ? [block.id] : [])));
  return content.map((block) => {
    if (block.type !== 'call') return block;
    let { id } = block;
    for (let n = taken.size; taken.has(id) || !/^[\w.:-]{1,64}$/.test(id); n++) id = `call_${n}`;
    taken.add(id);
    return { ...block, id };
  });
}
