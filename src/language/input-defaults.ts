// The values that a provider takes for an imported route's unset inputs, where they may leave records out.
// They are kept under a symbol so that they do not change the route's hash, to which approvals are tied.
import type { Json } from '../base/json.js';
import type { Route } from './route.js';

export interface NarrowingDefault {
  name: string;
  value: Json;
  /** Only for a page size whose further pages are read: the inputs that stop this, since they name one page. */
  positions?: string[];
}

const DEFAULTS = Symbol('the defaults that narrow a result');

export function withNarrowingDefaults(route: Route, defaults: NarrowingDefault[]): Route {
  return defaults.length === 0 ? route : Object.assign(route, { [DEFAULTS]: defaults });
}

export const listNarrowingDefaults = (route: Route & { [DEFAULTS]?: NarrowingDefault[] }): NarrowingDefault[] =>
  route[DEFAULTS] ?? [];
