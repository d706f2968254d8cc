// A session knows a tool by its name, so that another process finds its writes. Within one process it can tell more: two
// functions of one name may be on two accounts, and then a call of one is no repeat of the other's.
import { hashOf, sha256 } from '../../base/json.js';
import type { Call } from '../../core/guard/protocol.js';
import { Recent } from './recent.js';

/** Where a guarded tool came from. It holds none of the tool, so that it keeps no closure alive. */
export interface Origin {
  /** The same for the same function. */
  identity: symbol;
  source: string;
  /** The same for the tools that were guarded with no `await` between them. */
  moment: symbol;
}

/** A server that makes its tools anew for each request guards the same source again, at another moment. */
const areRivals = (one: Origin, other: Origin): boolean =>
  one.identity !== other.identity && (one.source !== other.source || one.moment === other.moment);

export class Namesakes {
  readonly #identities = new WeakMap<object, symbol>();
  /** By equal write: the tool that last asked for it. */
  readonly #askers = new Recent<Origin>();
  #moment: symbol | undefined;

  describe(code: object): Origin {
    const identity = this.#identities.get(code) ?? Symbol();
    this.#identities.set(code, identity);
    if (!this.#moment) queueMicrotask(() => (this.#moment = undefined));
    this.#moment ??= Symbol();
    return { identity, source: typeof code === 'function' ? sha256(String(code)) : '', moment: this.#moment };
  }

  /** False if the write is another function's of the same name. */
  claim(origin: Origin, { tool, key, input }: Call): boolean {
    if (tool.effect === 'read') return true;
    const write = hashOf([tool.name, key ?? input]);
    const earlier = this.#askers.get(write);
    if (earlier && areRivals(earlier, origin)) return false;
    this.#askers.set(write, origin);
    return true;
  }
}
