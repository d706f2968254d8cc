// The time at which a provider says to come back, in each of the ways in which providers say it.
import { isObject, type Json } from '../base/json.js';
import { LONGEST_RETRY_AFTER_MS } from '../core/routing/backoff.js';
import type { Headers, Reply } from './reply.js';
import { letters } from './signs/signs.js';

const UNITS: [RegExp, number][] = [
  [/^(ms|milli)/, 1],
  [/^m/, 60_000],
  [/^h/, 3_600_000],
];
const PART = String.raw`(\d{1,16}(?:\.\d{1,9})?) ?(ms|milliseconds?|s|secs?|seconds?|m|mins?|minutes?|h|hours?)(?![a-z])`;
const DURATION = new RegExp(`^(?:${PART} ?){1,3}$`);
const IN_WORDS = new RegExp(`(?:again|retry|available|resets?|wait)(?: in| after| for)? ((?:${PART} ?){1,3})`);
const DELAY_FIELD = /^(retry(after|in|delay|at)|wait(time)?|backoff)(in)?(ms|millis|milliseconds|s|secs?|seconds)?$/;
const LIMIT_HEADER = /rate-?limit/;
/** A provider's clock that is nearer to ours than this is taken to agree, since `Date` has whole seconds only. */
const SKEW_MS = 2000;

interface Clocks {
  now: number;
  /** How far our clock is ahead of the provider's. */
  skew: number;
}

function readDuration(text: string): number {
  const parts = [...text.matchAll(new RegExp(PART, 'g'))];
  const toMs = (unit = ''): number => UNITS.find(([pattern]) => pattern.test(unit))?.[1] ?? 1000;
  return parts.reduce((ms, [, count, unit]) => ms + Number(count) * toMs(unit), 0);
}

/** Reads a delay, such as `3` or `1m30s`, or a moment: a date, or seconds or milliseconds since 1970. NaN if it is neither. */
function readTime(name: string, value: string, { now, skew }: Clocks): number {
  const text = value.trim().toLowerCase().slice(0, 100);
  // A header that came twice has both values.
  const number = Number(/^(\d+(?:\.\d+)?)(?:,|$)/.exec(text)?.[1]);
  if (number >= 1e12) return number + skew;
  if (number >= 1e9) return number * 1000 + skew;
  if (number >= 0) return now + number * (/(ms|millis|milliseconds)$/.test(name) ? 1 : 1000);
  if (DURATION.test(text)) return now + readDuration(text);
  if (!/\d:\d\d/.test(text)) return Number.NaN;
  const hasZone = /(z|gmt|utc|[+-]\d\d:?\d\d)$/.test(text);
  return Date.parse(hasZone ? value : `${value.trim()}${/\dt\d/.test(text) ? 'Z' : ' GMT'}`) + skew;
}

/** Each limit that the headers tell of: how much of it is left, if they say, and when it is renewed. */
function listLimits(headers: Headers): { name: string; left?: string; reset?: string }[] {
  const combined = (headers.ratelimit ?? '').split(/,(?=\s*")/).map((policy) => ({
    name: 'ratelimit',
    left: /\b(?:r|remaining)=(\d+)/.exec(policy)?.[1],
    reset: /\b(?:t|reset)=([\d.]+)/.exec(policy)?.[1],
  }));
  const resets = Object.keys(headers).filter((name) => LIMIT_HEADER.test(name) && name.includes('reset'));
  const separate = resets.map((name) => ({
    name,
    left: headers[name.replace(/reset(-after)?(-ms)?/, 'remaining')],
    reset: headers[name],
  }));
  return [...combined, ...separate];
}

/** Whether the headers say that nothing is left of a limit. */
export function isUsedUp(headers: Headers): boolean {
  const counts = Object.keys(headers).filter((name) => LIMIT_HEADER.test(name) && name.includes('remaining'));
  return [...counts.map((name) => headers[name]), ...listLimits(headers).map(({ left }) => left)].some(isZero);
}

const isZero = (count: string | undefined): boolean => Number.parseFloat(count ?? '') === 0;

function* findInBody(value: Json, clocks: Clocks, depth = 0): Generator<number> {
  if (typeof value === 'string') {
    const delay = IN_WORDS.exec(value.slice(0, 2000).toLowerCase())?.[1];
    if (delay) yield clocks.now + readDuration(delay);
  }
  if (typeof value !== 'object' || value === null || depth > 4) return;
  for (const [key, part] of Object.entries(value).slice(0, 30)) {
    const isDelay = DELAY_FIELD.test(letters(key)) && !isObject(part);
    if (isDelay) yield readTime(letters(key), String(part), clocks);
    else yield* findInBody(part, clocks, depth + 1);
  }
}

/**
 * In milliseconds since 1970, and an hour from now at most. Only a reply that is known to be a refusal for now is
 * searched for a delay in its body, or for the end of a limit that it does not say is used up.
 */
export function findRetryAt(
  { headers = {}, body, stderr, status }: Reply,
  isForNow: boolean,
  now = Date.now(),
): number | undefined {
  const skew = now - Date.parse(headers.date ?? '');
  const clocks = { now, skew: Math.abs(skew) > SKEW_MS ? skew : 0 };
  const stated = Object.keys(headers).filter((name) => /retry-after(-ms)?$/.test(name));
  const limits = listLimits(headers).filter(({ left }) => (left === undefined ? status === 429 : isZero(left)));
  const sources = [
    stated.map((name) => readTime(name, headers[name] ?? '', clocks)),
    isForNow ? [...findInBody([stderr ?? null, body], clocks)] : [],
    limits.map(({ name, reset = '' }) => readTime(name, reset, clocks)),
  ];
  const times = sources.map((found) => found.filter(Number.isFinite)).find((found) => found.length > 0);
  return times && Math.ceil(Math.min(Math.max(now, ...times), now + LONGEST_RETRY_AFTER_MS));
}

/** For a reply whose body is not at hand. */
export function retryAtOf(headers: Headers): number | undefined {
  return findRetryAt({ headers, body: null }, false);
}
