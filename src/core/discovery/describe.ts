// A found route in words, the same in a question, in a terminal and in the console.
import type { Mapping, Match } from '../ledger/match.js';

export function describeMapping({ map, fields, result }: Mapping): string[] {
  const list = (pairs: Record<string, string>): string =>
    Object.entries(pairs)
      .map(([name, source]) => `${name} ← ${source}`)
      .join(', ');
  const parts = { Inputs: list(map), Result: result ?? '', Fields: list(fields) };
  return Object.entries(parts).flatMap(([title, text]) => (text === '' ? [] : `${title}: ${text}`));
}

export function describeMatch({ mapping, proof, approvedBy }: Match): string[] {
  return [
    ...describeMapping(mapping),
    ...(proof ? [`Proven: ${proof.evidence.join('; ')}`] : []),
    ...(approvedBy === undefined ? [] : [`Approved by ${approvedBy}`]),
  ];
}
