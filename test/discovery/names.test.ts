// Each way in which a name helps to prove a route, beside the wrong route that it must not let in.
import { expect, test } from 'vitest';
import type { JsonObject } from '../../src/base/json.js';
import { takeEvidence } from '../../src/core/discovery/evidence.js';
import { matchFields } from '../../src/core/discovery/fields.js';
import { readMapping } from '../../src/core/discovery/mapping.js';
import { doubtWords } from '../../src/core/discovery/words.js';
import { contractSchema } from '../../src/core/ledger/contract.js';
import { routeSchema } from '../../src/language/route.js';
import { openForge, type Pull, pullsStep, RIGHT } from './forge.js';

const routeWith = (more = {}) =>
  routeSchema.parse({
    id: 'r',
    does: 'get things',
    effect: 'read',
    priceUsd: 0,
    cli: { command: ['things'] },
    ...more,
  });

/** The expression that is proven for a field which was "x" in one record, and which the step's route read by `source`. */
async function proveField(field: string, source: string, record: JsonObject, isFresh: boolean) {
  const shape = { [field]: 'string' };
  const contract = contractSchema.parse({ do: 'get thing', account: null, output: shape });
  const earlier = takeEvidence(contract, routeWith({ fields: { [field]: source } }), { [field]: 'x' }, 'noon');
  const route = routeWith();
  const evidence = earlier && { ...earlier, isFresh };
  const match = await matchFields({ route, mapping: readMapping(route), shape, records: [record], evidence });
  return [...match.provenByName, ...match.provenByValues].includes(field) ? match.fields[field] : undefined;
}

test.for<[string, string, JsonObject, string | undefined]>([
  ['joined', 'created', { created: 'x', last_login: 'x' }, 'created'],
  ['sha', 'commit.sha', { id: 'x', commit: { sha: 'x' } }, 'commit.sha'],
  ['url', 'html_url', { url: 'y', htmlUrl: 'x' }, 'htmlUrl'],
  ['state', 'phase', { phase: 'x', status: 'x' }, 'status'],
  ['author', 'owner.login', { author_name: 'x', owner: { login: 'x' } }, 'owner.login'],
  ['tag', 'tag', { tag_name: 'x', title: 'x' }, 'tag_name'],
  ['tag', 'tag', { tag_message: 'x', name: 'x' }, undefined],
  ['tag', 'tag', { tag_name: 'x', tag: { title: 'x' } }, undefined],
  ['joined', 'created', { created: 'y', last_login: 'x' }, undefined],
  ['joined', "created & ''", { created: 'x' }, undefined],
  ['reviewer', 'user.login', { author: 'x', login: 'x' }, undefined],
  ['order', 'id', { id: 'x', reference: 'x' }, undefined],
  ['updated', 'created_at', { created_at: 'x' }, undefined],
  ['url', 'url', { url: 'y', html_url: 'x' }, undefined],
])('a constant %s that was read as %s is proven in %j as %s', async ([field, source, record, proven]) => {
  expect(await proveField(field, source, record, true)).toBe(proven);
});

test("the name that the step's route reads does not outweigh a like name whose values may have changed", async () => {
  expect(await proveField('title', 'name', { title: 'y', name: 'x' }, false)).toBeUndefined();
});

test('varying values outweigh a like name only when both results were read just now', async () => {
  const retitle = (pulls: Pull[]) =>
    pulls.map((pull) => ({ ...pull, title: `New ${pull.id}`, full_title: pull.title }));
  const forge = await openForge({ pulls: [RIGHT[0], retitle] });
  const job = { steps: [pullsStep({ recover: 'search' })] };
  expect((await forge.discover(job, false)).steps[0].routes).toMatchObject([
    { outcome: 'proven', mapping: { fields: { title: 'full_title' } } },
  ]);
  await forge.run(job);
  forge.data.oldStatus = 410;
  expect((await forge.run(job)).waiting?.question).toContain('the name fits title, whose values differ');
});

test('a field of a strange name does not pass for one that the route gives in another form', async () => {
  const reformat = (pulls: Pull[]) =>
    pulls.map(({ number, title, created_at }) => ({
      number,
      title,
      updated: Date.parse(created_at),
      date: created_at,
    }));
  const forge = await openForge({ pulls: [RIGHT[0], reformat] });
  expect((await forge.discover({ steps: [pullsStep()] })).steps[0].routes).toMatchObject([
    { outcome: 'unproven', reason: expect.stringContaining('the name fits updated') },
  ]);
});

test.for<[string, JsonObject, number]>([
  ['List the awards of the given user', { username: 'ann' }, 0],
  ['List the awards of the given user', {}, 1],
  ['List the given awards of a user', { username: 'ann' }, 1],
  ['List the pinned awards of the given user', { username: 'ann' }, 1],
])('for "list awards", "%s" with the input %j leaves %i doubts', ([does, input, count]) => {
  const route = routeWith({ does });
  expect(doubtWords({ route, mapping: readMapping(route), contract: { do: 'list awards', input } }, [])).toHaveLength(
    count,
  );
});

test('a wordy route that has every word of the step is tried first, and four are tried in all', async () => {
  const lacking = Object.fromEntries(
    ['a', 'b', 'c', 'd'].map((name) => [name, ['List requests', RIGHT[1]] as typeof RIGHT]),
  );
  const forge = await openForge({ ...lacking, wordy: ['List pull requests with titles, times and authors', RIGHT[1]] });
  await forge.discover({ steps: [pullsStep()] });
  const paths = forge.takePaths();
  expect([paths[1], paths.length]).toEqual(['/wordy', 5]);
});
