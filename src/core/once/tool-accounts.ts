// The tools of one `guard` count as one account. A program may choose its tools anew for each turn or each release, so
// an account is all the tools that a session has seen together, directly or by way of another.

export interface ToolAccounts {
  /** The names of each account's write tools. */
  accounts: string[][];
  /** The tools whose writes were applied, the latest last. */
  written: string[];
}

const NONE: ToolAccounts = { accounts: [], written: [] };

/** The tools that are one account with those of this `guard`. */
function listJoined({ accounts }: ToolAccounts, guard: string[]): string[] {
  return [...new Set([...accounts.filter((tools) => tools.some((tool) => guard.includes(tool))).flat(), ...guard])];
}

/** `applied` is the tool whose write was applied, if it was. */
export function noteToolWrite(known = NONE, guard: string[], applied?: string): ToolAccounts {
  const joined = listJoined(known, guard);
  const accounts = [...known.accounts.filter((tools) => !tools.some((tool) => joined.includes(tool))), joined];
  const written = applied === undefined ? known.written : [...known.written.filter((one) => one !== applied), applied];
  return { accounts, written };
}

/** Whether another tool of its account has written since this one did, or is among those with an unknown write. */
export function hasOtherToolWritten(known = NONE, guard: string[], tool: string, unknown: string[]): boolean {
  const joined = listJoined(known, guard);
  return [...known.written.slice(known.written.indexOf(tool) + 1), ...unknown].some((one) => joined.includes(one));
}
