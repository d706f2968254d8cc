// One Lambda instance: loads a handler, then answers one invocation at a time. Usage: FILE EXPORT
import { pathToFileURL } from 'node:url';

let ahead = 0;
const { now } = Date;
Date.now = () => now() + ahead;

const loading = import(pathToFileURL(process.argv[2]).href);
process.on('disconnect', () => process.exit());
process.on('message', async ({ event, deadline, aheadMs }) => {
  ahead = aheadMs;
  try {
    const handler = (await loading)[process.argv[3]];
    process.send({ result: (await handler(event, { getRemainingTimeInMillis: () => deadline - now() })) ?? null });
  } catch (error) {
    process.send({ error: { errorType: error.name, errorMessage: error.message } });
  }
});
