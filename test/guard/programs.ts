// Runs program.mjs in processes of its own, against a provider that records each refund.
import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import type { SessionOptions } from '../../src/library/index.js';
import { serve } from '../support/server.js';

const PROGRAM = fileURLToPath(new URL('./program.mjs', import.meta.url));

interface Plan {
  order: string;
  confirms?: boolean;
  diesAfter?: 'begun' | 'sent' | 'returned';
}

interface Ended {
  result?: { id: number; order: string };
  reason?: string;
  message?: string;
  id?: string;
  killed?: true;
}

export async function startPrograms(place: SessionOptions, env: Record<string, string> = {}) {
  const refunds: { id: number; order: string }[] = [];
  let starting = { count: 1, waiting: [] as (() => void)[] };
  const { url: provider } = await serve(({ method, path, body }) => {
    if (path === '/begin') return sleep(400, {});
    if (path === '/ready')
      return new Promise((resolve) => {
        starting.waiting.push(() => resolve({}));
        if (starting.waiting.length >= starting.count) for (const go of starting.waiting.splice(0)) go();
      });
    if (method === 'GET') return refunds;
    refunds.push({ ...JSON.parse(body), id: refunds.length + 1 });
    return refunds.at(-1);
  });

  const run = (plan: Plan): Promise<Ended> =>
    new Promise((resolve, reject) => {
      const args = [PROGRAM, JSON.stringify({ place, provider, ...plan })];
      execFile(process.execPath, args, { env: { ...process.env, ...env } }, (error, stdout) => {
        if (error?.signal === 'SIGKILL') resolve({ killed: true });
        else if (error) reject(error);
        else resolve(JSON.parse(stdout));
      });
    });

  /** The processes make their calls at the same moment. */
  async function race(...plans: Plan[]): Promise<Ended[]> {
    starting = { count: plans.length, waiting: [] };
    const ended = await Promise.all(plans.map(run));
    starting.count = 1;
    return ended;
  }
  return { refunds, run, race };
}
