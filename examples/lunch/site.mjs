// A review site with made-up restaurants, built as a single-page app. Usage: node site.mjs [PORT]
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { buildSchema, graphql } from 'graphql';
import { restaurants } from './site/restaurants.mjs';

const PAGE_SIZE = 10;
const script = readFileSync(new URL('site/app.js', import.meta.url));
const schema = buildSchema(`
  type Restaurant { name: String!, rating: Float!, minutes: Int! }
  type Page { nodes: [Restaurant!]!, hasMore: Boolean! }
  type Query { restaurants(cuisine: String!, offset: Int = 0): Page! }
`);

function search({ cuisine, offset }) {
  const found = restaurants.filter((one) => one.cuisine.toLowerCase() === cuisine.toLowerCase());
  return { nodes: found.slice(offset, offset + PAGE_SIZE), hasMore: offset + PAGE_SIZE < found.length };
}

async function runQuery(request) {
  const { query: source, variables: variableValues } = await json(request).catch(() => ({}));
  return graphql({ schema, source: String(source), variableValues, rootValue: { restaurants: search } });
}

const drawShell = ({ scriptsUrl, analyticsUrl }) => `<!doctype html><html lang="en"><meta charset="utf-8">
<title>Lunch reviews</title><link rel="icon" href="data:,">
<style>body { font: 18px sans-serif; margin: 2em } .card { list-style: none; height: 7em }</style>
<body><script src="${scriptsUrl}/app.js" data-analytics="${analyticsUrl}"></script>`;

/**
 * One server stands for the site and for the host of its scripts, which is `localhost` unless `scriptsUrl` names
 * another. `requests` lists what it was asked.
 */
export async function startSite({ port = 0, ...others } = {}) {
  const site = { requests: [], analyticsUrl: 'http://analytics.invalid' };
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url, 'http://site');
    site.requests.push(`${request.method} ${request.headers.host}${pathname}`);
    const send = (type, body) => response.writeHead(200, { 'content-type': `${type}; charset=utf-8` }).end(body);
    if (pathname === '/') send('text/html', drawShell(site));
    else if (pathname === '/app.js') send('text/javascript', script);
    else if (pathname === '/graphql') send('application/json', JSON.stringify(await runQuery(request)));
    else response.writeHead(404).end();
  });
  await new Promise((listening) => server.listen(port, '127.0.0.1', listening));
  const taken = server.address().port;
  const addresses = { port: taken, url: `http://127.0.0.1:${taken}`, scriptsUrl: `http://localhost:${taken}` };
  return Object.assign(site, addresses, others, { close: () => server.close().closeAllConnections() });
}

if (import.meta.url === pathToFileURL(process.argv[1] ?? '').href) {
  console.log(`The review site is at ${(await startSite({ port: Number(process.argv[2] ?? 8787) })).url}`);
}
