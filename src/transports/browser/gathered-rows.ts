// Joins the views of a list that is scrolled through. Rows are told apart by their places, never by their texts.
import type { Cells, Row, RowView } from './rows.js';

/** A later view may lack cells that an earlier one had, such as columns that were scrolled out of sight. */
function overlay(earlier: Cells = [], later: Cells = []): Cells {
  return Array.from({ length: Math.max(earlier.length, later.length) }, (_, x) => later[x] ?? earlier[x] ?? null);
}

export const isIndexed = (rows: Row[]): boolean => rows.every(({ index }) => index !== undefined);
const findMiddle = ({ top, bottom }: Row): number => (top + bottom) / 2;

export class GatheredRows {
  headings: Cells[] = [];
  rows: Row[] = [];
  /** A view began far below all that had been seen. */
  hasGap = false;
  #scrollHeight = 0;

  constructor(first: RowView) {
    this.add(first);
  }

  add(view: RowView): void {
    const lines = Math.max(this.headings.length, view.headings.length);
    this.headings = Array.from({ length: lines }, (_, y) => overlay(this.headings[y], view.headings[y]));
    this.rows =
      isIndexed(this.rows) && isIndexed(view.rows) && !this.#startsAnew(view)
        ? this.#joinByIndex(view)
        : this.#joinByPlace(view);
    this.#scrollHeight = view.scrollHeight;
  }

  /** Nested lists number their items each from 1. The parts of one row, as of a pinned column, lie at one height. */
  #startsAnew({ rows }: RowView): boolean {
    const tops = new Map(rows.map(({ index, top }) => [index, top]));
    return rows.some(({ index, top }) => Math.abs((tops.get(index) ?? top) - top) > 2);
  }

  #joinByIndex({ rows }: RowView): Row[] {
    const known = new Map(this.rows.map((row) => [row.index, row]));
    for (const row of rows) known.set(row.index, { ...row, cells: overlay(known.get(row.index)?.cells, row.cells) });
    return [...known.values()].sort((one, other) => (one.index ?? 0) - (other.index ?? 0));
  }

  #joinByPlace({ rows, scrollHeight }: RowView): Row[] {
    const byId = new Map(rows.map((row) => [row.id, row]));
    const hasResized = scrollHeight !== this.#scrollHeight;
    const isStillDrawn = (earlier: Row): boolean => {
      const now = byId.get(earlier.id);
      // An element that has moved was pushed aside by something that loaded, or else it now shows another row.
      const wasPushed = hasResized && JSON.stringify(now?.cells) === JSON.stringify(earlier.cells);
      if (now && (now.top === earlier.top || wasPushed)) return true;
      return rows.some(({ top, bottom }) => top <= findMiddle(earlier) && findMiddle(earlier) <= bottom);
    };
    // Rows below the view are dropped: either the list has shrunk, or they will come into view again.
    const bottom = Math.max(...rows.map((row) => row.bottom));
    const gone = this.rows.filter((row) => rows.length === 0 || (findMiddle(row) < bottom && !isStillDrawn(row)));
    const [first] = rows;
    const last = gone.at(-1);
    if (first && last && gone.length === this.rows.length)
      this.hasGap ||= first.top - last.bottom >= last.bottom - last.top;
    // A list that is all drawn keeps the order of its markup, which may run down columns.
    return gone.length === 0 ? rows : [...gone, ...rows].sort((one, other) => one.top - other.top);
  }
}
