// Compresses a short text against a like one. The result is a string, which takes far less memory than a buffer.
import { lazily } from './lazily.js';

const zlib = lazily(() => process.getBuiltinModule('node:zlib'));
/** With zlib's defaults, every call would set up 300 KB. */
const SMALL = { windowBits: 13, memLevel: 4, chunkSize: 1024 };

export const deflate = (text: string, dictionary: Buffer): string =>
  zlib()
    .deflateRawSync(text, { ...SMALL, dictionary })
    .toString('latin1');

export const inflate = (packed: string, dictionary: Buffer): string =>
  zlib()
    .inflateRawSync(Buffer.from(packed, 'latin1'), { ...SMALL, dictionary })
    .toString();
