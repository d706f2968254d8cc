// Google's Gemini API.
import { createGoogleGenerativeAI } from '@ai-sdk/google';
import type { Host } from './host.js';

export const host: Host = {
  baseUrl: 'https://generativelanguage.googleapis.com/v1beta',
  create: (id, access) => createGoogleGenerativeAI(access).chat(id),
  describeOptions: ({ effort }) => ({ google: { thinkingConfig: effort && { thinkingLevel: effort } } }),
  // Given this token, the package would send further requests, for which no money is reserved.
  mendReply: (key, value) => (key === 'continuationToken' ? undefined : value),
};
