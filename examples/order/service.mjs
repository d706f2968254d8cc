// A sample shop with its payment provider, carrier and mail service. A parcel's fate depends on where it is sent.
// Run it with `node examples/order/service.mjs [PORT]`.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const PATHS = ['/orders', '/cancellations', '/charges', '/refunds', '/shipments', '/messages'];
/** What was made, by its idempotency key. */
const made = new Map();

/** Like a real carrier, it reports more than the delivery, and says things twice. */
async function report({ id, notify }) {
  for (const state of ['in_transit', 'delivered', 'delivered']) {
    await sleep(500);
    const request = { method: 'POST', body: new URLSearchParams({ shipment: id, state }) };
    const answer = await fetch(notify, request).then(
      (reply) => reply.text(),
      () => 'nothing: is `byway serve --callback-port 7677` running?',
    );
    console.log(`the carrier reported ${state}, and was told ${answer}`);
  }
}

function make(path, key, body) {
  const thing = { ...body, id: `${path.slice(1, -1)}-${body.order ?? body.id ?? key.slice(0, 6)}` };
  made.set(key, thing);
  console.log(`made ${thing.id}`);
  if (path === '/shipments' && body.to !== 'Bermuda') void report(thing);
  return thing;
}

const server = createServer(async (request, response) => {
  const reply = (status, body) =>
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  const key = request.headers['idempotency-key'];
  const body = await json(request).catch(() => undefined);
  if (!PATHS.includes(request.url)) return reply(404, { error: 'no such path' });
  if (!key || !body) return reply(400, { error: 'send JSON, with an Idempotency-Key' });
  if (body.to === 'Atlantis') return reply(422, { error: 'we do not ship to Atlantis' });
  return reply(200, made.get(key) ?? make(request.url, key, body));
});
server.listen(Number(process.argv[2] ?? 7679), '127.0.0.1', () => {
  console.log(`This is a sample. It listens at http://127.0.0.1:${server.address().port}`);
});
