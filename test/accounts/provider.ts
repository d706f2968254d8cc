// An OAuth 2 provider that takes each refresh token once, with an API behind it.
import { createHash, randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { join } from 'node:path';
import { type CommandOptions, startByway } from '../support/command.js';
import { type Seen, serve } from '../support/server.js';

type Tokens = { access_token: string; refresh_token?: string; expires_in?: number; token_type: string };

interface Quirks {
  /** Rewrites the reply that carries new tokens, or answers in its place. The tokens are issued either way. */
  reply?(tokens: Tokens, seen: Seen, response: ServerResponse): unknown;
  /** Answers a refresh token that is not the current one. */
  refuse?(response: ServerResponse): unknown;
  /** Answers a call of the API with a good token. */
  api?(seen: Seen, response: ServerResponse): unknown;
  /** Answers a call of the API with any other token. */
  deny?(response: ServerResponse): unknown;
}

export const JSON_TYPE = { 'content-type': 'application/json' };
const mint = (kind: string) => `${kind}-${randomBytes(12).toString('hex')}`;

export async function startProvider(quirks: Quirks = {}) {
  const grant = { refresh: mint('refresh'), access: mint('access'), challenge: '', refreshes: 0, refusals: 0 };
  const issued = [grant.refresh, grant.access];

  function issue(seen: Seen, response: ServerResponse) {
    const form = new URLSearchParams(seen.body);
    const proof = createHash('sha256')
      .update(String(form.get('code_verifier')))
      .digest('base64url');
    const isRefresh = form.get('grant_type') === 'refresh_token';
    if (isRefresh ? form.get('refresh_token') !== grant.refresh : proof !== grant.challenge) {
      grant.refusals++;
      return quirks.refuse?.(response) ?? response.writeHead(400, JSON_TYPE).end('{"error":"invalid_grant"}');
    }
    if (isRefresh) grant.refreshes++;
    Object.assign(grant, { refresh: mint('refresh'), access: mint('access') });
    issued.push(grant.refresh, grant.access);
    const tokens = { access_token: grant.access, refresh_token: grant.refresh, expires_in: 3600, token_type: 'Bearer' };
    return quirks.reply ? quirks.reply(tokens, seen, response) : tokens;
  }

  const server = await serve((seen, response) => {
    const query = new URLSearchParams(seen.url.split('?')[1]);
    if (seen.path === '/token') return issue(seen, response);
    if (seen.path === '/authorize') {
      grant.challenge = String(query.get('code_challenge'));
      const location = `${query.get('redirect_uri')}?code=${mint('code')}&state=${query.get('state')}&iss=elsewhere`;
      return response.writeHead(302, { location }).end();
    }
    if (seen.headers.authorization === `Bearer ${grant.access}`) return quirks.api?.(seen, response) ?? { id: 1 };
    return quirks.deny?.(response) ?? response.writeHead(401).end(`not ${seen.headers.authorization}`);
  });
  const { url, host } = server;
  return {
    ...server,
    grant,
    issued,
    quirks,
    account: (oauth2: object = {}, secret = 'file:login.json') => ({
      secret,
      hosts: [host],
      auth: { oauth2: { authorizeUrl: `${url}/authorize`, tokenUrl: `${url}/token`, clientId: 'my.app-1', ...oauth2 } },
    }),
    /** A login whose access token is due, or is good for an hour as far as Byway knows. */
    login: (state: 'due' | 'kept') => ({
      refreshToken: grant.refresh,
      accessToken: grant.access,
      issuedAt: 1,
      renewAt: state === 'due' ? 2 : Date.now() + 3_600_000,
    }),
    revokeAccess() {
      grant.access = mint('access');
    },
    count: (path: string) => server.requests.filter((seen) => seen.path === path).length,
  };
}

export const readLogin = (dir: string) => JSON.parse(readFileSync(join(dir, 'login.json'), 'utf8'));

/** Starts `byway login`, and gives the address that it prints. */
export async function startLogin(args: string[], options: CommandOptions) {
  const started = startByway(['login', ...args], options);
  const address = await new Promise<URL>((resolve, reject) => {
    started.child.stderr.on('data', (text: string) => {
      const found = /^ {2}(http\S+)$/m.exec(text)?.[1];
      if (found) resolve(new URL(found));
    });
    void started.done.then(({ stderr }) => reject(new Error(stderr)));
  });
  return { ...started, address };
}
