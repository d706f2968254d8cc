// An account that a person signs in to, and the way to its secrets.
import { BywayError } from '../../../base/errors.js';
import type { Secrets } from '../../../engine/ports.js';
import { findLogin, type Login } from '../../../language/auth.js';
import type { Account } from '../../../language/catalog.js';
import { createSecrets } from '../../../system/secrets.js';
import type { Client } from './token-endpoint.js';

export interface LoginAccount {
  name: string | undefined;
  oauth2: Login;
  hosts: readonly string[];
  /** Where the login is kept. */
  reference: string;
  dir: string;
  secrets: Secrets;
  hide(value: string): void;
}

/** Undefined for an account of another kind. */
export function openLoginAccount(
  name: string | undefined,
  account: Account | undefined,
  {
    dir,
    secrets = createSecrets(),
    hide = () => {},
  }: { dir: string } & Partial<Pick<LoginAccount, 'secrets' | 'hide'>>,
): LoginAccount | undefined {
  const oauth2 = findLogin(account);
  if (!oauth2 || account?.secret === undefined) return undefined;
  return { name, oauth2, hosts: account.hosts, reference: account.secret, dir, secrets, hide };
}

export async function openClient({ oauth2, hosts, dir, secrets, hide }: LoginAccount): Promise<Client> {
  const secret = oauth2.clientSecret && (await secrets.resolve(oauth2.clientSecret, dir));
  if (oauth2.clientSecret && !secret)
    throw new BywayError('bad_input', `the client secret ${oauth2.clientSecret} is missing or empty`);
  return { oauth2, hosts, secret, hide };
}
