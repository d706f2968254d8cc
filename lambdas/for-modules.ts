// What a deployed module gets when it imports `byway`. The engine itself has no place in that function.
export { BywayError } from '../src/base/errors.js';
export { RouteError } from '../src/replies/route-error.js';
