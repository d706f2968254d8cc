// An attempt's first request is paid for before it starts. Each further page, redirect or repeat is paced and paid for here.
import type { AttemptRequest, FailedOutcome } from '../engine/transport.js';

export async function payAndSend<Result>(
  { quote, meter, further }: Pick<AttemptRequest, 'quote' | 'meter' | 'further'>,
  send: () => Promise<Result>,
  hasLeft: (result: Result) => boolean,
): Promise<Result | FailedOutcome> {
  await further?.prepare();
  if (quote === 0) return send();
  const reservation = await meter.reserve(quote);
  if (!reservation) {
    const failure = { class: 'budget', message: 'a further request would pass the ceiling' } as const;
    return { ok: false, failure, sent: false, mayHaveApplied: false };
  }
  const result = await send();
  await reservation.settle(hasLeft(result) ? quote : 0);
  return result;
}
