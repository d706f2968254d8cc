import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { reference } from '../../scripts/reference.js';

test('docs/reference.md is current (npm run docs)', () => {
  expect(readFileSync('docs/reference.md', 'utf8')).toBe(reference());
});

test('the reference gives a type, a default and a meaning, and no field lacks its meaning (.describe)', () => {
  const lines = reference().split('\n');
  expect(lines).toContain(
    '| `attempts` | integer | `6` | Shared by repeats and switches; being told to slow down uses none |',
  );
  expect(lines.filter((line) => /\|\s+\|$/.test(line))).toEqual([]);
});
