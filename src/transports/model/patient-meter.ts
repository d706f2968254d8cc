// A call reserves far more than it costs, so a few items side by side could fill a ceiling that all of them fit under.
import type { AttemptRequest, Meter } from '../../engine/transport.js';

/** The open reservations of each job. Each promise resolves when its reservation is settled. */
const unsettled = new Map<string, Set<Promise<void>>>();

/** Gives the function that says that the reservation is settled. */
function track(job: string): () => void {
  const open = unsettled.get(job) ?? new Set();
  let resolve: () => void;
  const settled = new Promise<void>((given) => {
    resolve = given;
  });
  unsettled.set(job, open.add(settled));
  return () => {
    open.delete(settled);
    if (open.size === 0) unsettled.delete(job);
    resolve();
  };
}

/** A reservation that is refused is asked for again whenever another of the job's is settled, until none is open. */
export function createPatientMeter({ job, meter, signal }: AttemptRequest): Meter {
  const reserve: Meter['reserve'] = async (...asked) => {
    // One of these may be settled while the refusal is on its way.
    const openBefore = [...(unsettled.get(job) ?? [])];
    const reservation = await meter.reserve(...asked);
    if (!reservation) {
      const open = [...openBefore, ...(unsettled.get(job) ?? [])];
      if (open.length === 0) return undefined;
      await Promise.race(open);
      return signal.aborted ? undefined : reserve(...asked);
    }
    const release = track(job);
    return { ...reservation, settle: (...cost) => reservation.settle(...cost).finally(release) };
  };
  return { reserve };
}
