import { text } from 'node:stream/consumers';
import { isDeepStrictEqual } from 'node:util';
import { giteaBin, startGitea } from '../../test/support/gitea.js';
import { age, ageLater, plant, plantLater } from '../discovery/forge.mjs';
import { later, setAside, tuning } from '../discovery/reads.mjs';
import { atLeast, atMost, below } from '../harness/measure.mjs';
import { cli, launch, scratch } from '../harness/processes.mjs';

/** Every request has this price, so that a run's cost counts them. */
const PRICE_USD = 0.001;
const LATER = 'Written later';

function writeProject(gitea, description, { do: phrase, input, output, command, fields }) {
  const paid = { account: 'forge', priceUsd: PRICE_USD };
  const names = Object.fromEntries(Object.keys(input).map((name) => [name, 'any']));
  const settings = { command, env: { GITEA_INSTANCE_URL: gitea.url }, secretEnv: 'GITEA_TOKEN' };
  return scratch({
    'gitea.json': description,
    'byway.yaml': {
      accounts: { forge: { secret: 'env:FORGE_TOKEN', hosts: [gitea.host] } },
      routes: [{ id: 'tea', does: phrase, effect: 'read', ...paid, input: names, cli: settings, fields }],
      sources: [{ id: 'gitea', openapi: 'gitea.json', baseUrl: `${gitea.url}/api/v1`, ...paid }],
    },
    'job.yaml': { steps: [{ id: 'read', do: phrase, input, output, prefer: ['tea'] }] },
  });
}

async function byway(gitea, cwd, words, hasTea = true) {
  const env = { FORGE_TOKEN: gitea.token, ...(hasTea && { PATH: `${giteaBin}:${process.env.PATH}` }) };
  const command = [process.execPath, cli, ...words.split(' '), '--json'];
  const printed = JSON.parse(
    await text(launch(command, { cwd, env, stdio: ['ignore', 'pipe', 'ignore'] }).child.stdout),
  );
  if (printed.error) throw new Error(printed.error.message);
  return printed;
}

async function discover(gitea, description, read) {
  const dir = writeProject(gitea, description, read);
  const { steps, costUsd } = await byway(gitea, dir, 'routes discover job.yaml --save');
  const [{ skipped, routes }] = steps;
  if (skipped) throw new Error(`"${read.do}" was skipped: ${skipped}`);
  const proven = routes.filter(({ outcome }) => outcome === 'proven').map(({ route }) => route.replace('gitea.', ''));
  return { read, dir, routes, proven, requests: Math.round(costUsd / PRICE_USD) };
}

/** On data with no coincidence left, the saved route must still give what `tea` gives. */
async function judge(gitea, { read, dir, routes, proven, requests }) {
  const isFound = proven.some((name) => read.same.includes(name));
  let isWrong = proven.some((name) => !read.same.includes(name));
  if (proven.length > 0) {
    const [byTea, without] = [await byway(gitea, dir, 'run job.yaml'), await byway(gitea, dir, 'run job.yaml', false)];
    if (byTea.steps[0].trail.join() !== 'tea' || without.steps[0].trail.includes('tea'))
      throw new Error(`"${read.do}" did not run once with tea and once without`);
    isWrong ||= !isDeepStrictEqual(byTea.output, without.output);
  }
  const found = routes.map(({ route, outcome, reason = '' }) => `\n  ${route}: ${outcome} ${reason}`).join('');
  if (isWrong || !isFound) console.error(`${isWrong ? 'WRONG' : 'Missed'}: ${read.do}${found}`);
  return { isFound: isFound && !isWrong, isWrong, requests };
}

export async function measure({ quick, seen }) {
  const others = { 'Set aside, then seen': setAside, [LATER]: later };
  const groups = { 'Tuned on': quick ? tuning.slice(0, 2) : tuning, ...(!quick && !seen && others) };
  const gitea = await startGitea();
  const results = [];
  try {
    await plant(gitea);
    const description = await (await fetch(`${gitea.url}/swagger.v1.json`)).json();
    const discovered = [];
    for (const [group, reads] of Object.entries(groups)) {
      if (group === LATER) await plantLater(gitea);
      for (const read of reads) discovered.push({ group, ...(await discover(gitea, description, read)) });
    }
    await age(gitea);
    if (LATER in groups) await ageLater(gitea);
    for (const one of discovered) results.push({ group: one.group, ...(await judge(gitea, one)) });
  } finally {
    await gitea.stop();
  }
  const count = (flag) => (some) => [some.filter((one) => one[flag]).length];
  const byGroup = (take) =>
    Object.fromEntries(Object.keys(groups).map((group) => [group, take(results.filter((one) => one.group === group))]));
  const listRequests = (some) => some.map(({ requests }) => requests);
  const forGoals = results.filter(({ group }) => group !== LATER);
  return {
    title: 'Discovery on Gitea',
    method: `${results.length} model-labelled reads, each with one route through \`tea\` and with Gitea's description imported,
      on young data that is full of coincidences. A read counts as wrong if another operation is proven for it, or if
      its saved route differs from \`tea\` once the data has aged. A call of \`tea\` counts as one request.
      The goals leave out the reads that were written later, on which nothing was tuned.`,
    columns: {
      Reads: byGroup((some) => [some.length]),
      Found: byGroup(count('isFound')),
      Wrong: byGroup(count('isWrong')),
      Requests: byGroup(listRequests),
    },
    goals: [
      atLeast('Reads whose equivalent route is proven', count('isFound')(forGoals), 16, ''),
      atMost('Reads for which a wrong route is proven', count('isWrong')(forGoals), 0, ''),
      below('The most requests for one read', [Math.max(...listRequests(forGoals))], 10, ''),
    ],
  };
}
