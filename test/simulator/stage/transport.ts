// Carries an attempt to the post office, and has the real reading judge each reply and ask for further pages.
import type { JsonObject } from '../../../src/base/json.js';
import type { Transport } from '../../../src/engine/transport.js';
import { fillUrl } from '../../../src/language/placeholders.js';
import { valuesFor } from '../../../src/language/route.js';
import { classifyStatus } from '../../../src/replies/http-status.js';
import { judgeReply } from '../../../src/replies/judge-reply.js';
import { noReply, notSent } from '../../../src/replies/outcomes.js';
import type { Page } from '../../../src/transports/http/call.js';
import { judgeRedirected, redirectWrite } from '../../../src/transports/http/write-redirect.js';
import type { Random } from '../random.js';
import type { Process } from '../time.js';
import type { Call, Message, PostOffice } from './post-office.js';

export function transportTo(office: PostOffice, process: Process, random: Random): Transport {
  return async (request) => {
    const { job, step, key, quote, route, meter, signal } = request;
    const isWrite = route.effect === 'write';
    const aborted = new Promise<'silence'>((resolve) => signal.addEventListener('abort', () => resolve('silence')));
    const urlFor = (input: JsonObject) => new URL(fillUrl(route.http?.url ?? '', valuesFor(route, input)));

    async function send(url: URL): Promise<Page> {
      if (process.isDead) return new Promise(() => {});
      const message = isWrite ? (request.input as unknown as Message) : undefined;
      const call: Call = { url, job, step, key, micros: quote, process, message };
      const response = office.receive(call);
      const arrives = response === 'silence' ? aborted : process.sleep(random.between(5, 200)).then(() => response);
      const heard = await (response === 'refused' ? arrives : Promise.race([arrives, aborted]));
      if (heard === 'refused') return notSent('transient', 'connection refused');
      if (typeof heard === 'string') return noReply(request, heard, heard === 'silence');
      call.wasHeard = true;
      const reply = { status: 200, headers: {}, url, ...heard };
      return { reply, failure: classifyStatus(reply.status, reply.headers, isWrite) };
    }

    async function followWrite(url: URL, page: Page): Promise<Page> {
      if ('ok' in page || page.reply.status !== 307) return page;
      const head = { status: 307, headers: page.reply.headers ?? {} };
      const next = await redirectWrite(request, { method: 'POST', url, headers: {} }, head);
      return typeof next === 'string' ? page : judgeRedirected(url, next.url, await send(next.url));
    }

    const url = urlFor(request.input);
    const first = await followWrite(url, await send(url));
    if ('ok' in first) return first;
    return judgeReply(request, first.reply, first.failure, {
      inputs: [],
      async fetchPage(turn, input) {
        if (quote > 0 && !(await meter.reserve(quote))) return notSent('budget', 'no money for a further page');
        return send(turn.by === 'link' ? new URL(turn.url) : urlFor(input));
      },
    });
  };
}
