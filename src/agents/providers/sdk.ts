// Every provider but Bedrock. A package of the AI SDK writes the request and reads the reply; Byway sends it, since
// `fetch` would follow a redirect with the key, pass the proxy by, and send again by itself after a 421.
import { request } from 'undici';
import { messageOf } from '../../base/errors.js';
import { isObject } from '../../base/json.js';
import { LIMITS } from '../../base/limits.js';
import { Redactor } from '../../base/redact.js';
import { retryAtOf } from '../../replies/retry-time.js';
import { dispatcherFor } from '../../system/dispatcher.js';
import type { ChosenModel } from '../model-settings.js';
import type { Host } from './hosts/host.js';
import { classifyFailure, type FailedRequest, type Provider } from './provider.js';
import { fromResult, toCallOptions } from './sdk-messages.js';

/** Google gives the wait in the body of a 429. */
const RETRY_DELAY = /"retryDelay":\s*"([\d.]+)s"/;

type Exchange = { reply: string } | FailedRequest;

/** The reply as the package should read it. Undefined if it is no reply, as an error under a 200 is none. */
function mendReply(text: string, host: Host): string | undefined {
  try {
    const body: unknown = JSON.parse(text, host.mendReply);
    return isObject(body) && !body.error ? JSON.stringify(body) : undefined;
  } catch {
    return undefined;
  }
}

export function openSdk(model: ChosenModel, host: Host, apiKey = ''): Provider {
  const base = new URL(model.baseUrl ?? host.baseUrl ?? '');
  const baseURL = base.origin + base.pathname.replace(/(\/chat\/completions|\/responses|\/messages)?\/*$/, '');
  const dispatcher = dispatcherFor(base, { maxResponseSize: LIMITS.responseBytes, headersTimeout: 0 });
  const redactor = new Redactor();
  redactor.add(apiKey);

  async function post(url: string, init: RequestInit, signal: AbortSignal): Promise<Exchange> {
    const body = String(init.body);
    const headers = Object.fromEntries(new Headers(init.headers));
    const response = await request(url + base.search, { method: 'POST', headers, body, signal, dispatcher });
    const { statusCode: status } = response;
    const text = await response.body.text();
    const reply = status === 200 ? mendReply(text, host) : undefined;
    if (reply !== undefined) return { reply };
    const reworded = status === 400 ? host.rewordRequest?.(body, text) : undefined;
    if (reworded) return post(url, { ...init, body: reworded }, signal);
    const retryAfter = String(response.headers['retry-after'] ?? RETRY_DELAY.exec(text)?.[1] ?? '');
    return { message: `${status} ${text}`, status, retryAt: retryAtOf({ 'retry-after': retryAfter }) };
  }

  return async (prompt, maxOutputTokens, signal) => {
    const sent: { exchange?: Exchange } = {};
    const send: typeof fetch = async (url, init = {}) => {
      if (sent.exchange) throw new Error('a reservation pays for one request');
      sent.exchange = await post(String(url), init, signal).catch((error) => ({ message: messageOf(error), error }));
      if ('reply' in sent.exchange) return new Response(sent.exchange.reply);
      throw new Error('the request failed');
    };
    try {
      const options = { ...toCallOptions(prompt, model, host), maxOutputTokens };
      return fromResult(await host.create(model.id, { baseURL, apiKey, fetch: send }).doGenerate(options), model, host);
    } catch (error) {
      // With no exchange, the package itself refused the request.
      const { exchange = { message: messageOf(error), status: 400 } } = sent;
      if ('reply' in exchange) return { kind: 'replied', reply: { content: [], stop: 'malformed' } };
      const message = redactor.text(exchange.message).replace(/\s+/g, ' ');
      return classifyFailure({ ...exchange, message }, model, `Check the \`secret\` of ${model.place}.`);
    }
  };
}
