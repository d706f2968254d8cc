import { describe, test } from 'vitest';
import { folder } from '../support/folder.js';
import { cases } from './cases.mjs';

describe.for(['ai-sdk', 'openai-agents', 'langchain'])('%s', (sdk) => {
  test.for(Object.keys(cases))('%s', async (name) => {
    await cases[name]({ driver: await import(`./drivers/${sdk}.mjs`), home: folder() });
  });
});
