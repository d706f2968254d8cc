// From the files that a person or a program names to what a service, or a request to a server, takes.
import { BywayError } from '../base/errors.js';
import type { GivenFile, GivenFiles } from '../engine/service.js';
import { readGivenFile } from '../system/given-file.js';
import type { SentInputs } from './inputs.js';

/** A path, an s3:// address, or the bytes. */
export type InputSource = string | Uint8Array;

type Sources = [name: string, source: InputSource][];

const isInS3 = (source: InputSource): source is string => typeof source === 'string' && source.startsWith('s3://');

export async function readInputSources(sources: Sources): Promise<GivenFiles | undefined> {
  const files: [string, GivenFile][] = [];
  for (const [name, source] of sources) {
    const label = `the input ${name}`;
    if (isInS3(source))
      throw new BywayError('bad_input', `${label}: only a deployment on AWS reads from S3; give its URL, or a file`);
    files.push([name, typeof source === 'string' ? await readGivenFile(source, label) : { bytes: source }]);
  }
  return files.length > 0 ? Object.fromEntries(files) : undefined;
}

/** Files of this machine are sent, and the deployment fetches those in S3 itself. */
export async function prepareRemoteInputs(sources: Sources): Promise<{ inputs?: SentInputs; files?: GivenFiles }> {
  const inS3 = sources.flatMap(([name, source]) => (isInS3(source) ? [[name, { s3: source }] as const] : []));
  const files = await readInputSources(sources.filter(([, source]) => !isInS3(source)));
  return { ...(inS3.length > 0 && { inputs: Object.fromEntries(inS3) }), ...(files && { files }) };
}
