// A password such as `postgres` is also a word, so redaction changes ordinary data too. The ledger keeps only the
// redacted form, and a driver remembers the original values in memory. It does not have those of an earlier driver.
import { TOKEN_PREFIX } from '../base/callbacks.js';
import { canonical, type Json } from '../base/json.js';
import { LONG_SECRET, MARK, type Redactor, rewrite } from '../base/redact.js';
import { findStep, type JobState, recordKey, type StepState } from '../core/ledger/state.js';
import { measureSize, VALUE_BYTES } from '../language/expression/limits.js';

/** Stands for a secret that cannot, or must not, be put back. It differs from `MARK`, which a job may write itself. */
export const UNKNOWN = '[secret?]';

/** A value with its secrets put back, and the accounts that they belong to. */
export interface Restored {
  value: Json;
  accounts: string[];
}

type Part = 'output' | 'response' | 'item';

export function rewriteTexts(value: Json, change: (text: string) => string): Json {
  return rewrite(value, (leaf) => (typeof leaf === 'string' ? change(leaf) : leaf), change) as Json;
}

export const withUnknowns = (value: Json): Json => rewriteTexts(value, (text) => text.replaceAll(MARK, UNKNOWN));

export const listAttempts = (step: StepState) => [step, ...step.confirmations].flatMap(({ attempts }) => attempts);

/** The accounts whose secrets were removed from what is stored of a step. */
export function listRedactedAccounts(step: StepState | undefined): string[] {
  if (!step) return [];
  return [...listAttempts(step).map(({ verdict }) => verdict), step.alreadyDone, step.signal].flatMap(
    (result) => result?.redacted ?? [],
  );
}

export class Originals {
  readonly #known = new Map<string, Json>();
  /** The items of a step read the same output, which is restored once for them all. */
  readonly #outputs = new WeakMap<object, Restored>();
  #room = VALUE_BYTES;
  #jobText: string | undefined;

  constructor(
    readonly redactor: Redactor,
    private readonly ledger: { readonly state: JobState },
  ) {}

  /**
   * Whoever sends a job writes its checks, and could spell an echoed token out with them, a letter at a time. So a
   * secret that is too long to be chance stays hidden, unless the job itself holds it.
   */
  hideLongSecrets(value: Json): Json {
    const { job, params } = this.ledger.state.created;
    this.#jobText ??= JSON.stringify([job, params]).toLowerCase();
    const isInJob = (secret: string) => this.#jobText?.includes(JSON.stringify(secret).slice(1, -1).toLowerCase());
    const isHidden = (secret: string) => secret === TOKEN_PREFIX || (secret.length >= LONG_SECRET && !isInJob(secret));
    return this.redactor.only(isHidden).value(value);
  }

  redact(value: Json): Json {
    return this.redactor.value(rewriteTexts(value, (text) => text.replaceAll(UNKNOWN, MARK)));
  }

  /** Whether the two values are equal once both are redacted. */
  areEqualRedacted(one: Json, other: Json): boolean {
    return canonical(this.redact(one)) === canonical(this.redact(other));
  }

  /** A value for which there is no more room is as unknown as one of an earlier driver's. */
  keep(step: string, part: Part, value: Json): void {
    const place = `${step} ${part}`;
    if (this.#known.has(place)) this.#room += measureSize(this.#known.get(place));
    this.#known.delete(place);
    const kept = this.hideLongSecrets(value);
    if (measureSize(kept) > this.#room) return;
    this.#room -= measureSize(kept);
    this.#known.set(place, kept);
  }

  /** The original of a stored value if this driver has it, and else the stored value with its secrets `UNKNOWN`. */
  restore(step: string, part: Part, stored: Json): Json {
    const known = this.#known.get(`${step} ${part}`);
    return withUnknowns(known !== undefined && this.areEqualRedacted(known, stored) ? known : stored);
  }

  /** The output or the reply of one step, or of one item. */
  restoreResult(step: string, part: Part, stored: Json): Restored {
    const accounts = listRedactedAccounts(findStep(this.ledger.state, step));
    return { value: accounts.length > 0 ? this.restore(step, part, stored) : stored, accounts };
  }

  /** The output of a declared step, which for one with `each` is the list of its items' outputs. */
  restoreOutput(name: string, stored: Json): Restored {
    const { state } = this.ledger;
    if (typeof stored !== 'object' || stored === null) return this.restoreResult(name, 'output', stored);
    let restored = this.#outputs.get(stored);
    if (!restored && Array.isArray(stored) && state.lists[recordKey(name)] && !findStep(state, name)) {
      const items = stored.map((output, index) => this.restoreResult(`${name}[${index}]`, 'output', output));
      const accounts = new Set(items.flatMap((item) => item.accounts));
      restored = { value: items.map(({ value }) => value), accounts: [...accounts] };
    }
    restored ??= this.restoreResult(name, 'output', stored);
    this.#outputs.set(stored, restored);
    return restored;
  }
}
