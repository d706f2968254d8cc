// OpenAI's Responses API, which is the only one on which its newest models take tools.
import { createOpenAI } from '@ai-sdk/openai';
import type { Host } from './host.js';

export const host: Host = {
  baseUrl: 'https://api.openai.com/v1',
  create: (id, access) => createOpenAI(access).responses(id),
  describeOptions: ({ effort }) => ({
    openai: {
      // The ledger holds the whole transcript, with the reasoning encrypted, so a resumed job needs nothing of OpenAI's.
      store: false,
      reasoningEffort: effort,
      // The package drops the effort of a model whose name it does not know.
      forceReasoning: effort && true,
    },
  }),
  strictTools: false,
};
