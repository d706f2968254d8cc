// Fetches a job's input file from one of the buckets that the construct was given for that.
import { basename } from 'node:path/posix';
import querystring from 'node:querystring';
import { GetObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { BywayError } from '../../base/errors.js';
import { clip } from '../../base/json.js';
import { LIMITS } from '../../base/limits.js';
import type { GivenFile } from '../../engine/service.js';
import { callService, clientSettings, ignoreErrors } from './client.js';

const client = new S3Client({ ...clientSettings, followRegionRedirects: true });

/** The role may also read every job's files, which a request must not be able to name. */
function isAllowed(bucket: string, key: string): boolean {
  const places: string[] = JSON.parse(process.env.BYWAY_INPUT_PLACES ?? '[]');
  return places.some((place) => `${bucket}/${key}`.startsWith(place)) && !key.split('/').includes('..');
}

async function fetchObject(Bucket: string, Key: string, IfMatch: string | undefined): Promise<GivenFile | undefined> {
  // To a role that may not list the bucket, S3 does not admit that a key is missing.
  const { Body, ContentLength = 0 } =
    (await client
      .send(new GetObjectCommand({ Bucket, Key, IfMatch }))
      .catch(ignoreErrors('NoSuchKey', 'NoSuchBucket', 'AccessDenied', 'PreconditionFailed', 'InvalidObjectState'))) ??
    {};
  if (!Body) return undefined;
  if (ContentLength <= LIMITS.inputBytes) return { bytes: await Body.transformToByteArray(), from: basename(Key) };
  await Body.transformToWebStream().cancel();
  throw new BywayError('too_large', `s3://${Bucket}/${Key} is larger than the limit of 64 MB`);
}

export async function readInputObject({ s3, etag }: { s3: string; etag?: string }): Promise<GivenFile> {
  const [, bucket = '', key = ''] = /^s3:\/\/([^/]+)\/(.+)$/s.exec(s3) ?? [];
  // An event may hold its key encoded as in a URL. Its ETag shows which object it is about.
  const spellings = new Set(etag === undefined ? [key] : [key, querystring.unescape(key.replaceAll('+', ' '))]);
  const keys = [...spellings].filter((one) => isAllowed(bucket, one));
  if (keys.length === 0)
    throw new BywayError('forbidden', `${clip(s3, 1100)} is not within the \`inputBuckets\` of this deployment`);
  const quoted = etag?.replace(/^"?(.*?)"?$/, '"$1"');
  for (const one of keys) {
    const file = await callService('S3', () => fetchObject(bucket, one, quoted));
    if (file) return file;
  }
  const causes = `it is missing, ${etag === undefined ? '' : 'it has been replaced since, '}or Byway may not read it`;
  throw new BywayError('bad_input', `cannot read ${clip(s3, 1100)}: ${causes}`);
}
