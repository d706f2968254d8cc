// The signs and codes that stand beside an amount.

const CODES = new Set(Intl.supportedValuesOf('currency'));
const WORDS = /^(kr|zł|kč|ft|lei|s?fr|rs|rp|euros?|руб|円|元|원)\.?$/iu;
/** A cent is no currency: 50¢ is not 50. */
const SIGN = /^[A-Z]{0,3}(?![¢￠])\p{Sc}$/u;

const isCode = (text: string): boolean => CODES.has(text.toUpperCase());

export const isCurrency = (text: string): boolean => isCode(text) || SIGN.test(text) || WORDS.test(text);

function toSign(currency: string): string {
  if (!isCode(currency)) return currency.replace(/^euros?$/i, '€').replace(/\.$/, '');
  const format = new Intl.NumberFormat('en', { style: 'currency', currency, currencyDisplay: 'narrowSymbol' });
  return format.formatToParts(0).find(({ type }) => type === 'currency')?.value ?? currency;
}

/** `$` may be `USD` or `US$`, but is not `€`. */
export function mayBeSameCurrency(a: string, b: string): boolean {
  if (isCode(a) && isCode(b)) return a.toUpperCase() === b.toUpperCase();
  const [first, second] = [toSign(a).toLowerCase(), toSign(b).toLowerCase()];
  return first.endsWith(second) || second.endsWith(first);
}
