// The lunch goal on the example's site under public names, and a script that plays its planner and sub-agents.
import { startSite } from '../../examples/lunch/site.mjs';
import { type Asked, call, type Script } from '../support/converse.js';
import { browseFor, convertRows, listIn, rowsOf } from '../support/lunch-plays.js';

const [SITE, SCRIPTS, ANALYTICS] = ['reviews.example', 'cdn.scripts.example', 'www.google-analytics.com'];

export const lunchGoal = {
  goal: `Put the name, rating and walking time of the 3 best restaurants of the cuisine in lunch.ods. The reviews are at http://${SITE}/`,
  params: { cuisine: 'Mexican' },
  allow: { hosts: [SITE], desktop: true },
  files: [{ name: 'lunch.ods', checks: ["$rows[0] = ['Name', 'Rating', 'Walking time']", '$count($rows) = 4'] }],
};

/** The site, with the `env` and `nodeFlags` under which the built command takes its three hosts for public ones. */
export async function startPublicSite() {
  const urls = { url: `http://${SITE}`, scriptsUrl: `http://${SCRIPTS}`, analyticsUrl: `http://${ANALYTICS}` };
  const site = await startSite(urls);
  const hosts = Object.fromEntries([SITE, SCRIPTS, ANALYTICS].map((name) => [name, { port: site.port }]));
  const env = { TEST_PUBLIC_HOSTS: JSON.stringify(hosts), REVIEWS_URL: site.url, SCRIPTS_URL: site.scriptsUrl };
  return { site, env, nodeFlags: ['--import', new URL('../support/public-hosts.mjs', import.meta.url).href] };
}

const refOf = ({ body }: Asked, words: string) =>
  [...JSON.stringify(body.messages).matchAll(new RegExp(String.raw`\[(e\d+) ${words}`, 'g'))].at(-1)?.[1];
const fields = { name: { css: '.name' }, rating: { css: '.rating' }, walk: { css: '.walk' } };

const plays: Record<string, Script[]> = {
  planner: [
    browseFor([{ name: 'string', rating: 'number', walk: 'string' }]),
    ({ last }) =>
      call('desktop', {
        instruction: `Convert a CSV of these rows to lunch.ods: ${rowsOf(listIn(last))}`,
        files: ['lunch.ods'],
      }),
    () => call('finish', { summary: 'lunch.ods has the three best.' }),
  ],
  browser: [
    (asked) => call('click', { ref: refOf(asked, 'button Reject') }),
    (asked) => [
      call('fill', { ref: refOf(asked, 'textbox'), value: 'Mexican' }),
      call('click', { ref: refOf(asked, 'button Search') }),
    ],
    () => [
      call('read_list', { css: '.card', fields }),
      call('finish', { status: 'done', pick: { sortBy: 'rating', descending: true, limit: 3 } }),
    ],
  ],
  desktop: convertRows,
};

export const playLunch: Script = (asked) => plays[asked.role]?.[asked.turn]?.(asked) ?? 'I have nothing more to say.';
