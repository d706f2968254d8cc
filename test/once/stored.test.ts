import Database from 'libsql';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { withDefaults, withoutDefaults } from '../../src/base/defaults.js';
import { sha256 } from '../../src/base/json.js';
import { storedJobSchema } from '../../src/core/ledger/stored-job.js';
import { jobSchema } from '../../src/language/job.js';
import { routeSchema } from '../../src/language/route.js';
import { pay, project } from './support.js';

/** Each field's path, with its default if it has one. */
function fieldsOf(schema, path = '') {
  const { def } = schema._zod;
  const own = ['default', 'prefault'].includes(def.type) ? [[`${path} default`, z.parse(schema, undefined)]] : [];
  if (def.innerType ?? def.element) return [...own, ...fieldsOf(def.innerType ?? def.element, path)];
  if (def.type !== 'object') return [[path, true]];
  return Object.entries(def.shape).flatMap(([name, field]) => fieldsOf(field, `${path}.${name}`));
}

test('the stored job has every field that a user can write, so none is lost, and the same defaults, so none is stored', () => {
  // A schedule says when a job is started, and is no part of the job that then runs.
  const written = [...fieldsOf(jobSchema)].filter(([path]) => !path.startsWith('.schedule.'));
  expect(Object.fromEntries(fieldsOf(storedJobSchema))).toEqual(Object.fromEntries(written));
});

test('a job is stored as it was written, and comes back whole', () => {
  const written = { steps: [{ ...pay('a'), confirm: { do: 'list', found: '$output' }, files: [{ name: 'f' }] }] };
  const job = jobSchema.parse(written);
  const unknown = [];
  expect(withoutDefaults(storedJobSchema, job)).toEqual(written);
  expect([withDefaults(storedJobSchema, written, unknown, 'job'), unknown]).toEqual([job, []]);
});

test('a new field with a default changes what is hashed of a route only where it is set', () => {
  const later = routeSchema.safeExtend({ pace: z.number().default(1) });
  const route = { id: 'a', does: 'get thing', effect: 'read', priceUsd: 0, http: { url: 'https://a.example' } };
  const today = withoutDefaults(routeSchema, routeSchema.parse(route));
  expect(withoutDefaults(later, later.parse(route))).toEqual(today);
  expect(withoutDefaults(later, later.parse({ ...route, pace: 2 }))).toEqual({ ...(today as object), pace: 2 });
});

test.each([
  ["a step's field", '"id":"pay",', '"id":"pay","insure":{"do":"refund"},', 'job.created.job.steps.insure'],
  ['an event', '{"type":"wait.opened"', '{"type":"signal.kept","at":1},{"type":"wait.opened"', 'signal.kept'],
  ['a kind of wait', '"about":"contract"', '"about":"signal"', 'wait.opened.wait.about'],
])('a job with %s of a newer version is shown, and not driven or changed', async (_, from, to, named) => {
  const { cwd, command, paid } = await project({ 'job.yaml': { key: 'k', steps: [pay('a', { approve: true })] } });
  const { id } = (await command('run', 'job.yaml')).json;
  const db = new Database(`${cwd}/.byway/byway.db`);
  let prev = id;
  for (const { seq, text } of db.prepare('SELECT seq, text FROM commits ORDER BY seq').all() as never[]) {
    const changed = JSON.stringify({ ...JSON.parse((text as string).replace(from, to)), prev });
    prev = sha256(changed);
    db.prepare('UPDATE commits SET text = ?, hash = ? WHERE seq = ?').run([changed, prev, seq]);
  }
  db.prepare('UPDATE jobs SET hash = ?').run([prev]);

  expect((await command('show', id)).json).toMatchObject({ status: 'waiting', unknownFields: [named] });
  expect((await command('list')).json).toMatchObject([{ id }]);
  for (const args of [
    ['answer', id, 'approve'],
    ['cancel', id],
    ['retry', id, '--budget-usd', '9'],
  ])
    expect(await command(...args)).toMatchObject({ code: 2, stderr: expect.stringContaining('upgrade Byway') });
  expect([(await command('run', 'job.yaml')).json.id, paid()]).toEqual([id, []]);
});
