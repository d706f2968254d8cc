// Notices a server that drops a part of the input to fit its context, and says nothing, as Ollama does. It reports the
// tokens that it kept, so the sign is a count that is too low for what was sent.
import type { Message, Prompt, ReplyBlock, TokenCount } from '../core/ledger/model.js';
import type { UserBlock } from './transcript.js';

/** A server keeps at least half of a context of 2,048 tokens. A lower count is no count of the whole input. */
const FEWEST_KEPT = 1024;

function listTexts(block: UserBlock | ReplyBlock): string[] {
  if (block.type === 'result') return block.content.flatMap(listTexts);
  return block.type === 'text' ? [block.text] : [];
}

/** A word or a number takes a token at least. The second bound leaves room for a server that only estimates. */
function countFewestTokens(messages: readonly Message[], ...more: string[]): number {
  const text = [...more, ...messages.flatMap(({ content }) => content.flatMap(listTexts))].join('\n');
  const words = text.match(/[\p{L}\p{M}\p{N}']+/gu)?.length ?? 0;
  return Math.min(words, Math.floor(text.length / 5));
}

/** A model's template may leave out the reasoning of earlier turns, which the call before still counted. */
function countReasoningBytes(messages: readonly Message[]): number {
  const blocks = messages.flatMap((message) => (message.role === 'assistant' ? message.content : []));
  return Buffer.byteLength(JSON.stringify(blocks.flatMap(({ opaque }) => opaque ?? [])));
}

/** The fewest tokens that the prompt can have, if the server counted fewer. `before` is its count at the last call. */
export function findDroppedInput(prompt: Prompt, tokens: number, before?: TokenCount): number | undefined {
  const { system, tools, messages } = prompt;
  let fewest = countFewestTokens(messages, system, ...tools.map(({ description }) => description));
  if (before) {
    const kept = before.tokens - countReasoningBytes(messages.slice(0, before.messages));
    fewest = Math.max(fewest, kept + countFewestTokens(messages.slice(before.messages)));
  }
  return tokens >= FEWEST_KEPT && tokens < fewest ? fewest : undefined;
}
