import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readContent } from '../../src/files/content.js';
import { runRecipe } from './support.js';

test('Writer shows no dialog, and typed text arrives in a .docx as that text', async () => {
  const text = 'teh "wonderful" -- Café 東京\nwonder\n1. one\n- two\tcolumns\n\n---\n  *three* 1/2 (c) www.example.com';
  const { code, json, stderr } = await runRecipe(
    [
      { launch: ['soffice', '--writer'] },
      { waitWindow: 'Writer' },
      { type: '{text}' },
      { key: 'ctrl+s' },
      { waitWindow: 'Save' },
      { key: 'ctrl+a' },
      { type: 'typed.docx\n' },
      { waitWindow: 'typed.docx' },
    ],
    { route: { input: { text: 'string' } }, step: { input: { text }, files: [{ name: 'typed.docx' }] } },
  );
  expect(code, stderr).toBe(0);
  expect(await readContent('typed.docx', readFileSync(json.artifacts[0].path))).toEqual({ text });
  expect(json.steps[0].attempts[0].report.seen.windows).toEqual(['typed.docx - LibreOffice Writer']);
});

test('a page of HTML becomes each kind of document, with an input as text, and checks see it', async () => {
  const endings = ['docx', 'odt', 'pdf'];
  const checks = ["$contains($text, 'Dear ' & $input.name)", '$contains($text, /Tea\\s007/)'];
  const { code, stderr } = await runRecipe(
    [
      { writeFile: { name: 'a.html', content: '<h1>Dear {name}</h1><table><tr><td>Tea<td>007</table>' } },
      ...endings.map((ending) => ({ run: ['soffice', '--headless', '--convert-to', ending, 'a.html'] })),
    ],
    {
      route: { input: { name: 'string' } },
      step: {
        input: { name: 'Zoë <b> &amp; 東京' },
        files: endings.map((ending) => ({ name: `a.${ending}`, checks })),
      },
    },
  );
  expect(code, stderr).toBe(0);
});
