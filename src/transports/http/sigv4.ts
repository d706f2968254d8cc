// Signs a route's request for an AWS service, with the AWS SDK's usual credentials.
import { createHash } from 'node:crypto';
import { defaultProvider } from '@aws-sdk/credential-provider-node';
import { Sha256 } from '@smithy/core/checksum';
import { SignatureV4 } from '@smithy/signature-v4';
import { messageOf } from '../../base/errors.js';
import type { AttemptRequest, FailedOutcome } from '../../engine/transport.js';
import { notSent } from '../../replies/outcomes.js';
import { unlessAborted } from '../../system/waiting.js';
import type { Message } from './exchange.js';

/** It keeps the credentials until they are about to expire. */
const findCredentials = defaultProvider();

async function hashBody({ body = '' }: Message): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of typeof body === 'string' ? [body] : body()) hash.update(chunk);
  return hash.digest('hex');
}

/** S3 checks the signature against the object's name with all but letters, digits and `-._~/` escaped once. */
function escapeForS3(path: string): string {
  const escapeOne = (character: string) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`;
  return path.replace(/%(?![\da-f]{2})|[^\w.~/%-]/gi, escapeOne).replaceAll('%2F', '/');
}

export async function signMessage(
  { hide, signal }: Pick<AttemptRequest, 'hide' | 'signal'>,
  { service, region }: { service: string; region: string },
  message: Message,
): Promise<Message | FailedOutcome> {
  const credentials = await unlessAborted(signal, findCredentials()).catch(messageOf);
  if (typeof credentials === 'string') {
    if (signal.aborted) return notSent('transient', 'no AWS credentials came in time');
    const advice = 'Set AWS_PROFILE, or sign in with the AWS CLI';
    return notSent('route_unavailable', `sigv4 needs AWS credentials: ${credentials}. ${advice}`);
  }
  hide(credentials.secretAccessKey);
  if (credentials.sessionToken) hide(credentials.sessionToken);

  const { method, url } = message;
  const isS3 = service === 's3';
  const { searchParams } = url;
  const query = Object.fromEntries([...searchParams.keys()].map((name) => [name, searchParams.getAll(name)]));
  // A proxy may change other headers on the way, which would void the signature.
  const covered = Object.entries(message.headers).filter(([name]) => /^(content-(type|md5)$|x-amz)/.test(name));
  const signer = new SignatureV4({ service, region, credentials, sha256: Sha256, uriEscapePath: !isS3 });
  const { headers } = await signer.sign({
    method,
    protocol: url.protocol,
    hostname: url.hostname,
    path: isS3 ? escapeForS3(url.pathname) : url.pathname,
    query,
    headers: { host: url.host, 'x-amz-content-sha256': await hashBody(message), ...Object.fromEntries(covered) },
  });
  // Whoever has the signature can repeat the request for some minutes.
  hide(String(headers.authorization).replace(/.*Signature=/, ''));
  return { ...message, headers: { ...message.headers, ...headers } };
}
