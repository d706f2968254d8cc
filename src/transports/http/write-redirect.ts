// The one redirect that a write may follow, and what is known of the write afterwards.
import type { AttemptRequest, FailedOutcome } from '../../engine/transport.js';
import { findKeyedSeconds } from '../../language/route.js';
import type { ClassifiedReply } from '../../replies/reply.js';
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
  return isSafe ? { ...sent, url } : 'a write follows one only to add or drop a final slash, or with `idempotency`';
}

/** The first request may have applied the write, so no refusal of the second shows that nothing was applied. */
export function keepUnknown(page: ClassifiedReply | FailedOutcome): ClassifiedReply | FailedOutcome {
  const doubt = ({ message }: { message: string }) =>
    ({ class: 'ambiguous_completion', message: `after a redirect, ${message}` }) as const;
  if ('ok' in page) return { ok: false, failure: doubt(page.failure), sent: true, mayHaveApplied: true };
  const failure = page.failure && { ...doubt(page.failure), mayHaveApplied: true };
  return { reply: { ...page.reply, mayHaveApplied: true }, failure };
}
