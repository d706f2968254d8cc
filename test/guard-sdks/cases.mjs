// What must hold for the tools of every SDK. Strands runs these on another Node, so they need nothing of Vitest's.
import assert from 'node:assert/strict';
import * as z from 'zod';
import { answer, list, RouteError, session, toolContext } from '../../dist/index.js';
import { converse } from './converse.mjs';

const schema = z.object({
  order: z
    .string()
    .refine((order) => order !== 'none', 'no such order')
    .trim(),
  cents: z.number().default(9000),
});
const refund = (input = {}) => ['refund', { order: '1041', ...input }];
const REPLAY = /not run again/i;
const DO_NOT_REPEAT = /Do not repeat|No such write runs/;

/** Gives `talk`, which is one conversation in one session, and the inputs with which the tool really ran. */
function setUp({ driver, home }, run, options = {}, ownSchema = schema) {
  const ran = [];
  const own = driver.makeTools([
    { name: 'refund', schema: ownSchema, run: (input, ...more) => run(input, ran.push(input), ...more) },
  ]);
  async function talk(calls, more) {
    const work = await session({ key: 'chat', home });
    return converse(driver, work.guard(own, { refund: options }), calls, more).finally(() => work.close());
  }
  return { talk, ran, own };
}

function fail(error) {
  throw error;
}

const numbered = async (_, count) => ({ id: `re_${count}` });
const orders = (...names) => names.map((order) => refund({ order }));
/** The request that would show the model its last result fails. */
const overloaded = { onLastTurn: () => fail(new Error('overloaded')) };

export const cases = {
  async 'different writes all run: in one reply, in turn, and in several runs with or without `close`'(place) {
    const { talk, ran, own } = setUp(place, numbered);
    await talk([orders('a', 'b', 'c'), ...orders('d'), orders('e', 'f')]);
    await talk(orders('g', 'h'));
    const work = await session({ key: 'chat', home: place.home });
    for (const calls of [[orders('i', 'j')], orders('k')]) await converse(place.driver, work.guard(own), calls);
    await work.close();
    await talk(orders('l'));
    assert.equal(
      ran
        .map(({ order }) => order)
        .sort()
        .join(''),
      'abcdefghijkl',
    );
  },

  async 'a run that is tried again with the same tools is told of the write that it made'(place) {
    const { ran, own } = setUp(place, numbered);
    const work = await session({ key: 'chat', home: place.home });
    const tools = work.guard(own);
    await assert.rejects(converse(place.driver, tools, [refund()], overloaded), /overloaded/);
    const shown = await converse(place.driver, tools, [refund({ cents: 1 }), ...orders('other')]);
    await work.close();
    assert.match(shown[0], /never reached you.*re_1/);
    assert.deepEqual(
      ran.map(({ order }) => order),
      ['1041', 'other'],
    );
  },

  async 'after a run that failed, one refusal tells of every write that it made'(place) {
    const { talk, ran } = setUp(place, numbered);
    await assert.rejects(talk(orders('a', 'a', 'b'), overloaded), /overloaded/);
    const shown = await talk([refund({ order: 'a', cents: 1 }), ...orders('c')]);
    assert.match(shown[0], /never reached you.*re_1.*re_2/);
    await talk(orders('d'));
    assert.equal(ran.map(({ order }) => order).join(''), 'abcd');
  },

  async 'no write of a reply is taken as known after its run failed, though the session was closed'(place) {
    const { talk, ran } = setUp(place, numbered);
    await assert.rejects(talk([orders('a', 'b')], overloaded), /overloaded/);
    const [first, second] = ran.map(({ order }) => order);
    const shown = await talk([refund({ order: second }), refund({ order: first, cents: 1 })]);
    assert.match(shown[0], REPLAY);
    assert.match(shown[1], /never reached you.*re_1/);
    assert.equal(ran.length, 2);
  },

  async 'an equal call is a replay, and the model is told so'(place) {
    const { talk, ran } = setUp(place, async (_, count) => ({ id: `re_${count}` }));
    const shown = await talk([refund(), refund({ order: ' 1041 ', cents: 9000 }), refund({ order: '{% $key %}' })]);
    assert.deepEqual(ran, [
      { order: '1041', cents: 9000 },
      { order: '{% $key %}', cents: 9000 },
    ]);
    assert.deepEqual(
      shown.map((text) => [/re_\d/.exec(text)?.[0], REPLAY.test(text)]),
      [
        ['re_1', false],
        ['re_1', true],
        ['re_2', false],
      ],
    );
  },

  async 'a throw leaves the write unknown, until a person answers'(place) {
    const { talk, ran } = setUp(place, async () => fail(new Error('socket hang up')));
    for (const text of await talk([refund(), refund(), refund({ cents: 1 })])) {
      assert.match(text, DO_NOT_REPEAT);
      assert.doesNotMatch(text, /Please try again|fix your mistakes|"success"/);
    }
    const [waiting] = await list({ home: place.home, status: 'waiting' }).then((jobs) => jobs.slice(-1));
    await answer(waiting.id, 'applied', { home: place.home, output: { id: 're_person' } });
    assert.match((await talk([refund()]))[0], /re_person/);
    assert.equal(ran.length, 1);
  },

  async 'a throw that shows that nothing was applied lets the write be made'(place) {
    const errors = [
      new RouteError('invalid_input', 'the order is locked', { applied: false }),
      Object.assign(new Error('the card is refused'), { status: 400 }),
    ];
    const run = (_, count) => (count <= 2 ? fail(errors[count - 1]) : { id: 're_3' });
    const { talk, ran } = setUp(place, run, { oneRequest: true });
    const shown = await talk([refund({ cents: 1 }), refund({ cents: 2 }), refund({ cents: 3 })]);
    assert.deepEqual(
      shown.map((text) => /is locked|is refused|re_3/.exec(text)?.[0]),
      ['is locked', 'is refused', 're_3'],
    );
    assert.equal(ran.length, 3);
  },

  async 'arguments that the schema refuses apply nothing, and make no job'(place) {
    const { talk, ran } = setUp(place, async () => ({ id: 're_1' }));
    const shown = await talk([refund({ order: 'none' }), refund({ cents: 'all' }), refund()]);
    assert.deepEqual(
      shown.map((text) => /error/i.test(text)),
      [true, true, false],
    );
    assert.equal(ran.length, 1);
    assert.equal((await list({ home: place.home })).length, 1);
  },

  async '`approve` sees the defaults, and the approved call runs once'(place) {
    const { talk, ran } = setUp(place, async () => ({ id: 're_1' }), { approve: (input) => input.cents > 5000 });
    assert.match((await talk([refund()]))[0], /waits for a person/);
    assert.deepEqual(ran, []);
    const [waiting] = await list({ home: place.home, status: 'waiting' });
    await answer(waiting.id, 'approve', { home: place.home });
    assert.match((await talk([refund()]))[0], /re_1/);
    assert.equal(ran.length, 1);
  },

  async 'what a person approved is what runs, when a later call has the same key'(place) {
    const { talk, ran } = setUp(place, async () => ({ id: 're_1' }), { approve: true, key: (input) => input.order });
    await talk([refund({ cents: 1 })]);
    const [waiting] = await list({ home: place.home, status: 'waiting' });
    await answer(waiting.id, 'approve', { home: place.home });
    await talk([refund({ cents: 99_999 })]);
    assert.deepEqual(ran, [{ order: '1041', cents: 1 }]);
  },

  async '`confirm` settles a lost reply'(place) {
    const confirm = ({ order }) => (ran.length > 0 ? { id: 're_found', order } : undefined);
    const { talk, ran } = setUp(place, async () => fail(new Error('socket hang up')), { confirm });
    assert.match((await talk([refund()]))[0], /re_found/);
    assert.equal(ran.length, 1);
  },

  async 'a read that throws falls back'(place) {
    const options = { effect: 'read', fallbacks: [({ order }) => ({ id: `replica-${order}` })] };
    const { talk } = setUp(place, async () => fail(new RouteError('route_unavailable', 'down')), options);
    assert.match((await talk([refund()]))[0], /replica-1041/);
  },

  async 'a tool gets what its schema made, and its context'(place) {
    const dated = z.object({ order: z.string(), at: z.string().overwrite((text) => new Date(text)) });
    const run = async ({ at }) => ({ year: at.getUTCFullYear(), hasKey: toolContext().key.length > 0 });
    const { talk, ran } = setUp(place, run, {}, dated);
    const shown = await talk([refund({ at: '2030-01-01' }), refund({ at: '2030-01-01T00:00:00Z' })]);
    for (const text of shown) assert.match(text, /2030.*true/);
    assert.equal(ran.length, 1);
  },

  async "a run that is aborted tells the tool by the SDK's own signal, and leaves the write unknown"(place) {
    const stop = new AbortController();
    let wasTold = false;
    const run = (_input, _count, ...more) => {
      const options = more.findLast((one) => one?.abortSignal ?? one?.cancelSignal ?? one?.signal);
      const signal = options.abortSignal ?? options.cancelSignal ?? options.signal;
      setImmediate(() => stop.abort());
      return new Promise((_, reject) => {
        signal.addEventListener('abort', () => {
          wasTold = true;
          reject(signal.reason);
        });
      });
    };
    const { talk, ran } = setUp(place, run);
    await talk([refund()], { signal: stop.signal }).catch((error) => assert.match(String(error), /abort/i));
    assert.ok(wasTold);
    assert.match((await talk([refund()]))[0], DO_NOT_REPEAT);
    assert.equal(ran.length, 1);
  },

  async 'the tools that were given stay unguarded, and the guarded ones are of their kind'(place) {
    const { own, ran } = setUp(place, async () => 'ok');
    const work = await session({ key: 'chat', home: place.home });
    const guarded = work.guard(own);
    await work.close();
    assert.equal(Array.isArray(guarded), Array.isArray(own));
    assert.equal(Object.values(guarded)[0].constructor, Object.values(own)[0].constructor);
    await converse(place.driver, own, [refund(), refund()]);
    assert.equal(ran.length, 2);
  },
};
