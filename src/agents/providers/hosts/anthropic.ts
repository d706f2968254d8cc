// Anthropic's Messages API.
import { createAnthropic } from '@ai-sdk/anthropic';
import type { Host } from './host.js';

export const host: Host = {
  baseUrl: 'https://api.anthropic.com/v1',
  create: (id, access) => createAnthropic(access).messages(id),
  describeOptions: ({ effort }) => ({ anthropic: { effort } }),
  cachePoint: { anthropic: { cacheControl: { type: 'ephemeral' } } },
};
