const MOST_KEPT = 10_000;

/** A map that forgets its oldest entry once it is full, for a process that may run for months. */
export class Recent<Value> extends Map<string, Value> {
  override set(key: string, value: Value): this {
    this.delete(key);
    if (this.size >= MOST_KEPT) this.delete(this.keys().next().value as string);
    return super.set(key, value);
  }
}
