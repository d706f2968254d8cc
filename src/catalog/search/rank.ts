// Ranked search with no model: BM25 over a route's words, then a closer look at the best few.

import { clip } from '../../base/json.js';
import type { RouteHit } from '../../language/catalog.js';
import { extractTerms, findSimilarTerms, guessEffect } from '../../language/terms.js';

/** What search reads of a route. */
export interface Entry {
  does: string[];
  description?: string;
  topics?: string;
  method?: string;
  effect?: string;
  deprecated?: boolean;
}

/** Routes numbered from 0, and for each term the routes that have it. */
export interface Segment {
  size: number;
  /** The id of the source. A request that has it among its words favours these routes. */
  name?: string;
  /** Each is a route's number times 256, plus the term's weight in it. */
  postings(term: string): ArrayLike<number>;
  /** Undefined for a route that another segment has in its place. */
  describe(index: number): { id: string; entry: Entry } | undefined;
}

const VERB_OF_METHOD = new Map(
  Object.entries({ GET: 'get', POST: 'create', PUT: 'update', PATCH: 'update', DELETE: 'delete' }),
);
const ALIKE_WEIGHT = 0.6;
const NAMED_SOURCE_WEIGHT = 1.6;
const EFFECT_WEIGHT = 1.35;
const SHORTLIST = 80;
const MAX_TERMS = 32;
/** With its punctuation, a hit then takes 140 bytes at most, on average. */
const BYTES_PER_HIT = 96;

function weighTerms(entry: Entry): Map<string, number> {
  const counts = new Map<string, number>();
  const add = (text: string | undefined, weight: number, usualLength: number) => {
    const terms = new Set(extractTerms(text ?? ''));
    const share = weight / (0.5 + (0.5 * terms.size) / usualLength);
    for (const term of terms) counts.set(term, (counts.get(term) ?? 0) + share);
  };
  for (const phrase of entry.does) add(phrase, 3 / entry.does.length, 4);
  add(entry.topics, 0.5, 4);
  add(entry.description, 0.35, 15);
  add(VERB_OF_METHOD.get(entry.method ?? ''), 0.3, 1);
  return counts;
}

export function buildPostings(entries: Entry[]): Map<string, number[]> {
  const postings = new Map<string, number[]>();
  entries.forEach((entry, index) => {
    for (const [term, count] of weighTerms(entry)) {
      const list = postings.get(term) ?? [];
      list.push(index * 256 + Math.ceil((255 * count) / (count + 1)));
      postings.set(term, list);
    }
  });
  return postings;
}

export function buildSegment(routes: { id: string; entry: Entry }[], name?: string): Segment {
  const postings = buildPostings(routes.map(({ entry }) => entry));
  return { size: routes.length, name, postings: (term) => postings.get(term) ?? [], describe: (at) => routes[at] };
}

/** Adds one word of the request to every route's score. Of the word and those like it, a route's best counts. */
function addWord(word: string, segments: Segment[], scores: Float32Array[]): void {
  const total = segments.reduce((sum, segment) => sum + segment.size, 0);
  const best = segments.map((segment) => new Float32Array(segment.size));
  let ceiling = Infinity;
  for (const term of [word, ...findSimilarTerms(word)]) {
    const lists = segments.map((segment) => segment.postings(term));
    const count = lists.reduce((sum, list) => sum + list.length, 0);
    const rarity = Math.log(1 + (total - count + 0.5) / (count + 0.5));
    // Capped, so that a rare synonym cannot outweigh the word that was asked for.
    if (term === word) ceiling = Math.min(rarity, 4);
    const factor = (term === word ? rarity : ALIKE_WEIGHT * Math.min(rarity, ceiling)) / 255;
    lists.forEach((list, at) => {
      const [bestHere, scoresHere] = [best[at] as Float32Array, scores[at] as Float32Array];
      for (let i = 0; i < list.length; i++) {
        const posting = list[i] as number;
        const index = posting >>> 8;
        const gain = (posting & 255) * factor - (bestHere[index] as number);
        if (gain <= 0) continue;
        (bestHere[index] as number) += gain;
        (scoresHere[index] as number) += gain;
      }
    });
  }
}

/** The highest scores, lowest first. This is faster than a sort, since one comparison rules out most scores. */
function findTopScores(scores: Float32Array[], length: number): Float32Array {
  const top = new Float32Array(
    Math.min(
      length,
      scores.reduce((sum, here) => sum + here.length, 0),
    ),
  );
  for (const here of scores) {
    for (let index = 0; index < here.length; index++) {
      const score = here[index] as number;
      if (score <= (top[0] as number)) continue;
      let at = 1;
      for (; at < top.length && (top[at] as number) < score; at++) top[at - 1] = top[at] as number;
      top[at - 1] = score;
    }
  }
  return top;
}

function shortlist(segments: Segment[], scores: Float32Array[], length: number) {
  const top = findTopScores(scores, length);
  const least = top[0] ?? 0;
  let ties = top.lastIndexOf(least) + 1;
  return segments.flatMap((segment, at) => {
    const here = scores[at] as Float32Array;
    const found = [];
    for (let index = 0; index < here.length; index++) {
      const score = here[index] as number;
      if (score === 0 || score < least || (score === least && ties-- <= 0)) continue;
      const route = segment.describe(index);
      if (route) found.push({ ...route, score });
    }
    return found;
  });
}

/** How much of a route's phrase the request accounts for: "list issues" is closer to it than "list issue events" is. */
function measureCloseness(entry: Entry, words: Map<string, number>): number {
  const shares = entry.does.map((phrase) => {
    const terms = extractTerms(phrase);
    return terms.reduce((sum, term) => sum + (words.get(term) ?? 0), 0) / (terms.length || 1);
  });
  return (1 + Math.max(...shares)) * (entry.deprecated ? 0.85 : 1);
}

/** Shortens the longest descriptions, and only as far as the whole answer needs. */
function shortenHits(hits: RouteHit[]): RouteHit[] {
  const allowed = Math.max(hits.length, 50) * BYTES_PER_HIT;
  let fitted = hits;
  for (let length = 120; length >= 20; length -= 10) {
    if (fitted.reduce((sum, hit) => sum + Buffer.byteLength(hit.id + hit.does), 0) <= allowed) break;
    fitted = hits.map((hit) => ({ ...hit, does: clip(hit.does, length) }));
  }
  return fitted;
}

export function rank(segments: Segment[], request: string, limit: number): RouteHit[] {
  const words = [...new Set(extractTerms(request.slice(0, 2000)))].slice(0, MAX_TERMS);
  const scores = segments.map((segment) => new Float32Array(segment.size));
  const named = segments.map(({ name = '' }) => extractTerms(name).filter((term) => words.includes(term)));
  for (const word of words) addWord(word, segments, scores);
  named.forEach((terms, at) => {
    if (terms.length > 0) scores[at] = (scores[at] as Float32Array).map((score) => score * NAMED_SOURCE_WEIGHT + 0.01);
  });
  const asked = new Map([
    ...words.flatMap(findSimilarTerms).map((term) => [term, 0.8] as const),
    ...words.map((word) => [word, 1] as const),
  ]);
  const effect = guessEffect(request.slice(0, 100));
  const fits = (entry: Entry) => (effect !== undefined && entry.effect === effect ? EFFECT_WEIGHT : 1);
  const best = shortlist(segments, scores, Math.max(SHORTLIST, limit + 10))
    .map((found) => ({ ...found, score: found.score * measureCloseness(found.entry, asked) * fits(found.entry) }))
    .sort((a, b) => b.score - a.score)
    .slice(0, limit);
  return shortenHits(best.map(({ id, entry }) => ({ id, does: entry.does[0] ?? '' })));
}
