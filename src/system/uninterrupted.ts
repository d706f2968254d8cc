// Puts off Ctrl-C and SIGTERM during work that must not be cut in two.

const SIGNALS = ['SIGINT', 'SIGTERM'] as const;

let running = 0;
let putOff: NodeJS.Signals | undefined;

function putOffSignal(signal: NodeJS.Signals): void {
  // A program that listens for the signal decides for itself when to end.
  if (process.listenerCount(signal) === 1) putOff = signal;
}

/** A signal that would have ended the process at once ends it when `work` is done. */
export async function uninterrupted<T>(work: () => Promise<T>): Promise<T> {
  if (running++ === 0) for (const signal of SIGNALS) process.prependListener(signal, putOffSignal);
  try {
    return await work();
  } finally {
    if (--running === 0) {
      for (const signal of SIGNALS) process.off(signal, putOffSignal);
      if (putOff) process.kill(process.pid, putOff);
      putOff = undefined;
    }
  }
}
