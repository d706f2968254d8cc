import { expect, test } from 'vitest';
import { apply, begin } from '../../src/core/ledger/fold.js';
import { isPacked } from '../../src/core/ledger/packed-items.js';
import type { JobState } from '../../src/core/ledger/state.js';
import { embedded, httpRoute } from '../support/engine.js';
import { serve } from '../support/server.js';

const copy = <T>(value: T): T => JSON.parse(JSON.stringify(value));

test('packed items give the state that plain ones give, through a failure, an undo and a retry', async () => {
  let isBroken = true;
  const { url, requests } = await serve(({ path }, response) =>
    path === '/last' && isBroken ? response.writeHead(404).end() : { said: 'a,,b "c", 😀' },
  );
  const writer = (id: string) => httpRoute(url, id, { does: `${id} thing`, effect: 'write', input: { n: 'string' } });
  const { run, follow, service } = await embedded({ routes: [writer('put'), writer('drop'), httpRoute(url, 'last')] });
  const input = { n: "{% $pad('', $item, ',😀') %}" };
  const undo = { do: 'drop thing', input };
  const { id, writes } = await run({
    steps: [
      { id: 'w', do: 'put thing', effect: 'write', each: '[1..104]', concurrency: 20, input, undo },
      { id: 'r', do: 'get thing' },
    ],
  });
  expect(writes.filter(({ state }) => state === 'undone')).toHaveLength(104);
  isBroken = false;
  await service.retry(id, 'tester');
  expect((await follow(id)).status).toBe('succeeded');
  expect(requests.filter(({ path }) => path === '/put')).toHaveLength(208);

  const packed = await service.engine.state(id);
  expect(packed.steps.filter(isPacked)).toHaveLength(4);
  const item = packed.steps.find(isPacked);
  expect(() => item?.attempts.pop()).toThrow(TypeError);
  expect(() => Object.assign(item?.attempts[0] ?? {}, { cost: 1 })).toThrow(TypeError);
  const [created, ...events] = (await service.events(id)).events;
  if (created?.type !== 'job.created') throw new Error('the ledger has no beginning');
  const plain: JobState = begin(created);
  for (const event of events) {
    apply(plain, event);
    plain.steps = plain.steps.map((step) => (isPacked(step) ? copy(step) : step));
  }
  expect(copy(packed)).toEqual(copy(plain));
});

test("the receipt of a long list has each item's details, and they can be changed", async () => {
  const { url } = await serve(() => ({}));
  const { run } = await embedded({ routes: [httpRoute(url, 'a', { input: { n: 'integer' } })] });
  const step = {
    id: 's',
    do: 'get thing',
    each: '[1..1001]',
    if: '$item in [1, 999, 1001]',
    input: { n: '{% $item %}' },
  };
  const { steps } = await run({ steps: [step] });
  const [first, last] = [steps[0], steps[1000]];
  expect(Object.keys(last ?? {})).toEqual(Object.keys(first ?? {}));
  expect(structuredClone(steps[998])).toMatchObject({ contract: { input: { n: 999 } }, attempts: [{ outcome: 'ok' }] });
  expect(Object.assign(last ?? {}, { trail: [] })).toMatchObject({ contract: { input: { n: 1001 } }, trail: [] });
});
