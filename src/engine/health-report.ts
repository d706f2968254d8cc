// What a person is shown of each route's health.
import * as z from 'zod';
import { failureSchema } from '../language/failure.js';
import { AILING_AFTER, HEALTH, recordSchema } from './health.js';
import type { Memory } from './ports.js';

export const routeHealthSchema = z.object({
  route: z.string(),
  account: z.string().nullable(),
  status: z.enum(['healthy', 'ailing', 'rate-limited']),
  attempts: z.number(),
  successRate: z.number().nullable(),
  latencyMs: z.number().nullable().describe('A moving average over its successes'),
  until: z.string().optional().describe('When it is next probed, or when its Retry-After ends'),
  lastFailure: failureSchema.extend({ at: z.string() }).optional(),
});
export type RouteHealthReport = z.infer<typeof routeHealthSchema>;

export async function routeHealth(memory: Memory, now: number): Promise<RouteHealthReport[]> {
  const iso = (time: number): string => new Date(Math.min(time, 8e15)).toISOString();
  return (await memory.list(HEALTH)).flatMap(({ value }) => {
    const { data } = recordSchema.safeParse(value);
    if (!data) return [];
    const { route, account, ok, failed, latencyMs, lastFailure } = data;
    let condition: Pick<RouteHealthReport, 'status' | 'until'> = { status: 'healthy' };
    if (data.streak >= AILING_AFTER) condition = { status: 'ailing', until: iso(data.probeAt) };
    if (data.notBefore > now) condition = { status: 'rate-limited', until: iso(data.notBefore) };
    const counts = { attempts: ok + failed, successRate: ok + failed === 0 ? null : ok / (ok + failed) };
    const latency = latencyMs === null ? null : Math.round(latencyMs);
    return [
      {
        route,
        account,
        ...condition,
        ...counts,
        latencyMs: latency,
        lastFailure: lastFailure && { ...lastFailure, at: iso(lastFailure.at) },
      },
    ];
  });
}
