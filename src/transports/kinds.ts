// Every kind of route, under the key that a user writes for it in a route.
export { browser } from './browser/definition.js';
export { cli } from './cli/definition.js';
export { desktop } from './desktop/definition.js';
export { run } from './function/definition.js';
export { http } from './http/definition.js';
export { human } from './human/definition.js';
export { mcp } from './mcp/definition.js';
export { model } from './model/definition.js';
