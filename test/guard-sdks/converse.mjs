// A driver has `makeTools(specs)` and `runAgent(tools, { next, signal })`. Its mock model calls `next` with the last
// tool result that it was shown, and makes the call `[name, arguments]` that it gets back, or a list of such calls
// in one reply, or ends.

export const listCalls = (given) => (!given ? [] : Array.isArray(given[0]) ? given : [given]);

/** Has the model make these calls, one a turn, and gives what it was shown after each. */
export async function converse(driver, tools, calls, { signal, onLastTurn } = {}) {
  const shown = [];
  const next = (result) => {
    if (result !== undefined) shown.push(result);
    if (shown.length === calls.length) onLastTurn?.(shown);
    return calls[shown.length];
  };
  await driver.runAgent(tools, { next, signal });
  return shown;
}
