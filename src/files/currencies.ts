// The signs and codes that stand beside an amount.

const CODES = new Set(Intl.supportedValuesOf('currency'));
const WORDS = /^(kr|zł|kč|ft|lei|s?fr|rs|rp|euros?|руб|円|元|원)\.?$/iu;
/** A cent is no currency: 50¢ is not 50. */
const SIGN = /^[A-Z]{0,3}(?![¢￠])\p{Sc}$/u;

/** Stands for the currency of the computer that shows a workbook. */
export const LOCAL_CURRENCY = '¤';

const isCode = (text: string): boolean => CODES.has(text.toUpperCase());

export const isCurrency = (text: string): boolean => isCode(text) || SIGN.test(text) || WORDS.test(text);

const SPELLINGS = new Map(
  Object.entries({
    euro: '€',
    euros: '€',
    us$: '$',
    fr: 'chf',
    sfr: 'chf',
    rs: '₹',
    руб: '₽',
    円: '¥',
    元: '¥',
    원: '₩',
  }),
);

function toPlainSign(sign: string): string {
  const plain = sign.normalize('NFKC').toLowerCase().replace(/\.$/, '');
  return SPELLINGS.get(plain) ?? plain;
}

function isSignOf(sign: string, currency: string): boolean {
  const [narrow = '', wide] = (['narrowSymbol', 'symbol'] as const).map((currencyDisplay) => {
    const parts = new Intl.NumberFormat('en', { style: 'currency', currency, currencyDisplay }).formatToParts(0);
    return toPlainSign(parts.find(({ type }) => type === 'currency')?.value ?? currency);
  });
  // The letters in `C$` and `US$` begin the code.
  const [, letters, bare] = /^([A-Z]+)(\p{Sc})$/u.exec(sign) ?? [];
  if (letters && bare === narrow) {
    return currency.toUpperCase().startsWith(letters) || sign.toLowerCase() === wide;
  }
  return [narrow, wide].includes(toPlainSign(sign));
}

/** `$` may be `USD` or `CAD`. It is not `C$`, since whoever writes both means two currencies. */
export function mayBeSameCurrency(a: string, b: string): boolean {
  if (a === LOCAL_CURRENCY || b === LOCAL_CURRENCY) return true;
  if (isCode(a) === isCode(b)) return toPlainSign(a) === toPlainSign(b);
  return isCode(a) ? isSignOf(b, a) : isSignOf(a, b);
}
