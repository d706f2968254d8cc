// Which of a route's fields is which of the contract's: by the values of an earlier result, and else by name.
import { type Json, type JsonObject, own } from '../../base/json.js';
import type { Route } from '../../language/route.js';
import { fieldShape } from '../../language/shape/shape.js';
import type { Mapping } from '../ledger/match.js';
import { type Column, listColumns, listForms } from './columns.js';
import { digest, type Evidence, findRecordShape, listFieldNames, SAMPLED } from './evidence.js';
import { readField } from './mapping.js';
import { areRivals, holdsName, isSamePath, nameKey, rateName } from './names.js';

export interface FieldMatch {
  fields: Mapping['fields'];
  provenByValues: string[];
  provenByName: string[];
  doubts: string[];
}

interface Rated extends Column {
  rating: number;
  /** How many of the earlier result's distinct values it has, in any order. */
  shared: number;
  /** It has the earlier result's value in every record. */
  fits: boolean;
}

type Choice = { column?: Rated; provenBy?: 'values' | 'name'; doubt?: string };

const showPath = ({ path }: Column): string => path.join('.');

/** Two numbers, or any number of truth values, come in the same order too easily. */
function isTelling({ values }: Column): boolean {
  const distinct = new Set(values.filter((value) => value !== null).map(digest)).size;
  return distinct >= (values.some((value) => typeof value === 'string') ? 2 : 3);
}

/** With `joined: created` in the step's own route, `created` is a name of that field, unless one that fits has its own. */
function findRenamed(field: string, fitting: Rated[], evidence: Evidence | undefined): Rated | undefined {
  const path = own(evidence?.paths, field);
  // Every provider has an `id`, and each means something else by it.
  if (path === undefined || nameKey(path) === 'id' || areRivals(field, path)) return undefined;
  if (fitting.some(({ rating }) => rating > 1)) return undefined;
  const alike = fitting.filter((column) => isSamePath(path, showPath(column)));
  return alike.length === 1 ? alike[0] : undefined;
}

/** `columns` are sorted by how well they are named, and at least one fits. */
function chooseAmongFits(field: string, columns: Rated[], evidence: Evidence | undefined): Choice {
  const fitting = columns.filter(({ fits }) => fits);
  const renamed = findRenamed(field, fitting, evidence);
  const column = renamed ?? (fitting[0] as Rated);
  const others = fitting.filter((other) => other !== column);
  const unproven = (why: string): Choice => ({ column, doubt: `${field} may not be ${showPath(column)}: ${why}` });
  const betterNamed = columns.find(({ rating, fits }) => !fits && rating > column.rating);
  // The data has changed since: `created_at` still has the values that `updated_at` had when the records were young.
  if (betterNamed && (betterNamed.shared > 0 || areRivals(field, showPath(column)))) return { column: betterNamed };
  // Since an older result every `price` may have changed, and `previous_price` then has its values.
  // And an `author` may hold the same person in another form, while `committer` has the values by chance.
  const isVariant = renamed !== undefined || (isTelling(column) && holdsName(showPath(column), field));
  if (betterNamed && !(evidence?.isFresh && isVariant))
    return unproven(`the name fits ${showPath(betterNamed)}, whose values differ`);
  const isSole = others.length === 0 && isTelling(column) && !areRivals(field, showPath(column));
  if (isSole) return { column, provenBy: 'values' };
  if (renamed) return { column, provenBy: 'name' };
  const key = nameKey(showPath(column));
  const rival = others.find((other) => other.rating === column.rating && nameKey(showPath(other)) !== key);
  // Rule: values that could agree by chance prove a field only together with its name.
  if (rival) return unproven(`${showPath(rival)} has the same values`);
  // Rule: values that could agree by chance prove a field only together with its name.
  if (column.rating === 0) return unproven('the names differ, and the values could agree by chance');
  return { column, provenBy: 'name' };
}

function chooseColumn(field: string, columns: Rated[], evidence: Evidence | undefined): Choice {
  const sorted = columns.toSorted((a, b) => b.rating - a.rating || b.shared - a.shared);
  if (sorted.some(({ fits }) => fits)) return chooseAmongFits(field, sorted, evidence);
  // The results differ, so nothing is proven. This is the best guess, for a person to judge.
  return { column: sorted.find((one) => one.rating > 0 || (one.shared > 0 && isTelling(one))) };
}

async function rateColumns(field: string, shape: Json | undefined, columns: Column[], earlier: string[] = []) {
  const rated: Rated[] = [];
  for (const column of columns) {
    const forms = (await listForms(column, shape)).map((form) => {
      const digests = earlier.length === 0 ? [] : form.values.map(digest);
      const shared = new Set(earlier.filter((one) => digests.includes(one))).size;
      const fits = earlier.length > 0 && digests.join() === earlier.join();
      return { ...form, rating: rateName(field, form.path), shared, fits };
    });
    rated.push(...forms.sort((a, b) => Number(b.fits) - Number(a.fits) || b.shared - a.shared).slice(0, 1));
  }
  return rated;
}

interface Comparison {
  /** As the catalog has it. `records` have its own `fields`. */
  route: Route;
  /** A field that it takes otherwise than the route does was chosen by the planner, and is only tested. */
  mapping: Mapping;
  shape: Json | undefined;
  records: JsonObject[];
  evidence?: Evidence;
}

export async function matchFields({ route, mapping, shape, records, evidence }: Comparison): Promise<FieldMatch> {
  const all = listColumns(route, records.slice(0, SAMPLED));
  const match: FieldMatch = { fields: {}, provenByValues: [], provenByName: [], doubts: [] };
  const fields = new Map(Object.entries(mapping.fields));
  for (const field of listFieldNames(shape)) {
    const rated = await rateColumns(
      field,
      fieldShape(findRecordShape(shape), field),
      all,
      own(evidence?.columns, field),
    );
    const best = chooseColumn(field, rated, evidence);
    const chosen = fields.get(field) === own(route.fields, field) ? undefined : fields.get(field);
    const isOverruled = chosen !== undefined && chosen !== best.column?.source;
    const { column, provenBy, doubt }: Choice = isOverruled
      ? { column: rated.find(({ source }) => source === chosen), doubt: `nothing shows that ${field} is ${chosen}` }
      : best;
    if (column && column.expression !== readField(route, [field])) fields.set(field, column.expression);
    if (provenBy) match[provenBy === 'values' ? 'provenByValues' : 'provenByName'].push(field);
    else if (doubt ?? !column) match.doubts.push(doubt ?? `nothing in its result looks like ${field}`);
  }
  return { ...match, fields: Object.fromEntries(fields) };
}
