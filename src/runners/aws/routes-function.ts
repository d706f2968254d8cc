// Modules' functions run in the Routes function, whose role reaches neither the ledger nor any secret.
import { InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import { messageOf } from '../../base/errors.js';
import { neverConnected } from '../../base/never-connected.js';
import type { Transport } from '../../engine/transport.js';
import type { Ending } from '../../transports/function/call.js';
import { attemptFunction, type ModuleCaller } from '../../transports/function/transport.js';
import { readEnv } from './client.js';
import { PAYLOAD_BYTES, ROUTES_MARGIN_SECONDS } from './layout.js';

/** A connection that died while this function was frozen would leave a write unknown, so none is kept. */
const agent = { keepAlive: false, maxSockets: Number.POSITIVE_INFINITY };
const client = new LambdaClient({
  // To try again could call the function twice.
  maxAttempts: 1,
  requestHandler: { connectionTimeout: 3000, httpAgent: agent, httpsAgent: agent },
});

function classifyError(error: unknown): Ending {
  const { $metadata } = Object(error) as { $metadata?: { httpStatusCode?: number } };
  const status = $metadata?.httpStatusCode ?? 0;
  const message = `the Routes function could not be invoked: ${messageOf(error)}`;
  if (status === 429 || status === 409 || neverConnected(error))
    return { kind: 'uncalled', class: 'transient', message };
  if (status >= 400 && status < 500) return { kind: 'uncalled', class: 'route_unavailable', message };
  return { kind: 'lost', message: `no reply came from the Routes function: ${messageOf(error)}` };
}

const invoke: ModuleCaller = async (call, { signal }) => {
  const Payload = Buffer.from(JSON.stringify(call));
  if (Payload.length > PAYLOAD_BYTES)
    return { kind: 'uncalled', class: 'invalid_input', message: 'its input is over the 6 MB that Lambda takes' };
  // Nothing stops an invocation before its deadline, so a write is not over until then, whatever Byway hears.
  const overInMs = () => Math.max(0, Math.ceil(call.deadline - Date.now()) + ROUTES_MARGIN_SECONDS * 1000);
  const abortSignal = call.isWrite ? AbortSignal.timeout(overInMs()) : signal;
  try {
    const command = new InvokeCommand({ FunctionName: readEnv('BYWAY_ROUTES'), Payload });
    const reply = await client.send(command, { abortSignal });
    const value = JSON.parse(Buffer.from(reply.Payload ?? []).toString());
    if (!reply.FunctionError) return value as Ending;
    return { kind: 'lost', message: `the Routes function failed: ${value.errorMessage ?? value.errorType}` };
  } catch (error) {
    const ending = classifyError(error);
    if (ending.kind !== 'lost') return ending;
    if (call.isWrite) await new Promise((resolve) => setTimeout(resolve, overInMs()));
    return { ...ending, timedOut: Date.now() >= call.deadline };
  }
};

export const transport: Transport<'run'> = (request) => attemptFunction(request, invoke);
