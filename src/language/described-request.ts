// What an OpenAPI description says of a request beyond the route's definition.
// It is kept under a symbol so that it does not change the route's hash, to which approvals are tied.
import type { Route } from './route.js';

export interface DescribedRequest {
  /** The `Accept` header, if the operation offers no plain JSON. */
  accept?: string;
  /** The body's media type with its parameters, such as a version. */
  contentType?: string;
  /** The inputs of the path whose slashes are kept. */
  multiSegment?: string[];
}

const DESCRIBED = Symbol('the request as it is described');

export function withDescribedRequest(route: Route, request: DescribedRequest | undefined): Route {
  return request ? Object.assign(route, { [DESCRIBED]: request }) : route;
}

export const findDescribedRequest = (route: Route & { [DESCRIBED]?: DescribedRequest }): DescribedRequest =>
  route[DESCRIBED] ?? {};
