// What a batch of writes would send: how many, and the sum of each number in their inputs.
import * as z from 'zod';
import { isObject, type Json } from '../../base/json.js';

export const figuresSchema = z.object({
  items: z.number().describe('The length of its list'),
  toSend: z.number(),
  alreadyDone: z.number().describe('Written before, by this job or under the same `key`'),
  unknown: z.number().describe('Sent by this job before a `retry`, and only looked for'),
  skipped: z.number().describe('Their `if` is false, or a person has skipped them'),
  sums: z
    .array(z.object({ field: z.string(), currency: z.string().optional(), sum: z.string(), largest: z.number() }))
    .describe('Of the items to send. A sum is exact, and so is text'),
  priceUsd: z.number().describe('What the routes charge for the items to send, as far as that is known'),
  unpriced: z.number().describe('Items to send whose price is unknown'),
  alike: z.array(z.string()).describe('In words, the items to send that may be an earlier item once more'),
});
export type Figures = z.infer<typeof figuresSchema>;

/** Inputs whose names are data could otherwise give a sum for each item. */
const MOST_SUMS = 50;
const IDENTIFIER = /(^|[_.-])(id|ID)$|[a-z](Id|ID)$/;

/** `digits` × 10^-`scale`. Adding 0.1 and 0.2 as doubles would show a person a sum that is not theirs. */
interface Decimal {
  digits: bigint;
  scale: number;
}

function toDecimal(text: string): Decimal {
  const [mantissa = '', exponent = '0'] = text.split('e');
  const [whole = '', fraction = ''] = mantissa.split('.');
  return { digits: BigInt(whole + fraction), scale: fraction.length - Number(exponent) };
}

function addDecimals(a: Decimal, b: Decimal): Decimal {
  const scale = Math.max(a.scale, b.scale);
  const scaled = (one: Decimal): bigint => one.digits * 10n ** BigInt(scale - one.scale);
  return { digits: scaled(a) + scaled(b), scale };
}

function formatDecimal({ digits, scale }: Decimal): string {
  const text = String(digits < 0n ? -digits : digits).padStart(scale + 1, '0');
  const point = text.length - scale;
  return `${digits < 0n ? '-' : ''}${text.slice(0, point)}${scale > 0 ? `.${text.slice(point)}` : ''}`;
}

export class Sums {
  readonly #sums = new Map<string, { field: string; currency?: string; sum: Decimal; largest: number }>();

  /** A number beside or below a currency is summed with those of the same currency only. */
  add(value: Json, field = '', currency?: string): void {
    if (Array.isArray(value)) for (const one of value) this.add(one, field, currency);
    else if (isObject(value)) {
      const entries = Object.entries(value);
      const [, named] = entries.find(([name]) => /^currency(_?code)?$/i.test(name)) ?? [];
      for (const [name, one] of entries)
        this.add(one, field ? `${field}.${name}` : name, typeof named === 'string' ? named : currency);
    } else if (typeof value === 'number' && !IDENTIFIER.test(field)) this.#count(String(value), field, currency);
    // Many providers take money as text, such as "12.50".
    else if (typeof value === 'string' && /^-?\d{1,20}(\.\d{1,20})?$/.test(value) && isMoneyAsText(field))
      this.#count(value, field, currency);
  }

  #count(text: string, field: string, currency: string | undefined): void {
    const key = JSON.stringify([field, currency]);
    const known = this.#sums.get(key);
    if (!known && this.#sums.size >= MOST_SUMS) return;
    const sum = addDecimals(known?.sum ?? { digits: 0n, scale: 0 }, toDecimal(text));
    this.#sums.set(key, { field, currency, sum, largest: Math.max(known?.largest ?? Number(text), Number(text)) });
  }

  list(): Figures['sums'] {
    return [...this.#sums.values()].map(({ sum, ...rest }) => ({ ...rest, sum: formatDecimal(sum) }));
  }
}

const isMoneyAsText = (field: string): boolean => /(amount|value|price|total)$/i.test(field);
