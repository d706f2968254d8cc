import { deflateSync } from 'node:zlib';

const HELVETICA = '/Subtype /Type1 /BaseFont /Helvetica';

/** A PDF of one page, which draws `content` with the font /F. Bytes are already packed. Readers rebuild the index that it lacks. */
export function writePdf(content: string | Buffer, font = HELVETICA): Buffer {
  const packed = typeof content === 'string' ? deflateSync(content) : content;
  const start = `%PDF-1.7
1 0 obj << /Type /Catalog /Pages 2 0 R >> endobj
2 0 obj << /Type /Pages /Kids [3 0 R] /Count 1 >> endobj
3 0 obj << /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents 4 0 R
  /Resources << /Font << /F << /Type /Font ${font} >> >> >> >> endobj
4 0 obj << /Length ${packed.length} /Filter /FlateDecode >>\nstream\n`;
  const end = '\nendstream endobj\ntrailer << /Root 1 0 R >>\n%%EOF\n';
  return Buffer.concat([Buffer.from(start), packed, Buffer.from(end)]);
}

export const draw = (text: string, x = 50): string => `BT /F 12 Tf ${x} 700 Td ${text} Tj ET`;
