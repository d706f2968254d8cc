// An entry of the catalog's `models`.
import * as z from 'zod';
import { secretReference, text, usd } from './fields.js';

export const modelSchema = z.strictObject({
  id: text.optional().describe("The model's id at its provider"),
  usdPerMTok: z
    .strictObject({
      input: usd.describe('For tokens sent'),
      output: usd.describe('For tokens generated'),
      cacheRead: usd.optional().describe('For tokens read from the cache'),
      cacheWrite: usd.optional().describe('For tokens written to the cache'),
    })
    .optional()
    .describe('Its prices, in dollars for a million tokens'),
  maxTokens: z.int().min(1).optional().describe('The most output of one call'),
  baseUrl: text.optional().describe('An OpenAI-compatible endpoint, in place of Bedrock'),
  secret: secretReference.optional().describe('The key for `baseUrl`: env:NAME, file:PATH or secretsmanager:NAME'),
});

export type ModelSettings = z.output<typeof modelSchema>;
