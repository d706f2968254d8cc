import { expect, test } from 'vitest';
import { serveMcp, TOOL } from '../sources/mcp-server.js';
import { embedded } from '../support/engine.js';

async function withTool(name: string, readOnlyHint?: boolean) {
  const server = await serveMcp({ tools: [{ ...TOOL, name, annotations: { readOnlyHint } }] });
  return { server, ...(await embedded({ sources: [{ id: 'm', mcp: { url: server.url }, priceUsd: 0 }] })) };
}

const job = (more = {}) => ({ steps: [{ id: 'read', do: 'get booking', output: { id: 'integer' }, ...more }] });

test('a tool that says it only reads is not called until a person approves that, once for all jobs', async () => {
  const { server, run, answer } = await withTool('get_booking', true);
  expect((await run(job({ maxRisk: -1 }))).status).toBe('failed');
  const { id, waiting } = await run(job());
  expect([waiting?.question, server.listCalls()]).toEqual([expect.stringContaining('only its server says'), []]);
  expect(await answer(id, 'approve')).toMatchObject({ output: { id: 1 } });
  expect(await run(job({ output: { id: 'number' } }))).toMatchObject({ status: 'succeeded', answers: [] });
});

test('a search asks before it tries such a tool, and never tries one that does not say so', async () => {
  const silent = await withTool('fetch_booking');
  expect([(await silent.run(job({ recover: 'search' }))).status, silent.server.listCalls()]).toEqual(['failed', []]);

  const { server, run, answer } = await withTool('fetch_booking', true);
  const { id } = await run(job({ recover: 'search' }));
  expect(server.listCalls()).toEqual([]);
  expect((await answer(id, 'approve')).waiting?.question).toContain('It gave: {"id":1}');
  expect(await answer(id, 'approve')).toMatchObject({ output: { id: 1 } });
  expect(await run(job({ recover: 'search' }))).toMatchObject({ status: 'succeeded', answers: [] });
});
