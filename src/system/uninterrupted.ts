// Puts off the end of the process during work that must not be cut in two.

// SIGHUP comes when a terminal is closed, or an SSH connection drops.
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

const running = new Set<Promise<unknown>>();
let putOff: NodeJS.Signals | undefined;

function putOffSignal(signal: NodeJS.Signals): void {
  // A program that listens for the signal decides for itself when to end.
  if (process.listenerCount(signal) === 1) putOff = signal;
}

/** A signal that would have ended the process at once ends it when `work` is done. */
export async function uninterrupted<T>(work: () => Promise<T>): Promise<T> {
  if (running.size === 0) for (const signal of SIGNALS) process.prependListener(signal, putOffSignal);
  const started = work();
  running.add(started);
  try {
    return await started;
  } finally {
    running.delete(started);
    if (running.size === 0) {
      for (const signal of SIGNALS) process.off(signal, putOffSignal);
      if (putOff) process.kill(process.pid, putOff);
      putOff = undefined;
    }
  }
}

/** Call it before exiting: a server that stops does not wait for each request that it was answering. */
export async function finishUninterrupted(): Promise<void> {
  while (running.size > 0) await Promise.allSettled(running);
}
