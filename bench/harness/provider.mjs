// The service that the timed work calls. It runs in a process of its own, and answers at once.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { median, range } from './measure.mjs';

let served = 0;
let refusedAt;
let gaps = [];
const lists = new Map();

function listOf(count) {
  if (!lists.has(count))
    lists.set(count, JSON.stringify(range(count).map((n) => ({ n, name: `item ${n}`.padEnd(80, '.') }))));
  return lists.get(count);
}

const server = createServer((request, response) => {
  if (refusedAt !== undefined) gaps.push(performance.now() - refusedAt);
  refusedAt = undefined;
  const [, kind, number, page] = request.url.split('/');
  const n = Number(number);
  response.setHeader('content-type', 'application/json');
  if (kind === 'dead') {
    refusedAt = performance.now();
    response.writeHead(404).end('{"message":"Not Found"}');
  } else if (kind === 'lists') {
    response.end(listOf(n));
  } else if (kind === 'pages') {
    served++;
    // Equal outputs would be stored only once.
    response.end(listOf(n).replace('item 0', `page ${page}`));
  } else {
    served++;
    response.end(JSON.stringify({ n, name: `item ${n}` }));
  }
});
server.keepAliveTimeout = 600_000;

export async function listen() {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}

/** Fails unless exactly so many items were asked for since the last call, so that no contestant wins by skipping work. */
export function expect(count) {
  if (served !== count) throw new Error(`${served} items were asked for, not ${count}`);
  served = 0;
}

/** The median time from a 404 to the next request, since the last call. */
export function gap(count) {
  if (gaps.length !== count) throw new Error(`${gaps.length} requests followed a dead route, not ${count}`);
  const middle = median(gaps);
  gaps = [];
  return middle;
}
