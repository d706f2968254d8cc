import { expect, test } from 'vitest';
import { describeChange, foldEditorToolbars } from '../../src/agents/sandboxes/page-change.js';

const rest = Array.from({ length: 40 }, (_, n) => `[e${n + 10} Link number ${n}]`);
const page = (...lines: string[]) => ['http://site/ Title', ...lines, ...rest].join('\n');
const changes = (before: string, after: string) => describeChange(before, after)?.split('\n').slice(1);

test('a small change is shown in its place, and what is gone keeps no reference', () => {
  const before = page('[e1 textbox Title]', '# Stops', '[e2 Oslo]', '[e3 Rome]');
  const after = page('[e1 textbox Title = "Trip"]', '# Stops', '[e3 Rome]', '[e2 Oslo]');
  expect(changes(before, after)).toEqual([
    'After http://site/ Title',
    '- [textbox Title]',
    '+ [e1 textbox Title = "Trip"]',
    'After # Stops',
    '- [Oslo]',
    'After [Rome]',
    '+ [e2 Oslo]',
  ]);
});

test('a note is shown each time that it comes, and its going is no change', () => {
  const noted = page('Note: a request was blocked');
  expect(changes(noted, noted)).toContain('+ Note: a request was blocked');
  expect(describeChange(noted, page())).toBe('');
});

test('a first page, and one whose references are new, are shown whole', () => {
  expect(describeChange('', page())).toBeUndefined();
  expect(describeChange(page(), page().replaceAll('[e', '[e1'))).toBeUndefined();
});

test('a long toolbar is folded only above an editor', () => {
  const toolbar = `Toolbar: ${Array.from({ length: 9 }, (_, n) => `[e${n} button Tool]`).join(' ')}`;
  expect(foldEditorToolbars(page(toolbar, '[e9 textbox Comment]'))).not.toContain('button Tool');
  expect(foldEditorToolbars(page(toolbar))).toBe(page(toolbar));
});
