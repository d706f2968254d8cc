import { cpSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { startSite } from '../../examples/lunch/site.mjs';
import { folder } from './folder.js';

const example = fileURLToPath(new URL('../../examples/lunch', import.meta.url));
const header = ['Name', 'Rating', 'Walking time'];

export const lunchRows = {
  Mexican: [
    header,
    ['Taquería Doña Inés', 4.8, '6 min'],
    ['Casa Jalapeño', 4.6, '9 min'],
    ['Maíz y Sal', 4.5, '12 min'],
  ],
  Japanese: [header, ['寿司 Kaede', 4.9, '11 min'], ['Ramen Hoshi', 4.7, '7 min'], ['Udon Corner', 4.3, '5 min']],
};

/** The review site and a copy of the example, for one test. */
export async function startLunch() {
  const site = await startSite();
  onTestFinished(() => site.close());
  const cwd = folder();
  cpSync(example, cwd, { recursive: true });
  return { site, cwd, env: { REVIEWS_URL: site.url, SCRIPTS_URL: site.scriptsUrl } };
}
