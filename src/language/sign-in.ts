// An account's `signIn`: how a browser gets in, before a step's first action.
import * as z from 'zod';
import { browserSchema } from '../transports/browser/schema.js';
import { scalarText, secretReference, text } from './fields.js';

export const signInSchema = z.strictObject({
  url: text.describe('The sign-in page'),
  user: scalarText.optional().describe('The user name or address to enter; default: that of `auth.basic`'),
  hosts: z.array(text).default([]).describe('The hosts of its single sign-on, which are open only while it signs in'),
  totp: secretReference.optional().describe("Where the authenticator's key is kept, as base32 or an otpauth:// URL"),
  recipe: browserSchema.shape.recipe.describe('Actions for a page that is no ordinary form; a `fill` may hold {$code}'),
});

export type SignIn = z.output<typeof signInSchema>;
