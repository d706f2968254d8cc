// An account's `auth`: how a request proves whose it is.
import * as z from 'zod';
import { keyword, scalarText, secretReference, text } from './fields.js';

const oauth2Schema = z.strictObject({
  tokenUrl: text.describe("Where tokens are issued; it must be within the account's `hosts`"),
  clientId: text.describe("The client's id"),
  scopes: z.array(text).optional().describe('The scopes to ask for'),
  audience: text.optional().describe('For providers that want one'),
  clientAuth: keyword(['basic', 'body'])
    .default('basic')
    .describe('Whether the client secret goes in a header or in the body'),
  authorizeUrl: text.optional().describe("Where a person signs in, by `byway login`; the account's `secret` keeps it"),
  clientSecret: secretReference.optional().describe('With `authorizeUrl`: the client secret; a public client has none'),
  authorizeParams: z.record(text, scalarText).optional().describe('Further parameters of `authorizeUrl`'),
  redirectUri: text.optional().describe('Where `byway login` listens; default: http://127.0.0.1 on a free port'),
});

export const authSchema = z.union([
  keyword(['bearer', 'none']),
  z.strictObject({
    header: text.describe('The header that carries the secret'),
    prefix: z.string().default('').describe('Goes before the secret'),
  }),
  z.strictObject({
    basic: z.string().describe('The user name. The secret is the password, unless this holds {$secret}'),
    password: z.string().optional().describe('A fixed password, where the user name holds {$secret}; default: empty'),
  }),
  z.strictObject({
    oauth2: oauth2Schema.describe("A person's login, or with no `authorizeUrl`, client credentials"),
  }),
  z.strictObject({
    sigv4: z
      .strictObject({
        service: text.describe('Its name in a signature, such as execute-api or s3'),
        region: text.describe('Such as us-east-1'),
      })
      .describe('Signs each request with the usual AWS credentials; the account has no `secret`'),
  }),
]);

export type OAuth2 = z.output<typeof oauth2Schema>;
export type Login = OAuth2 & { authorizeUrl: string };
type MaybeAccount = { auth: z.output<typeof authSchema> } | undefined;

export function findOAuth2(account: MaybeAccount): OAuth2 | undefined {
  return typeof account?.auth === 'object' && 'oauth2' in account.auth ? account.auth.oauth2 : undefined;
}

/** The settings of an account that a person signs in to. Its secret holds a refresh token, which no route may get. */
export function findLogin(account: MaybeAccount): Login | undefined {
  const oauth2 = findOAuth2(account);
  return oauth2?.authorizeUrl === undefined ? undefined : { ...oauth2, authorizeUrl: oauth2.authorizeUrl };
}

export function findSigV4(account: MaybeAccount): { service: string; region: string } | undefined {
  return typeof account?.auth === 'object' && 'sigv4' in account.auth ? account.auth.sigv4 : undefined;
}

/** The command that signs an account in, for a message. */
export const formatLogin = (account = 'ACCOUNT'): string => `\`byway login ${account}\``;
