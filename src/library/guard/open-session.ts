// Opens a session. It is loaded only by a program that has one.
import { BywayError } from '../../base/errors.js';
import { callRequestSchema } from '../../core/guard/protocol.js';
import { guardTools } from './guard.js';
import { openHost } from './host.js';
import type { Session, SessionOptions } from './session.js';
import { SessionCalls } from './session-calls.js';
import { runStep } from './step.js';

export async function openSession({ catalog, home, url, ...terms }: SessionOptions): Promise<Session> {
  const { data: session, error } = callRequestSchema.shape.session.safeParse(terms);
  if (error) {
    const [issue] = error.issues;
    throw new BywayError('bad_input', ['session', issue?.path.join('.'), issue?.message].filter(Boolean).join(': '));
  }
  const host = await openHost({ catalog, home, url }, session);
  const calls = new SessionCalls(host);
  return {
    guard: ((tools, options) => guardTools(calls, tools, options)) as Session['guard'],
    step: ((step) => calls.keepOpenFor(() => runStep(host, step))) as Session['step'],
    close: () => calls.close(),
  };
}
