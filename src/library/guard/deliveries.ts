// Which results have reached their caller, until the session's keeper has been told so.

interface Delivery {
  tool: string;
  jobs: string[];
  /** A model has a result only once it acts on it: its process may die before the conversation is kept. */
  isForModel: boolean;
  /** For a refusal that tells of an earlier write: how many calls had been made by then. Those did not know of it. */
  callsBefore?: number;
}

export class Deliveries {
  readonly #untold = new Set<Delivery>();

  add(delivery: Delivery): void {
    if (delivery.jobs.length > 0) this.#untold.add(delivery);
  }

  /** What the call with this number knows of its own tool, and what the program has had from tools that are idle. */
  listKnown(isBusy: (tool: string) => boolean, call?: { tool: string; number: number }): Delivery[] {
    return [...this.#untold].filter(({ tool, isForModel, callsBefore = 0 }) =>
      tool === call?.tool ? call.number > callsBefore : !isForModel && !isBusy(tool),
    );
  }

  listAll(): Delivery[] {
    return [...this.#untold];
  }

  /** They stay until `send` has succeeded, so that a call which overtakes it tells of them too. */
  async tell<T>(deliveries: Delivery[], send: (jobs: string[] | undefined) => Promise<T>): Promise<T> {
    const sent = await send(deliveries.length > 0 ? deliveries.flatMap(({ jobs }) => jobs) : undefined);
    for (const delivery of deliveries) this.#untold.delete(delivery);
    return sent;
  }
}
