// Runs one of a tool's functions, as its session's keeper has asked, and says what came of it.
import { canonical, type Json } from '../../base/json.js';
import { refuseUnfinished } from '../../base/returned.js';
import type { Run, RunOutcome } from '../../core/guard/protocol.js';
import { unlessAborted, within } from '../../system/waiting.js';
import type { Turn } from './adapter.js';
import { applySchema, type GuardedTool } from './options.js';
import { doubtResult } from './result-signs.js';
import { classifyThrown } from './thrown.js';
import { runInContext, type ToolContext } from './tool-context.js';
import { convertArguments, convertResult, restoreArguments } from './values.js';

/** A tool that heeds its signal has thrown by then. */
const SETTLES_WITHIN_MS = 100;

/** One call of a guarded tool, as its caller made it. */
export interface Invocation {
  tool: GuardedTool;
  /** The hash of the tool's code. */
  source: string;
  args: unknown[];
  invoke(args: unknown[], signal: AbortSignal): unknown;
  signal?: AbortSignal;
  turn?: Turn;
}

export interface Ran {
  outcome: RunOutcome;
  readKey: boolean;
  returned?: { value: unknown; json: Json };
  thrown?: unknown;
  /** For a function that was given up: what comes of it in the end. */
  late?: Promise<Ran>;
}

interface RunSettings {
  mostBytes: number;
  onKeyRead(): void;
}

/** The caller's own values, which may be more than JSON, if they are what the job has stored. */
function chooseArguments({ args }: Invocation, { input }: Run, mostBytes: number): unknown[] {
  const given = convertArguments(args, mostBytes);
  const isStored = 'input' in given && canonical(given.input) === canonical(input);
  return isStored ? args : restoreArguments(structuredClone(input));
}

function findFunction({ tool, invoke }: Invocation, run: Run, args: unknown[], context: ToolContext) {
  if (run.function === 0) return () => invoke(args, context.signal);
  if (run.function === 'confirm') return tool.confirm?.bind(undefined, args[0], context);
  return tool.fallbacks[run.function - 1]?.bind(undefined, ...args);
}

/** This class says that the tool has returned, so that it is never run again unasked. */
const refuseResult = (message: string): RunOutcome => ({
  kind: 'threw',
  failure: { class: 'wrong_output', message },
  mayHaveApplied: true,
});

async function readResult(tool: GuardedTool, run: Run, given: unknown, mostBytes: number) {
  const { schema, confirm, definition } = tool;
  // A schema may drop the very field that tells of an error.
  const whole = convertResult(given, mostBytes);
  const doubt = definition.effect === 'write' && 'json' in whole && doubtResult(tool, run, whole.json);
  if (doubt) return { outcome: refuseResult(doubt) };
  // Nothing, from `confirm` or from a write that has one, is no result for the schema to test.
  const isTested = schema && !(confirm && (given ?? null) === null);
  const tested = isTested
    ? await applySchema(schema, given).catch((error) => ({ problem: `${error}` }))
    : { value: given };
  if ('problem' in tested) return { outcome: { kind: 'unfit', reason: tested.problem } } as const;
  const converted = isTested ? convertResult(tested.value, mostBytes) : whole;
  if ('problem' in converted) return { outcome: { kind: 'unstorable', reason: converted.problem } } as const;
  const { json } = converted;
  return { outcome: { kind: 'returned', value: json }, returned: { value: tested.value, json } } as const;
}

export async function runFunction(invocation: Invocation, run: Run, settings: RunSettings): Promise<Ran> {
  const { tool, signal: givenUp } = invocation;
  const { mostBytes, onKeyRead } = settings;
  const timeout = new AbortController();
  const signal = givenUp ? AbortSignal.any([givenUp, timeout.signal]) : timeout.signal;
  let readKey = false;
  const context: ToolContext = {
    signal,
    get key() {
      if (!readKey) onKeyRead();
      readKey = true;
      return run.key;
    },
  };
  const start = findFunction(invocation, run, chooseArguments(invocation, run, mostBytes), context);
  const refuse = (reason: string): Ran => ({ outcome: { kind: 'unstarted', reason }, readKey });
  if (!start) return refuse('this program no longer has that function');
  if (signal.aborted || run.timeoutMs <= 0) return refuse('it was given up before it could start');

  const settle = async (): Promise<Ran> => {
    const isConfirm = run.function === 'confirm';
    let returned: { value: unknown } | undefined;
    try {
      returned = { value: await runInContext(tool.definition.name, context, start) };
      refuseUnfinished(returned.value);
    } catch (thrown) {
      const isWrite = !isConfirm && tool.definition.effect === 'write';
      const outcome = classifyThrown(thrown, isWrite, tool.oneRequest && run.function === 0);
      const mayHaveWritten = isWrite && outcome.mayHaveApplied;
      return { outcome: returned && mayHaveWritten ? refuseResult(outcome.failure.message) : outcome, readKey, thrown };
    }
    return { ...(await readResult(tool, run, returned.value, mostBytes)), readKey };
  };
  const timer = setTimeout(() => timeout.abort(new DOMException('it timed out', 'TimeoutError')), run.timeoutMs);
  const settled = settle();
  try {
    return await unlessAborted(signal, settled);
  } catch {
    return (await within(SETTLES_WITHIN_MS, settled)) ?? { outcome: { kind: 'overdue' }, readKey, late: settled };
  } finally {
    clearTimeout(timer);
  }
}
