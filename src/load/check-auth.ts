// What is wrong with an account's `auth` that its schema cannot tell.
import { isLoopback, parseWebUrl, secretMayGo } from '../base/hosts.js';
import { findLogin, findOAuth2, findSigV4, formatLogin, type Login } from '../language/auth.js';
import type { Account } from '../language/catalog.js';
import { checkWebAddress } from '../language/route-kind.js';
import type { Findings } from './findings.js';

const LOGIN_KEYS = ['clientSecret', 'authorizeParams', 'redirectUri'] as const;
/** `byway login` sets these itself, and the flow is safe only with its values. */
const OWN_PARAMS = ['response_type', 'client_id', 'redirect_uri', 'state', 'code_challenge', 'code_challenge_method'];

function checkLogin(name: string, { secret, hosts }: Account, login: Login, account: Findings): void {
  if (secret === undefined || secret.startsWith('env:')) {
    const cause = secret
      ? 'a refresh token cannot be kept in a variable, since Byway must store each new one that the provider gives'
      : 'a login needs a `secret` to be kept in';
    const remedy = `write \`secret: file:PATH\` or \`secretsmanager:NAME\`, then run ${formatLogin(name)}`;
    account.add(secret ? ['secret'] : [], `${cause}; ${remedy}`);
  }
  const found = account.within('auth', 'oauth2');
  if (secret !== undefined && login.clientSecret === secret)
    found.add(['clientSecret'], "the account's `secret` is where the login is written, so give that another place");
  checkWebAddress(['authorizeUrl'], login.authorizeUrl, found);
  if (parseWebUrl(login.tokenUrl) && !secretMayGo(login.tokenUrl, hosts))
    found.add(['tokenUrl'], "the refresh token goes there, so it must use https and be within the account's `hosts`");
  for (const param of Object.keys(login.authorizeParams ?? {})) {
    if (OWN_PARAMS.includes(param)) found.add(['authorizeParams', param], 'Byway sets this parameter itself');
  }
  if (login.redirectUri === undefined) return;
  const redirect = parseWebUrl(login.redirectUri);
  if (!redirect || (redirect.protocol === 'http:' && !isLoopback(redirect)))
    found.add(['redirectUri'], 'expected a URL on loopback, such as http://127.0.0.1:8976/, or an https one');
}

export function checkAuth(name: string, account: Account, found: Findings): void {
  const { auth, secret, hosts } = account;
  const oauth2 = findOAuth2(account);
  const login = findLogin(account);
  checkWebAddress(['auth', 'oauth2', 'tokenUrl'], oauth2?.tokenUrl, found);
  if (login) checkLogin(name, account, login, found);
  for (const key of LOGIN_KEYS) {
    if (login || oauth2?.[key] === undefined) continue;
    const cause = "goes with `authorizeUrl`; for client credentials, the account's `secret` is the client secret";
    found.add(['auth', 'oauth2', key], cause);
  }
  if (typeof auth === 'object' && 'basic' in auth && auth.password !== undefined && !auth.basic.includes('{$secret}'))
    found.add(['auth', 'password'], 'goes with `basic: "{$secret}"`; otherwise the secret is the password');
  if (!findSigV4(account)) return;
  if (secret !== undefined) found.add(['secret'], 'sigv4 signs with the usual AWS credentials, so remove `secret`');
  if (hosts.length === 0) found.add(['auth', 'sigv4'], 'needs `hosts`, the only places that signed requests go');
}
