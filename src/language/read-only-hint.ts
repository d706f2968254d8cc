// Whether an imported MCP tool says of itself that it only reads. The server says so, not the route's definition.
// It is kept under a symbol so that it does not change the route's hash, to which approvals are tied.
import type { Route } from './route.js';

const HINT = Symbol("the tool's readOnlyHint");

export function withReadOnlyHint(route: Route, hint: boolean | undefined): Route {
  return hint === undefined ? route : Object.assign(route, { [HINT]: hint });
}

/** Undefined if the tool does not say. It is only a claim: the route stays a write until a person reviews it. */
export const findReadOnlyHint = (route: Route & { [HINT]?: boolean }): boolean | undefined => route[HINT];
