// One attempt on an `http` route, through all its pages.

import { basename, join } from 'node:path';
import { messageOf } from '../../base/errors.js';
import { credentialProblem, needsSecret } from '../../core/routing/route-secret.js';
import type { AttemptRequest, FailedOutcome, Outcome, Transport } from '../../engine/transport.js';
import { percentEncode } from '../../language/placeholders.js';
import { valuesFor } from '../../language/route.js';
import { judgeReply, type Pager } from '../../replies/judge-reply.js';
import { notSent } from '../../replies/outcomes.js';
import { classifyUnsent } from '../failures.js';
import { fetchWhenReady } from './accepted.js';
import { Call, readsSavedBody } from './call.js';
import type { Message } from './exchange.js';
import { redirectMessage } from './links.js';
import { buildMessage } from './message.js';
import { fillFileNames } from './payload.js';

interface Plan {
  secret: string | undefined;
  first: Message;
  saveTo: string | undefined;
}

async function prepare(request: AttemptRequest<'http'>): Promise<Plan | FailedOutcome> {
  const { route, account, input, key } = request;
  const { http } = route;
  const problem = credentialProblem(route, account);
  if (problem) return notSent('route_unavailable', problem);
  try {
    const secret = needsSecret(route, account) ? await request.secret() : undefined;
    if (secret !== undefined && http.url.includes('{$secret}')) request.hide(percentEncode(secret));
    const first = await buildMessage(request, input, secret);
    const [name] = http.saveAs === undefined ? [] : await fillFileNames(http.saveAs, valuesFor(route, input, { key }));
    return { secret, first, saveTo: name && join(await request.folder(), name) };
  } catch (error) {
    return classifyUnsent(error);
  }
}

/** `from` is the address of the last page, against which a relative link is resolved. */
function createPager(request: AttemptRequest<'http'>, { secret, first }: Plan, call: Call, from = first.url): Pager {
  return {
    inputs: [],
    async fetchPage(nextPage, input) {
      const message =
        nextPage.by === 'link'
          ? redirectMessage(request, first, from, nextPage.url)
          : await buildMessage(request, input, secret).catch(messageOf);
      if (typeof message === 'string') return message;
      if (nextPage.by === 'link' && message.url.href === first.url.href) return 'it leads back to the first page';
      const page = await call.page(first, message);
      if ('reply' in page) from = page.reply.url ?? from;
      return page;
    },
  };
}

async function fetchAndJudge(request: AttemptRequest<'http'>, plan: Plan, call: Call): Promise<Outcome> {
  const page = await fetchWhenReady(request, call, plan.first, await call.page(plan.first));
  if ('ok' in page) return { ...page, sent: call.sent };
  // A further page would replace the saved file.
  const pager = plan.saveTo ? undefined : createPager(request, plan, call, page.reply.url);
  const outcome = await judgeReply(request, page.reply, page.failure, pager);
  if (!outcome.ok || !plan.saveTo) return outcome;
  return { ...outcome, result: readsSavedBody(request) ? outcome.result : null, files: [basename(plan.saveTo)] };
}

export const transport: Transport<'http'> = async (request) => {
  const plan = await prepare(request);
  if ('ok' in plan) return plan;
  const call = new Call(request, plan.saveTo);
  const outcome = await fetchAndJudge(request, plan, call);
  // What an account reads is private wherever it comes from.
  return call.hasReachedPrivateHost && !request.account ? { ...outcome, fromPrivateHost: true } : outcome;
};

declare module '../../engine/transport.js' {
  interface Transports {
    http: typeof transport;
  }
}
