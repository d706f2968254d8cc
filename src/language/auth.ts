// An account's `auth`: how a request proves whose it is.
import * as z from 'zod';
import { keyword, text } from './fields.js';

export const authSchema = z.union([
  keyword(['bearer', 'none']),
  z.strictObject({
    header: text.describe('The header that carries the secret'),
    prefix: z.string().default('').describe('Goes before the secret'),
  }),
  z.strictObject({ basic: z.string().describe('The user name; the secret is the password') }),
  z.strictObject({
    oauth2: z
      .strictObject({
        tokenUrl: text.describe("Where tokens are issued; it must be within the account's `hosts`"),
        clientId: text.describe("The client's id"),
        scopes: z.array(text).optional().describe('The scopes to ask for'),
        audience: text.optional().describe('For providers that want one'),
        clientAuth: keyword(['basic', 'body'])
          .default('basic')
          .describe('Whether the client secret goes in a header or in the body'),
      })
      .describe('Client credentials; the secret is the client secret'),
  }),
]);
