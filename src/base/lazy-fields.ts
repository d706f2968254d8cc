// Objects that work out some of their fields when these are read. They copy, compare and serialize as plain ones do.

const SOURCE = Symbol('source');

function setField(holder: object, name: string, value: unknown): void {
  Object.defineProperty(holder, name, { value, enumerable: true, writable: true, configurable: true });
}

/**
 * `read` makes the fields called `names` from a source. A field can be set, but a change within one is lost, so `protect`
 * is given what was read and may freeze it.
 */
export function defineLazyFields<Whole extends object, Source extends object>(
  names: readonly (keyof Whole & string)[],
  read: (source: Source) => Partial<Whole>,
  protect?: (fields: Partial<Whole>) => void,
) {
  type Holder = Whole & { [SOURCE]?: Source };
  // The fields of one object are nearly always read together.
  let last: { source: Source; fields: Partial<Whole> } | undefined;
  const describe = (name: keyof Whole & string): PropertyDescriptor => ({
    enumerable: true,
    configurable: true,
    get(this: Holder) {
      const source = this[SOURCE] as Source;
      if (last?.source !== source) {
        last = { source, fields: read(source) };
        protect?.(last.fields);
      }
      return last.fields[name];
    },
    set(this: Holder, value: unknown) {
      setField(this, name, value);
    },
  });
  const accessors = new Map<string, PropertyDescriptor>(names.map((name) => [name, describe(name)]));
  return {
    /** A copy of `whole` that holds `source` in place of those fields. */
    create(whole: Whole, source: Source): Whole {
      const holder: Record<string, unknown> = Object.defineProperty({}, SOURCE, { value: source, configurable: true });
      for (const [name, value] of Object.entries(whole)) {
        const accessor = accessors.get(name);
        if (accessor) Object.defineProperty(holder, name, accessor);
        else if (value !== undefined) holder[name] = value;
      }
      return holder as Whole;
    },
    isLazy: (holder: Whole): boolean => SOURCE in holder,
    /** Makes it a plain object again. */
    materialize(holder: Whole): void {
      if (!(SOURCE in holder)) return;
      const source = holder[SOURCE] as Source;
      last = { source, fields: read(source) };
      for (const name of names) if (name in holder) setField(holder, name, holder[name]);
      Reflect.deleteProperty(holder, SOURCE);
      last = undefined;
    },
  };
}
