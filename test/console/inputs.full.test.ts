// Starting a job with an input file from the console.
import { expect, test } from 'vitest';
import { csv, refundProject } from '../batches/refund-project.js';
import { startServer } from '../support/byway-server.js';
import { button, signedIn, statusIs, textOf, violations } from './support.js';

test('the start form sends a file, and says what is wrong with a bad one', async () => {
  const { cwd, paid } = await refundProject('');
  const page = await signedIn(await startServer({ cwd }), '/start');
  const start = async (text: string) => {
    await page
      .getByLabel('refunds.csv')
      .setInputFiles({ name: 'März.csv', mimeType: 'text/csv', buffer: Buffer.from(text) });
    await button(page, 'Start the job').click();
  };
  await start(csv('A,5', 'B,seven'));
  await textOf(page.getByRole('alert')).toMatch(/März\.csv \(given as refunds\.csv\) .*row 3/);
  expect(await violations(page)).toEqual([]);
  await start(csv('A,5', 'B,7', 'Total,12'));
  await statusIs(page, 'succeeded');
  expect(paid).toEqual(['A,5', 'B,7']);
  await textOf(page.locator('section', { hasText: 'Inputs' })).toMatch(/2 records.*Row 4 is left out, as a totals row/);
});
