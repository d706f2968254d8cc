// Makes one attempt on a route as the engine would, so that a transport can be tested by itself.

import type { Json, JsonObject } from '../../src/base/json.js';
import type { Contract } from '../../src/core/ledger/contract.js';
import type { AttemptRequest, FailedOutcome, Success } from '../../src/engine/transport.js';
import { accountSchema, type Catalog } from '../../src/language/catalog.js';
import { routeSchema } from '../../src/language/route.js';
import { createSecrets } from '../../src/system/secrets.js';
import { transport as cliTransport } from '../../src/transports/cli/transport.js';
import { transport as functionTransport } from '../../src/transports/function/transport.js';
import { transport as httpTransport } from '../../src/transports/http/transport.js';
import { folder } from '../support/folder.js';

export const SECRET = 's3cret/t0ken+value';

export function routeOf(keys: object) {
  return routeSchema.parse({ id: 'r', does: 'do thing', effect: 'read', priceUsd: 0, ...keys });
}

interface Options {
  input?: JsonObject;
  output?: Json;
  account?: object;
  ms?: number;
  dir?: string;
  request?: Partial<AttemptRequest>;
}

export async function attempt(keys: object, options: Options = {}) {
  const { input = {}, output, account, ms = 60_000, dir = folder() } = options;
  const route = routeOf(keys);
  const hidden = [SECRET];
  const transport = route.http ? httpTransport : route.cli ? cliTransport : functionTransport;
  // Every server here is on loopback, so that mark says nothing about the reply.
  const { fromPrivateHost: _mark, ...outcome } = await transport({
    job: 'job',
    step: 'step',
    route,
    account: account && accountSchema.parse({ secret: 'env:TOKEN', ...account }),
    catalog: { dir } as Catalog,
    contract: { effect: route.effect, input, output } as Contract,
    input,
    key: 'key-12345678',
    deadline: Date.now() + ms,
    signal: AbortSignal.timeout(ms),
    quote: 0,
    meter: { reserve: async () => undefined },
    secrets: createSecrets({}),
    secret: async () => (account ? SECRET : undefined),
    hide: (value) => void hidden.push(value),
    redact: (text) => hidden.reduce((rest, value) => rest.replaceAll(value, '[secret]'), text),
    folder: async () => dir,
    keep: () => Promise.reject(new Error('these transports keep no screenshots')),
    ...options.request,
  });
  return outcome as { ok: boolean } & Partial<Omit<Success, 'ok'> & Omit<FailedOutcome, 'ok'>>;
}
