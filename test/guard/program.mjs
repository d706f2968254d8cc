// A program with one guarded write. Its argument is JSON: { place, provider, order, confirms?, diesAfter? }.
import { GuardError, session, toolContext } from '../../dist/index.js';

const { place, provider, order, confirms, diesAfter } = JSON.parse(process.argv[2]);
const dieIf = (moment) => moment === diesAfter && process.kill(process.pid, 'SIGKILL');
const ask = async (path, init) => (await fetch(provider + path, init)).json();

async function refund(input) {
  const { key } = toolContext();
  await ask('/begin');
  dieIf('begun');
  const made = await ask('/refunds', { method: 'POST', body: JSON.stringify({ ...input, key }) });
  dieIf('sent');
  return made;
}

const confirm = async (_input, { key }) => (await ask('/refunds')).find((one) => one.key === key);
const work = await session(place);
const tools = work.guard({ refund }, { refund: confirms ? { confirm, absentAfterSeconds: 0 } : {} });
await ask('/ready');
try {
  const result = await tools.refund({ order });
  dieIf('returned');
  console.log(JSON.stringify({ result }));
} catch (error) {
  if (!(error instanceof GuardError)) throw error;
  console.log(JSON.stringify({ reason: error.reason, message: error.message, id: error.receipt.id }));
}
await work.close();
