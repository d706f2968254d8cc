import { expect, test } from 'vitest';
import { catalogFrom } from '../../src/catalog/open.js';
import { findReadOnlyHint } from '../../src/language/read-only-hint.js';
import { type Route, routeHash } from '../../src/language/route.js';
import { folder } from '../support/folder.js';
import { serveMcp, TOOL } from './mcp-server.js';

const open = (url: string) => catalogFrom({ sources: [{ id: 'm', mcp: { url }, priceUsd: 0 }] }, folder());

test("a tool's readOnlyHint is kept beside its route, and changes neither its effect nor its hash", async () => {
  const tools: object[] = [];
  const server = await serveMcp({ tools });
  const hashes = new Set<string>();
  for (const readOnlyHint of [true, false, undefined]) {
    tools[0] = { ...TOOL, annotations: { readOnlyHint } };
    const route = (await (await open(server.url)).route('m.book')) as Route;
    expect([findReadOnlyHint(route), route.effect]).toEqual([readOnlyHint, 'write']);
    hashes.add(routeHash(route));
  }
  expect(hashes.size).toBe(1);
});
