import type { Blobs, Files } from '../engine/ports.js';
import { CONTENT_LIMITS, detectFormat, FileProblem, UnclearContent } from './formats.js';
import { AttemptFolder } from './workspace.js';

const NO_TABLES = ['json', 'docx', 'odt', 'pdf'];

export function createFiles(blobs: Blobs): Files {
  return {
    workspace: async (job, artifacts) => new AttemptFolder(blobs, job, artifacts),

    async read(job, { withBase64, asRecords, table, ...artifact }, unstored) {
      const { name, bytes } = artifact;
      if (asRecords && table?.records === undefined && NO_TABLES.includes(detectFormat(name)))
        return { content: { bytes } };
      // A file that is too large to read is still kept. One that unpacks past a limit is refused below.
      if (bytes > CONTENT_LIMITS.bytes)
        return { content: { bytes }, unread: `${name} is larger than the limit of 64 MB`, isTooLarge: true };
      const data = unstored ?? (await blobs.get(job, artifact));
      const always = { bytes, ...(withBase64 && { base64: Buffer.from(data).toString('base64') }) };
      try {
        if (asRecords) {
          const { readRecords } = await import('./records/records.js');
          const { records, rowNumbers, leftOut } = await readRecords(data, table);
          return { content: { records, ...always }, rowNumbers, leftOut };
        }
        const { readContent } = await import('./content.js');
        return { content: { ...(await readContent(name, data, table)), ...always } };
      } catch (error) {
        if (error instanceof UnclearContent) return { content: always, unread: `${name} ${error.message}` };
        if (!(error instanceof FileProblem)) throw error;
        return { problem: `${name} ${error.message}` };
      }
    },

    readTable: async (job, file) =>
      (await import('./records/records.js')).readRecords(await blobs.get(job, file), file.table),

    async encodeTable(format, rows) {
      if (format === 'xlsx') return (await import('./xlsx.js')).writeXlsx(rows);
      const text = (await import('./csv.js')).writeCsv(rows);
      // Excel takes a CSV for UTF-8 only if it has a byte order mark.
      return Buffer.from(/\P{ASCII}/u.test(text) ? `\ufeff${text}` : text);
    },
  };
}
