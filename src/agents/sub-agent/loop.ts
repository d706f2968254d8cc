// The one loop of both sub-agents: ask the model, do what it calls for, look, and stop as soon as going on is pointless.

import { messageOf } from '../../base/errors.js';
import { clip } from '../../base/json.js';
import type { Content, ModelReply, ToolCall, ToolResult } from '../../core/ledger/model.js';
import { countRepeat, isStuck, MAX_REPEATS, type Repeats } from '../../core/ledger/repeats.js';
import type { Model } from '../../engine/ports.js';
import type { AttemptRequest } from '../../engine/transport.js';
import type { Failure } from '../../language/failure.js';
import { asData } from '../data.js';
import { withoutNulls } from '../tool.js';
import { textBlock, type UserBlock } from '../transcript.js';
import { Conversation } from './conversation.js';
import { defineFinish, type Finished, type FinishJudge } from './finish.js';
import type { SandboxTools, ToolOutcome, View } from './sandbox.js';

const MAX_UNCHANGED_TURNS = 4;
const MAX_CALLS = 20;
const VIEW_LENGTH = 24_000;
const DATA_LENGTH = 8000;

interface Assignment {
  task: string;
  maxTurns: number;
  judgeFinish: FinishJudge;
}

export type Ending = Stop & {
  /** One line for each action, with its error if it had one. */
  tried: string[];
  lastError: string | undefined;
};

type Stop = { result: Finished } | NonNullable<ToolOutcome['fatal']>;
type Limits = Pick<AttemptRequest, 'meter' | 'signal' | 'redact'>;

const imageBlocks = (png?: Uint8Array): Content[] => (png ? [{ type: 'image', png }] : []);
const stuck = (message: string) => ({ failure: { class: 'route_unavailable', message } satisfies Failure });
const UNUSABLE: Partial<Record<ModelReply['stop'], string>> = {
  cut_short: 'Your reply was cut short, so none of it was run. Send less at a time.',
  malformed: 'Your reply was malformed, so none of it was run.',
};

class Loop {
  readonly tried: string[] = [];
  lastError: string | undefined;
  private readonly conversation: Conversation;
  private readonly repeats: Repeats = {};
  /** What the model said along the way, for a summary. */
  private readonly remarks: string[] = [];
  private unchangedTurns = 0;

  constructor(
    model: Model,
    private readonly sandbox: SandboxTools,
    private readonly assignment: Assignment,
    private readonly limits: Limits,
    private view: View,
  ) {
    const tools = [...sandbox.actions.map(({ tool }) => tool), defineFinish(sandbox)];
    this.conversation = new Conversation(model, { system: sandbox.system, tools }, limits);
  }

  async run(): Promise<Stop> {
    const { conversation, assignment } = this;
    let next: UserBlock[] = [textBlock(assignment.task), ...this.showView()];
    for (let left = assignment.maxTurns; left > 0 && !this.limits.signal.aborted; left--) {
      if (conversation.overflowsWith(next)) next = this.restart(next);
      const answer = await conversation.say(
        left > 2 ? next : [...next, textBlock(`Turns left, with this one: ${left}.`)],
      );
      if ('failure' in answer) return answer;
      const { reply } = answer;
      if (reply.stop === 'refused') return stuck('the model refused to go on');
      if (reply.stop === 'context_full' && conversation.isNew)
        return stuck("the task does not fit the model's context");
      const after = reply.stop === 'context_full' ? this.restart(next) : await this.takeTurn(reply);
      if (!Array.isArray(after)) return after;
      next = after;
    }
    return stuck(this.limits.signal.aborted ? 'it ran out of time' : `it ran out of turns (${assignment.maxTurns})`);
  }

  private showView(text = this.view.text): Content[] {
    return [textBlock(this.markAsData(text, VIEW_LENGTH)), ...imageBlocks(this.view.png)];
  }

  private markAsData(words: string, length: number): string {
    return asData(this.limits.redact(words), length);
  }

  /** Begins a new transcript: the task, what was done, the answers that the model has not seen yet, and the view. */
  private restart(pendingResults: UserBlock[]): Content[] {
    this.conversation.clear();
    const history = ['Actions:', ...this.tried.slice(-60), 'Your remarks:', ...this.remarks.slice(-10)].join('\n');
    const answers = pendingResults.flatMap((block) => (block.type === 'result' ? block.content : []));
    const summary = `You are part of the way through this task. So far:\n${this.markAsData(history, 16_000)}`;
    return [textBlock(this.assignment.task), textBlock(summary), ...answers.slice(-4), ...this.showView()];
  }

  private async takeTurn(reply: ModelReply): Promise<Stop | UserBlock[]> {
    const calls = reply.content.filter((block) => block.type === 'call');
    this.remarks.push(...reply.content.flatMap((block) => (block.type === 'text' ? [clip(block.text, 600)] : [])));
    const unusable = UNUSABLE[reply.stop] ?? (calls.length === 0 && 'Call a tool. To end, call finish.');
    if (unusable) {
      // Unusable replies count as repeats of each other, until an action has been tried between them.
      countRepeat(this.repeats, this.tried.length);
      if (isStuck(this.repeats)) return stuck(`the model gave ${MAX_REPEATS} empty or unusable replies in a row`);
      return [...calls.map((call) => this.answer(call, { error: 'Not run.' })), textBlock(unusable)];
    }

    const done = await this.perform(calls);
    if (!('outcomes' in done)) return done;
    const { fingerprint: before, version } = this.view;
    if (done.changed.size > 0) this.view = await this.sandbox.look();
    const same = this.view.fingerprint === before;
    const results = calls.map((call, index) => this.answer(call, done.outcomes[index] ?? {}));
    this.unchangedTurns = same ? this.unchangedTurns + Number(done.changed.has('screen')) : 0;
    const repeats = countRepeat(this.repeats, [
      before,
      calls.map(({ name, input }) => [name, input]),
      done.outcomes.map(({ data }) => data),
    ]);
    if (isStuck(this.repeats))
      return stuck(`it repeated the same action ${MAX_REPEATS} times: ${this.describeCall(calls[0])}`);
    if (this.unchangedTurns === MAX_UNCHANGED_TURNS)
      return stuck(`the screen did not change in ${MAX_UNCHANGED_TURNS} turns`);
    const { change } = this.view;
    const isKnown = change === '' || (same && version === this.view.version);
    return [
      ...results,
      ...(isKnown ? [] : this.showView(change)),
      ...(same && done.changed.has('screen') ? [textBlock('What is shown has not changed.')] : []),
      ...(repeats > 1
        ? [textBlock('You did exactly this before, with the same outcome. Try another way, or finish.')]
        : []),
    ];
  }

  /** Runs the calls in order, until one fails or makes the rest unsafe. */
  private async perform(calls: ToolCall[]): Promise<Stop | { outcomes: ToolOutcome[]; changed: Set<string> }> {
    const outcomes: ToolOutcome[] = [];
    const changed = new Set<string>();
    let halt: string | undefined;
    for (const call of calls) {
      if (this.limits.signal.aborted) return stuck('it ran out of time');
      if (outcomes.length === MAX_CALLS) halt ??= `a reply may hold ${MAX_CALLS} calls`;
      const acted = changed.has('screen') || changed.has('files');
      if (call.name === 'finish' && acted) halt ??= 'look at what your actions did before you finish';
      if (halt) {
        outcomes.push({ said: `Not run: ${halt}.` });
        continue;
      }
      const outcome = await this.performCall(call, changed);
      if ('result' in outcome) return outcome;
      const failure = outcome.error ? ` failed: ${clip(this.limits.redact(outcome.error), 160)}` : '';
      this.tried.push(this.describeCall(call) + failure);
      if (outcome.fatal) return outcome.fatal;
      this.lastError = outcome.error ?? this.lastError;
      halt = outcome.error ? 'an earlier call failed' : outcome.halt;
      outcomes.push(outcome);
    }
    return { outcomes, changed };
  }

  private async performCall(
    { name, input: given }: ToolCall,
    changed: Set<string>,
  ): Promise<ToolOutcome | { result: Finished }> {
    const input = withoutNulls(given, (name) => name === 'output');
    if (name === 'finish') {
      const verdict = await this.assignment.judgeFinish(input);
      return 'result' in verdict ? verdict : { error: verdict.problem };
    }
    const action = this.sandbox.actions.find(({ tool }) => tool.name === name);
    if (!action) return { error: `There is no tool ${name}.` };
    if (action.changes !== 'nothing') changed.add(action.changes);
    return action.run(input);
  }

  private describeCall(call: ToolCall | undefined): string {
    return clip(this.limits.redact(`${call?.name} ${JSON.stringify(call?.input)}`), 160);
  }

  /** An error may quote the page, so it is data too. */
  private answer({ id }: ToolCall, { said, data, png, error }: ToolOutcome): ToolResult {
    const words = [
      said,
      error && `Failed:\n${this.markAsData(error, 1500)}`,
      data !== undefined && this.markAsData(data, DATA_LENGTH),
    ];
    const content = [textBlock(words.filter(Boolean).join('\n') || 'Done.'), ...imageBlocks(png)];
    return { type: 'result', id, isError: error !== undefined, content };
  }
}

export async function runLoop(
  model: Model,
  sandbox: SandboxTools,
  assignment: Assignment,
  limits: Limits,
): Promise<Ending> {
  const loop = new Loop(model, sandbox, assignment, limits, await sandbox.look());
  // What was tried belongs in the report even if the sandbox breaks or time runs out.
  const stop = await loop.run().catch((error) => stuck(limits.redact(messageOf(error))));
  return { ...stop, tried: loop.tried, lastError: loop.lastError };
}
