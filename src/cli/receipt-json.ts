// A receipt as JSON with all of its outputs. One that it has left out is fetched when its turn comes.
import type { JobService } from '../api/client.js';
import { BywayError } from '../base/errors.js';
import { sha256 } from '../base/json.js';
import { stringifyInChunks } from '../base/json-pieces.js';
import type { Blob } from '../core/ledger/contract.js';
import type { Receipt } from '../core/receipt/schema.js';

/** No text can pass for a reference, since its quotes are escaped. */
const REFERENCE = /(\{\s*"storedOutput": "[0-9a-f]{64}"\s*\})/;

async function readOutput(service: JobService, id: string, blob: Blob): Promise<string> {
  const { body } = await service.file(id, blob.sha256, blob);
  const bytes = Buffer.from(await new Response(body).arrayBuffer());
  if (sha256(bytes) === blob.sha256) return bytes.toString();
  throw new BywayError('storage', `the output ${blob.sha256} of job ${id} does not match its hash`);
}

export async function* streamReceipt(
  service: JobService,
  { storedOutputs, ...receipt }: Receipt,
): AsyncGenerator<string> {
  const blobs = new Map(storedOutputs?.map((blob) => [blob.sha256, blob]));
  for (const chunk of stringifyInChunks(receipt, 2)) {
    for (const [index, part] of (storedOutputs ? chunk.split(REFERENCE) : [chunk]).entries()) {
      const blob = index % 2 === 1 && blobs.get(JSON.parse(part).storedOutput);
      yield blob ? await readOutput(service, receipt.id, blob) : part;
    }
  }
}
