// A provider that takes ten writes in each second and refuses the rest. It runs in a process of its own.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

let record;

const server = createServer(async (request, response) => {
  const body = await text(request);
  const second = Math.floor(Date.now() / 1000);
  if (second !== record.second) Object.assign(record, { second, used: 0 });
  if (++record.used > record.perSecond) {
    record.refused++;
    return response.writeHead(429, record.headers).end();
  }
  response.setHeader('content-type', 'application/json');
  response.end(JSON.stringify({ id: record.made.push(body) }));
});

export async function listen() {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}

export function reset(perSecond, headers) {
  record = { perSecond, headers, made: [], refused: 0 };
}

export const tally = () => ({ made: record.made.length, distinct: new Set(record.made).size, refused: record.refused });
