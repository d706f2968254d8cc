// The sheets of an .xlsx, .xlsm or .ods file.
import { clip } from '../base/json.js';
import { isCompoundFile, readArchive } from './archive.js';
import { FileProblem, type Format, passwordError } from './formats.js';
import { checkCells, type Sheet, type SheetVisitor } from './grid.js';
import { visitOds } from './ods.js';
import { visitXlsx } from './xlsx.js';

const isZip = (bytes: Uint8Array): boolean => bytes[0] === 0x50 && bytes[1] === 0x4b && (bytes[2] ?? 0) < 6;
const isOffice97 = (bytes: Uint8Array): boolean => isCompoundFile(bytes) && bytes[2] === 0x11;

export const isWorkbook = (bytes: Uint8Array): boolean => isZip(bytes) || isOffice97(bytes);

export const listNames = (names: string[]): string => clip(names.map((name) => JSON.stringify(name)).join(', '), 500);

async function visitSheets(bytes: Uint8Array, format: Format | undefined, visitor: SheetVisitor): Promise<void> {
  if (isOffice97(bytes)) {
    if (Buffer.from(bytes).includes('EncryptedPackage', 0, 'utf16le')) throw passwordError();
    throw new FileProblem('is in the older .xls format, or another of Office 97; save it as .xlsx');
  }
  await readArchive(bytes, format ? `.${format}` : 'spreadsheet', (archive) => {
    if (format) return (format === 'ods' ? visitOds : visitXlsx)(archive, visitor);
    if (archive.has('_rels/.rels')) return visitXlsx(archive, visitor);
    if (archive.has('mimetype') || archive.has('content.xml')) return visitOds(archive, visitor);
    throw new Error('it is a zip archive that holds no workbook; unpack it, or export it as .xlsx');
  });
}

interface SheetChoice {
  sheet?: string | undefined;
  /** Whether to go on to the next visible sheet after this one. */
  goesOn?: (sheet: Sheet) => boolean;
  /** What the file must be. Its bytes tell if this is left out. */
  format?: Format | undefined;
}

/** The one that is called `sheet`, or else the visible ones, from the first. */
export async function readSheets(bytes: Uint8Array, choice: SheetChoice): Promise<[Sheet, ...Sheet[]]> {
  const { sheet: name, goesOn, format } = choice;
  const fold = (text: string) => text.trim().normalize().toLowerCase();
  const names: string[] = [];
  const sheets: Sheet[] = [];
  let cells = 0;
  await visitSheets(bytes, format, {
    wants(offered, isHidden) {
      names.push(offered);
      const last = sheets.at(-1);
      return name === undefined ? !isHidden && (!last || goesOn?.(last) === true) : fold(offered) === fold(name);
    },
    take(sheet) {
      cells = sheet.rows.reduce((sum, row) => sum + Math.max(row.length, 1), cells);
      if (sheets.push(sheet) > 1) checkCells(cells);
    },
  });
  const exact = sheets.find((sheet) => sheet.name === name);
  const [first, ...others] = exact ? [exact] : sheets;
  if (first) return [first, ...others];
  if (name === undefined || names.length === 0) throw new FileProblem('holds no visible sheet');
  throw new FileProblem(`has no \`sheet\` called ${JSON.stringify(name)}; its sheets are ${listNames(names)}`);
}
