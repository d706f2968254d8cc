// In .xlsx a date is a number of days and 007 may be the number 7, and only the cell's style tells. Checks see a date
// as the ISO text that .ods holds.
import type { Archive } from './archive.js';
import { LOCAL_CURRENCY } from './currencies.js';
import type { Cell } from './formats.js';
import { findUnit } from './number-cells.js';

type DateKind = 'date' | 'time' | undefined;

export interface NumberStyle {
  kind: DateKind;
  /** The parts of a format such as `000` or `"A-"0000`: `0` for each digit, and any other text as it is shown. */
  idParts?: string[] | undefined;
  /** The currency or `%` that it shows, and with how many decimals. */
  unit?: string | undefined;
  decimals?: number | undefined;
}

const DAY_MS = 86_400_000;

function classifyBuiltInFormat(id: number): DateKind {
  if ((id >= 18 && id <= 21) || (id >= 45 && id <= 47)) return 'time';
  return (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58) ? 'date' : undefined;
}

function classifyFormatCode(code: string): DateKind {
  const letters = code.slice(0, 255).replace(/"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]|general/gi, '');
  if (/[dy]/i.test(letters)) return 'date';
  return /[hs]/i.test(letters) ? 'time' : /m/i.test(letters) ? 'date' : undefined;
}

function readBuiltInFormat(id: number): NumberStyle {
  if ([5, 6, 7, 8, 42, 44].includes(id)) return { kind: undefined, unit: LOCAL_CURRENCY, decimals: 2 };
  return { kind: classifyBuiltInFormat(id), unit: id === 9 || id === 10 ? '%' : undefined };
}

function readFormatCode(code: string): NumberStyle {
  // `[$€-407]` shows a sign, but `_€` is only a space of its width.
  const [shown = ''] = code
    .slice(0, 255)
    .replace(/\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|["\\]/g, '$1')
    .split(';');
  const decimals = /general/i.test(shown) ? undefined : (/[0#]\.([0#?]+)/.exec(shown)?.[1]?.length ?? 0);
  return { kind: classifyFormatCode(code), idParts: splitIdFormat(code), unit: findUnit(shown), decimals };
}

function splitIdFormat(code: string): string[] | undefined {
  if (code.length > 255 || !/^("[^"0]*"|\\[^0]|[0 -])+$/.test(code)) return undefined;
  const parts = (code.match(/"[^"]*"|\\?./g) ?? []).map((part) => part.replace(/^["\\]|"$/g, ''));
  return parts.includes('0') && parts.length > 1 ? parts : undefined;
}

/** Digits that the format has no place for go before its first. */
export function formatId(value: number, parts: string[]): string {
  const digits = [...String(value)];
  const first = parts.indexOf('0');
  const fill = (part: string, at: number) => (at === first ? digits.join('') : part === '0' ? digits.pop() : part);
  return parts.reduceRight((shown, part, at) => (fill(part, at) || (part && '0')) + shown, '');
}

/** For each cell style, how it shows a number. */
export async function readNumberStyles(archive: Archive, path: string): Promise<NumberStyle[]> {
  const custom = new Map<number, NumberStyle>();
  const styles: NumberStyle[] = [];
  let section = '';
  await archive.visit(path, {
    open(name, attribute) {
      if (name === 'numFmts' || name === 'cellXfs') section = name;
      const id = Number(attribute('numFmtId'));
      if (section === 'numFmts' && name === 'numFmt') custom.set(id, readFormatCode(attribute('formatCode') ?? ''));
      if (section === 'cellXfs' && name === 'xf') styles.push(custom.get(id) ?? readBuiltInFormat(id));
    },
    close(name) {
      if (name === section) section = '';
    },
  });
  return styles;
}

export function convertDate(days: number, kind: DateKind, from1904: boolean): Cell {
  const pastYear9999 = days >= 2_957_000;
  if (kind === undefined || days < 0 || pastYear9999) return days;
  const ms = Math.round(days * DAY_MS);
  const epoch = from1904 ? Date.UTC(1904, 0, 1) : Date.UTC(1899, 11, 30);
  const iso = new Date(epoch + ms).toISOString().replace(/(\.000)?Z$/, '');
  if (kind === 'date') return iso.replace(/T00:00:00$/, '');
  return String(Math.floor(ms / 3_600_000)).padStart(2, '0') + iso.slice(13);
}
