import { onTestFinished, vi } from 'vitest';
import { catalogFrom } from '../../src/catalog/open.js';
import { jobFrom } from '../../src/load/load-job.js';
import { openEmbedded } from '../../src/runners/local/embedded.js';
import { folder } from './folder.js';

const plain = (value: unknown) => JSON.parse(JSON.stringify(value));

/** A free HTTP route at `/ID` of `url`, for the step `do: get thing`. */
export function httpRoute(url: string, id: string, more: Record<string, unknown> = {}) {
  const method = more.effect === 'write' ? 'POST' : 'GET';
  return { id, does: 'get thing', effect: 'read', priceUsd: 0, http: { method, url: `${url}/${id}` }, ...more };
}

let skippedMs = 0;

/** Moves every clock of this process on, for the rest of the test. Timers keep their real length. */
export function jumpClock(ms: number) {
  if (!vi.isMockFunction(Date.now)) {
    const { now } = Date;
    const spy = vi.spyOn(Date, 'now').mockImplementation(() => now() + skippedMs);
    onTestFinished(() => {
      spy.mockRestore();
      skippedMs = 0;
    });
  }
  skippedMs += ms;
}

/** The embedded engine in this process, on real SQLite, for one test. The clock jumps over a job's longer waits. */
export async function embedded(written: object, home = folder()) {
  const catalog = await catalogFrom(plain(written), home);
  const service = await openEmbedded({ home, catalog });
  onTestFinished(() => service.close());
  const { clock } = service.engine.ports;
  const { uptime } = clock as Required<typeof clock>;
  clock.now = () => Date.now();
  clock.uptime = () => ({ ...uptime(), ms: uptime().ms + skippedMs });
  const follow = async (id: string) => {
    for (;;) {
      const stop = await service.engine.drive(id, { resumes: true, sleepsUntil: (time) => time - clock.now() < 300 });
      if (stop.reason !== 'sleeping') return service.follow(id);
      jumpClock(Math.max(0, stop.until - clock.now()));
    }
  };
  const submit = async (job: object, more = {}) => service.submit({ job: await jobFrom(plain(job), catalog), ...more });
  return {
    service,
    home,
    submit,
    follow,
    run: async (job: object, more = {}) => follow((await submit(job, more)).receipt.id),
    async answer(id: string, choice: string, output?: unknown) {
      await service.answer(id, { choice, output: output as never, by: 'tester' });
      return follow(id);
    },
  };
}
