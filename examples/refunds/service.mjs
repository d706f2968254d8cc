// A sample payment provider on the loopback address. It has a rate limit, and it fails in the ways that real ones do.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const PER_SECOND = 100;
const BUSY_EVERY = 350;
const refunds = [];
const tried = new Set();
const window = { second: 0, requests: 0 };
let requests = 0;

/** The limit is shared with other customers, so now and then it is reached however slowly the requests come. */
function isOverLimit() {
  requests += 1;
  const second = Math.floor(Date.now() / 1000);
  if (second !== window.second) Object.assign(window, { second, requests: 0 });
  window.requests += 1;
  return window.requests > PER_SECOND || requests % BUSY_EVERY === 0;
}

/** Some orders meet a fault the first time that they are sent. */
function chooseFault(order) {
  const isFirst = !tried.has(order);
  tried.add(order);
  const faults = { 7: 'error before paying', 19: 'error after paying', 31: 'no reply after paying' };
  return isFirst ? faults[Number(order.replace(/\D/g, '')) % 50] : undefined;
}

const server = createServer(async (request, response) => {
  const reply = (status, body, headers) =>
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
  const { pathname, searchParams } = new URL(request.url, 'http://127.0.0.1');
  if (pathname === '/statement') return reply(200, refunds);
  if (pathname !== '/refunds') return reply(404, { error: 'no such path' });
  if (isOverLimit()) return reply(429, { error: 'too many requests' }, { 'retry-after': '1' });
  if (request.method === 'GET') {
    const order = searchParams.get('order');
    const ofOrder = refunds.filter((refund) => refund.order === order);
    return reply(200, ofOrder);
  }

  const asked = await json(request).catch(() => undefined);
  if (typeof asked?.order !== 'string') return reply(400, { error: 'send an order and an amount as JSON' });
  const fault = chooseFault(asked.order);
  if (fault === 'error before paying') return reply(500, { error: 'internal error' });
  const refund = { ...asked, id: `re_${refunds.length + 1}` };
  refunds.push(refund);
  if (fault === 'error after paying') return reply(502, { error: 'bad gateway' });
  if (fault === 'no reply after paying') return response.destroy();
  return reply(201, refund);
});

server.listen(Number(process.env.PORT ?? 7680), '127.0.0.1', () =>
  console.log(`Listening on http://127.0.0.1:${server.address().port}`),
);
