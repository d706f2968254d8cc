// What a user's function returns or is given, on its way to the JSON that is stored of it.

/** It goes by the shape, since a test runner's sandbox has an `Object` of its own. */
export function isPlain(value: object): boolean {
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

const readTag = (value: unknown): unknown => Reflect.get(Object(value), Symbol.toStringTag);

export function describeLoss(key: string, value: object): string {
  const kind = String(value.constructor?.name || readTag(value) || 'class');
  return `${describePlace(key)} ${/^[AEIO]/.test(kind) ? 'an' : 'a'} ${kind}`;
}

const describePlace = (key: string): string => (key === '' ? 'it is' : `its "${key}" holds`);

/** A replacer for `JSON.stringify`, which would silently drop these values or turn them into null or `{}`. */
export function refuseLoss(key: string, value: unknown): unknown {
  if (typeof value === 'number' && !Number.isFinite(value)) throw new Error(`${describePlace(key)} ${value}`);
  if (typeof value === 'bigint') throw new Error(`${describePlace(key)} a BigInt`);
  if (typeof value === 'function' || typeof value === 'symbol')
    throw new Error(`${describePlace(key)} a ${typeof value}`);
  if (typeof value !== 'object' || value === null || Array.isArray(value) || isPlain(value)) return value;
  const hidesContent = [Map, Set, Error].some((kind) => value instanceof kind) || Object.keys(value).length === 0;
  if (hidesContent) throw new Error(describeLoss(key, value));
  return value;
}

/** A function that returns has done its work, unless its result says otherwise. Such a result counts as a throw. */
export function refuseUnfinished(result: unknown): void {
  if (result instanceof Error) throw new Error(`it returned an error: ${result.message}`, { cause: result });
  const tag = readTag(result);
  if (tag === 'Generator' || tag === 'AsyncGenerator') throw new Error('it returned a generator, which nothing runs');
  if (tag !== 'Response') return;
  const { ok, status } = result as Response;
  if (!ok) throw Object.assign(new Error(`it returned a Response with the status ${status}`), { status });
}
