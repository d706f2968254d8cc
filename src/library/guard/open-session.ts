// Opens a session. It is loaded only by a program that has one.
import { BywayError } from '../../base/errors.js';
import { callRequestSchema } from '../../core/guard/protocol.js';
import { guardTools } from './guard.js';
import { openHost } from './host.js';
import type { Session, SessionOptions } from './session.js';
import { SessionCalls } from './session-calls.js';
import { runStep } from './step.js';

/** A variable that is not set must not pass for one of these being left out. */
const WITHOUT = {
  key: 'share one session with all other work that has no key',
  url: 'keep the record on this machine, where no other instance sees it',
};

export async function openSession(options: SessionOptions): Promise<Session> {
  for (const name of ['key', 'url'] as const) {
    if (name in options && options[name] === undefined)
      throw new BywayError(
        'bad_input',
        `session: ${name}: it is undefined. Give it, or leave it out to ${WITHOUT[name]}`,
      );
  }
  const { catalog, home, url, ...terms } = options;
  const { data: session, error } = callRequestSchema.shape.session.safeParse(terms);
  if (error) {
    const [issue] = error.issues;
    throw new BywayError('bad_input', ['session', issue?.path.join('.'), issue?.message].filter(Boolean).join(': '));
  }
  const open = () => openHost({ catalog, home, url }, session);
  const host = await open();
  const calls = new SessionCalls(host, open);
  return {
    guard: ((tools, options) => guardTools(calls, tools, options)) as Session['guard'],
    step: ((step) => calls.keepOpenFor(() => runStep(host, step))) as Session['step'],
    close: () => calls.close(),
  };
}
