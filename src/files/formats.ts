// What a file's name says about it, and the types and limits that the readers and writers share.

import { extname } from 'node:path';

export type Format = 'ods' | 'xlsx' | 'docx' | 'odt' | 'pdf' | 'csv' | 'tsv' | 'xlsm' | 'json' | 'text' | 'other';
export type Cell = string | number | boolean | null;

const BY_EXTENSION = new Map<string, Format>([
  ['.ods', 'ods'],
  ['.xlsx', 'xlsx'],
  ['.xlsm', 'xlsm'],
  ['.docx', 'docx'],
  ['.odt', 'odt'],
  ['.pdf', 'pdf'],
  ['.csv', 'csv'],
  ['.tsv', 'tsv'],
  ['.json', 'json'],
  ['.txt', 'text'],
  ['.md', 'text'],
]);

export function detectFormat(name: string): Format {
  return BY_EXTENSION.get(extname(name).toLowerCase()) ?? 'other';
}

export const isTableFormat = (format: Format): boolean => ['csv', 'tsv', 'xlsx', 'xlsm', 'ods'].includes(format);

const MB = 1024 * 1024;

/** How much of a file Byway holds in memory. A larger one is still kept, and has its `bytes`. */
export const CONTENT_LIMITS = { bytes: 64 * MB, xmlBytes: 256 * MB, cells: 5_000_000, characters: 64 * MB } as const;

/** The file's own fault, as opposed to the disk's or Byway's. The message follows the file's name. */
export class FileProblem extends Error {}

/** The file is sound and can be passed on, but its values cannot be told for sure. */
export class UnclearContent extends FileProblem {}

export const passwordError = (): UnclearContent => new UnclearContent('has a password; save a copy without one');

/** `A` for column 0. */
export function columnName(column: number): string {
  let letters = '';
  for (let rest = column + 1; rest > 0; rest = Math.floor((rest - 1) / 26)) {
    letters = String.fromCharCode(65 + ((rest - 1) % 26)) + letters;
  }
  return letters;
}

/** `A1` for row 0, column 0. */
export const cellName = (row: number, column: number): string => `${columnName(column)}${row + 1}`;
