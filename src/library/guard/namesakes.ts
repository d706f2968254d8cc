// A session knows a tool by its name, so that another process finds its writes. Within one process it can tell more: two
// functions of one name may be on two accounts, and then a call of one is no repeat of the other's.
import { hashOf, sha256 } from '../../base/json.js';
import type { Call } from '../../core/guard/protocol.js';
import { Recent } from './recent.js';

/** A server may make its tools anew for each request, so functions are told apart only by their source. */
export const hashSource = (code: object): string => (typeof code === 'function' ? sha256(String(code)) : '');

export class Namesakes {
  /** By equal write: the source of the tool that asked for it. */
  readonly #askers = new Recent<string>();

  /** False if the write is another function's of the same name. */
  claim(source: string, { tool, key, input }: Call): boolean {
    if (tool.effect === 'read') return true;
    const write = hashOf([tool.name, key ?? input]);
    if ((this.#askers.get(write) ?? source) !== source) return false;
    this.#askers.set(write, source);
    return true;
  }
}
