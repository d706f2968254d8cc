// Which results have reached their caller, until the session's keeper has been told so.
import type { Turn } from './adapter.js';

/** Each call carries the results that its run has read, so a very long run lets go of its oldest. */
const MOST_HELD = 30;

interface Delivery {
  tool: string;
  jobs: string[];
  /** A model has a result only once it acts on it: its process may die, or its turn fail, before it has read it. */
  isForModel: boolean;
  /** It tells of an earlier write, and is not the result that its call asked for. */
  isRefusal: boolean;
  /** How many calls had been made by then. Those did not know of it. */
  callsBefore: number;
  turn?: Turn;
}

interface Caller {
  tool: string;
  number: number;
  turn?: Turn;
}

/** Whether the two were asked for together, as the tool calls of one reply of a model are. */
function isBeside({ callsBefore, turn }: Delivery, call: Caller): boolean {
  return call.number <= callsBefore || (turn !== undefined && turn.reply === call.turn?.reply);
}

function isKnownTo(delivery: Delivery, call: Caller): boolean {
  const { isForModel, isRefusal, turn } = delivery;
  if (!isForModel && !isRefusal) return true;
  if (isBeside(delivery, call)) return false;
  if (!turn) return true;
  // The run that a conversation no longer shows may have come to its end, and left only its last words.
  return call.turn?.hasResult(turn.callId) === true || (turn.hasEnded() ?? !call.turn);
}

const listJobs = (deliveries: Delivery[]): string[] | undefined =>
  deliveries.length > 0 ? [...new Set(deliveries.flatMap(({ jobs }) => jobs))] : undefined;

export class Deliveries {
  readonly #untold = new Set<Delivery>();

  add(delivery: Delivery): void {
    if (delivery.jobs.length > 0) this.#untold.add(delivery);
  }

  /**
   * What the call knows of its own tool, and what the program has had from tools that are idle. What a model has read is
   * held back until its run has ended, since the conversation is lost if the run breaks off.
   */
  listDelivered(isBusy: (tool: string) => boolean, call?: Caller): Delivery[] {
    const known = [...this.#untold].filter((one) =>
      one.tool === call?.tool ? isKnownTo(one, call) : !one.isForModel && !isBusy(one.tool),
    );
    const goesOn = ({ turn }: Delivery) => turn && (call?.turn?.hasResult(turn.callId) || turn.hasEnded() !== true);
    const held = known.filter(goesOn).slice(-MOST_HELD);
    return known.filter((one) => !held.includes(one));
  }

  /** The writes that a model has read of, or asked for together with this call. The call is no second try of those. */
  listAwaited(call: Caller): string[] | undefined {
    const own = [...this.#untold].filter((one) => one.tool === call.tool && one.isForModel);
    return listJobs(own.filter((one) => isKnownTo(one, call) || (!one.isRefusal && isBeside(one, call))));
  }

  /** The program closes its session after a run that failed too, and a second try of that run knows nothing. */
  listDeliveredAtClose(): Delivery[] {
    return [...this.#untold].filter(({ turn }) => turn?.hasEnded() !== false);
  }

  /** They stay until `send` has succeeded, so that a call which overtakes it tells of them too. */
  async tell<T>(deliveries: Delivery[], send: (jobs: string[] | undefined) => Promise<T>): Promise<T> {
    const jobs = listJobs(deliveries);
    const earlier = [...this.#untold];
    const sent = await send(jobs);
    const told = new Set(jobs);
    for (const one of earlier) if (one.jobs.every((job) => told.has(job))) this.#untold.delete(one);
    return sent;
  }
}
