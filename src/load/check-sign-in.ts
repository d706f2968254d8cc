// What is wrong with an account's `signIn` that its schema cannot tell.
import { parseWebUrl, secretMayGo } from '../base/hosts.js';
import type { Json } from '../base/json.js';
import { findOAuth2 } from '../language/auth.js';
import type { Account } from '../language/catalog.js';
import { placeholdersIn } from '../language/placeholders.js';
import { checkWebAddress } from '../language/route-kind.js';
import type { BrowserAction } from '../transports/browser/schema.js';
import type { Findings } from './findings.js';

function checkAction({ fill, ...rest }: BrowserAction, hasTotp: boolean, found: Findings): void {
  if (rest.commit) found.add(['commit'], 'a sign-in is no write, so remove `commit`');
  if (rest.download ?? rest.upload) found.add([], 'a sign-in has no files');
  const typed = placeholdersIn(fill?.value);
  const others = placeholdersIn({ ...rest, fill: { ...fill, value: '' } } as Json);
  for (const name of [...others, ...typed.filter((one) => one !== '$secret' && one !== '$code')])
    found.add([], `{${name}} cannot stand here: a sign-in has only {$secret} and {$code}, in a fill's value`);
  if (typed.includes('$code') && !hasTotp) found.add(['fill', 'value'], '{$code} needs `totp`');
}

export function checkSignIn(account: Account, found: Findings): void {
  const { signIn, secret, hosts } = account;
  if (!signIn) return;
  const here = found.within('signIn');
  if (secret === undefined) here.add([], "needs the account's `secret`, which is the password");
  if (findOAuth2(account)) here.add([], 'needs a password, and the secret of `oauth2` is none; use a second account');
  if (hosts.length === 0) here.add([], "needs the account's `hosts`, the site that it signs in to");
  else if (parseWebUrl(signIn.url) && !secretMayGo(signIn.url, [...hosts, ...signIn.hosts]))
    here.add(
      ['url'],
      "the password goes there, so it must use https and be in the account's `hosts` or `signIn.hosts`",
    );
  checkWebAddress(['url'], signIn.url, here);
  here.hosts(['hosts'], signIn.hosts);
  for (const [index, action] of (signIn.recipe ?? []).entries())
    checkAction(action, signIn.totp !== undefined, here.within('recipe', index));
}
