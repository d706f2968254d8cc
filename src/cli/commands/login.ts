// `byway login` signs a person in to an account's provider, and keeps the login in the account's secret.
import type { Command } from 'commander';
import { BywayError, messageOf } from '../../base/errors.js';
import { own } from '../../base/json.js';
import { findLogin } from '../../language/auth.js';
import type { Catalog } from '../../language/catalog.js';
import { type LoginAccount, openLoginAccount } from '../../transports/http/oauth/login-account.js';
import type { Context } from '../context.js';
import { examples } from '../flags.js';
import { line } from '../view/style.js';

export function define(command: Command, context: Context): void {
  command
    .description("sign in to an account's provider by OAuth 2, and keep the login in the account's secret")
    .argument('<account>', 'an account with auth.oauth2.authorizeUrl')
    .option('--replace', 'write over a secret that holds anything other than a login')
    .addHelpText('after', examples('login google'))
    .action((name: string, { replace = false }: { replace?: boolean }) =>
      logIn(context, name, replace).catch((error: unknown) => {
        // Secrets Manager's failures are no fault of Byway's, and need no stack trace.
        throw error instanceof BywayError ? error : new BywayError('storage', messageOf(error));
      }),
    );
}

function findAccount({ settings: { accounts }, dir, file }: Catalog, name: string): LoginAccount {
  const account = own(accounts, name);
  const opened = openLoginAccount(name, account, { dir });
  if (opened) return opened;
  const cause = account ? `the account ${name} has no \`auth.oauth2.authorizeUrl\`` : `there is no account ${name}`;
  const others = Object.keys(accounts).filter((other) => findLogin(accounts[other]));
  const hint = others.length > 0 ? `. You can sign in to ${others.join(', ')}` : '';
  throw new BywayError('bad_input', `${file ?? 'no byway.yaml was found'}: ${cause}${hint}`);
}

async function logIn(context: Context, name: string, mayReplace: boolean): Promise<void> {
  if (context.flags.url !== undefined) {
    const advice = "Run it without --url, with the server's catalog and the right to write the account's secret";
    throw new BywayError(
      'bad_input',
      `a login goes straight to the account's secret, and through no server. ${advice}`,
    );
  }
  const account = findAccount(await context.catalog(), name);
  const { beginCodeFlow, checkPlace } = await import('../../transports/http/oauth/code-flow.js');
  await checkPlace(account, mayReplace);
  const redirect = await (await import('../redirect.js')).openRedirect(account.oauth2.redirectUri);
  try {
    const flow = await beginCodeFlow(account, redirect.uri);
    const when = redirect.isListening ? 'If the browser is on another machine, its' : 'Its';
    process.stderr.write(
      `Open this address in a browser, and sign in:\n\n  ${flow.url}\n\n${when} last page will not load. Paste that page's address here.\n`,
    );
    const isRenewable = (await flow.finish(await redirect.receive(flow.isAnswer))).refreshToken !== undefined;
    const remark = isRenewable ? '' : ' It came with no refresh token, so sign in again when the provider ends it.';
    const done = `Signed in. The login of ${name} is kept in ${account.reference}.${remark}`;
    context.print({ account: name, secret: account.reference, renewable: isRenewable }, () => line(done, 1000));
  } finally {
    redirect.close();
  }
}
