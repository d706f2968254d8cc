// A program of its own, which pdf.ts starts: it reads a PDF on stdin with PDF.js, and prints a `PdfReading` as JSON.
import { buffer } from 'node:stream/consumers';
import { Worker } from 'node:worker_threads';
import { getDocumentProxy, getResolvedPDFJS } from 'unpdf';
import { messageOf } from '../base/errors.js';
import type { PdfReading, PdfView } from './pdf.js';

type Page = Awaited<ReturnType<Awaited<ReturnType<typeof getDocumentProxy>>['getPage']>>;

/** Unpacked streams lie outside the heap that Node can limit, and PDF.js keeps this thread busy while they grow. */
const WATCH_MEMORY = `
const limit = require('node:worker_threads').workerData;
setInterval(() => process.memoryUsage.rss() > limit && process.kill(process.pid, 'SIGKILL'), 20);`;

/** Warnings after which PDF.js goes on without some of the text. */
const LOST_TEXT = /translateFont failed|Invalid stream|Empty "\w+" stream/;

async function readLines(page: Page): Promise<string> {
  const { items } = await page.getTextContent();
  return items.map((item) => ('str' in item ? item.str + (item.hasEOL ? '\n' : '') : '')).join('');
}

async function readGlyphs(page: Page): Promise<string> {
  const { OPS } = await getResolvedPDFJS();
  const { fnArray, argsArray } = await page.getOperatorList();
  // A number among the glyphs is a gap.
  const drawn: (number | { unicode: string })[] = fnArray.flatMap((operator, at) =>
    operator === OPS.showText ? argsArray[at][0] : [],
  );
  // A ligature becomes its letters.
  return drawn.map((glyph) => (typeof glyph === 'number' ? '' : glyph.unicode.normalize('NFKC'))).join('');
}

async function read(data: Uint8Array, view: PdfView): Promise<PdfReading> {
  const pages: string[] = [];
  let trouble: string | undefined;
  console.warn = (warning: string) => {
    if (LOST_TEXT.test(warning)) trouble ??= `has text that cannot be read: ${warning.replace('Warning: ', '')}`;
  };
  try {
    // Drawing a page would unpack its pictures, and an error in it must not hide the glyphs that follow.
    const pdf = await getDocumentProxy(data, view === 'lines' ? { stopAtErrors: true } : { maxImageSize: 0 });
    for (let number = 1; number <= pdf.numPages; number++) {
      try {
        const page = await pdf.getPage(number);
        pages.push(await (view === 'lines' ? readLines : readGlyphs)(page));
        page.cleanup();
      } catch (error) {
        trouble ??= `is damaged on page ${number}: ${messageOf(error)}`;
      }
    }
  } catch (error) {
    const hasPassword = error instanceof Error && error.name === 'PasswordException';
    trouble = hasPassword ? 'has a password' : `is not a readable .pdf file: ${messageOf(error)}`;
  }
  return { text: pages.join('\n'), trouble };
}

// PDF.js hands over fonts with this method, which Node 20 lacks.
Object.defineProperty(ArrayBuffer.prototype, 'transferToFixedLength', {
  value(this: ArrayBuffer, length?: number) {
    return this.slice(0, length);
  },
});

const [view, memoryBytes] = process.argv.slice(2);
new Worker(WATCH_MEMORY, { eval: true, workerData: Number(memoryBytes) }).unref();
const data = new Uint8Array(await buffer(process.stdin));
process.stdout.write(JSON.stringify(await read(data, view as PdfView)));
