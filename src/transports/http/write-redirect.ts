// The one redirect that a write may follow, and what is known of the write afterwards.
import type { AttemptRequest } from '../../engine/transport.js';
import { findKeyedSeconds } from '../../language/route.js';
import type { Page } from '../../replies/reply.js';
import type { Head, Message } from './exchange.js';
import { differsBySlash, findRepeatTarget } from './links.js';

/** The write, addressed to the target of a redirect. A text says why it is not followed. */
export async function redirectWrite(
  { route, input }: AttemptRequest,
  sent: Message,
  head: Head,
): Promise<Message | string> {
  const url = findRepeatTarget(sent.url, head);
  if (!url) return 'a write follows only a 307 or a 308 within its origin';
  // Some frameworks redirect after they have applied a write, and then only its key keeps it from being applied again.
  const isSafe = differsBySlash(sent.url, url) || (await findKeyedSeconds(route, input)) !== undefined;
  // Rule: a write follows a redirect only for a final slash, or with an idempotency key.
  if (!isSafe) return 'a write follows one only to add or drop a final slash, or with `idempotency`';
  return { ...sent, url };
}

/** What the answer to a write that was sent on, `from` one address `to` another, says of the write. */
export function judgeRedirected(from: URL, to: URL, page: Page): Page {
  // Rule: a write that was redirected may have been applied, whatever its second request meets.
  if (!differsBySlash(from, to)) return keepUnknown(page);
  return page;
}

function keepUnknown(page: Page): Page {
  const doubt = ({ message }: { message: string }) =>
    ({ class: 'ambiguous_completion', message: `after a redirect, ${message}` }) as const;
  if ('ok' in page) return { ok: false, failure: doubt(page.failure), sent: true, mayHaveApplied: true };
  const failure = page.failure && { ...doubt(page.failure), mayHaveApplied: true };
  return { reply: { ...page.reply, mayHaveApplied: true }, failure };
}
