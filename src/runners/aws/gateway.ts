// What the HTTP handler needs in order to run behind API Gateway.
import { BywayError } from '../../base/errors.js';
import { Redactor } from '../../base/redact.js';
import type { Service } from '../../engine/service.js';
import type { Deployment } from './deployment.js';
import { readInputObject } from './input-objects.js';
import { JOB_ACTIONS } from './layout.js';
import { log } from './log.js';

/** A function's reply holds 6 MB, and a body doubles in it if it is all quotes. */
const LARGEST_REPLY_BYTES = 2_500_000;

interface Bindings {
  event: { requestContext: { authorizer?: { iam?: { userArn?: string } } } };
}

function parseAction(request: string): string | undefined {
  if (/^POST \/jobs\/[^/]+\/signals\/[^/]+$/.test(request)) return 'signals/*';
  return /^POST \/jobs\/[^/]+\/([^/]+)$/.exec(request)?.[1];
}

/** In IAM a `*` spans slashes, so whoever may cancel a job may also send a request that ends in `/signals/cancel`. */
function refuseAmbiguousSignal(name: string): void {
  if (!Object.values(JOB_ACTIONS).some((actions: readonly string[]) => actions.includes(name))) return;
  const cause = `IAM cannot tell a signal called "${name}" from the action of that name`;
  throw new BywayError('forbidden', `${cause}. Call the signal something else, or send it as an event`);
}

export interface Routed {
  routeKey: string;
  rawPath: string;
  requestContext: { requestId?: string; http: { method: string } };
}

/**
 * An HTTP API hands over the path decoded and cut at a `?`, and the handler reads it as a URL. Left so, a `#`, `?` or
 * `..` in it would lead to another operation than the one that IAM allowed. Such a request gets the path `/`, a 404.
 */
export function allowedPath({ routeKey, rawPath, requestContext }: Routed): string {
  const segments = rawPath.split('/');
  const climbs = segments.some((segment) => /^\.\.?$/.test(segment));
  const isOtherAction = parseAction(`${requestContext.http.method} ${rawPath}`) !== parseAction(routeKey);
  return climbs || isOtherAction ? '/' : segments.map(encodeURIComponent).join('/');
}

/** The gateway's own log has no paths, since a callback's is a secret. This line has the path, under the request's id. */
export function logRequest({ rawPath, requestContext: { requestId, http } }: Routed): void {
  const path = new Redactor().addCallbacks().text(rawPath);
  log('info', 'request', { job: undefined, requestId, method: http.method, path });
}

/** A role is assumed under a new session name each time, and is the same caller all the same. */
const sessionOwner = (caller: string): string => caller.replace(/^(arn:[^/]+:assumed-role\/[^/]+)\/.*$/, '$1');

export function gatewayOptions({ engine, catalog, bucket, executions }: Deployment) {
  const start = async (job: string): Promise<void> => {
    await Promise.all([executions.wakeOrLogFailure(job), engine.ports.flush?.()]);
  };
  const service: Service = {
    ...engine,
    async signal(job, signal) {
      refuseAmbiguousSignal(signal.name);
      return engine.signal(job, signal);
    },
    async cancel(id, by, options) {
      const receipt = await engine.cancel(id, by, options);
      // The handler starts a job that goes on to undo. One that has ended has an execution to close.
      if (receipt.status !== 'running') await start(id);
      return receipt;
    },
  };
  return {
    service,
    catalog,
    ports: engine.ports,
    start,
    caller: (_request: Request, env: unknown): string =>
      (env as Bindings).event.requestContext.authorizer?.iam?.userArn ?? 'unknown',
    sessionOwner,
    readS3: readInputObject,
    async download(id: string, name: string): Promise<string> {
      const { blob, body } = await engine.file(id, name);
      await body.cancel();
      return (await bucket.locate(id, blob)).url;
    },
    overflow: { bytes: LARGEST_REPLY_BYTES, store: (body: Uint8Array) => bucket.overflow(body) },
    onError: (error: unknown) =>
      log('error', 'request failed', { job: undefined, error: error instanceof Error ? error.stack : error }),
  };
}
