// The planner's loop: say what the model must know, ask it, and read each of its calls as a request to the core.

import * as z from 'zod';
import type { Tool, ToolCall } from '../../core/ledger/model.js';
import { invalid } from '../../core/planner/allow.js';
import type { CallRefusal, Planner, PlannerMove, PlannerView, Request, RequestName } from '../../core/planner/port.js';
import { withoutNulls } from '../tool.js';
import { describeGoal, describeOutcome, describeRecovery, summarizeTranscript } from './messages.js';
import { GOAL_PROMPT, limitTools, RECOVERY_PROMPT, toolInputs } from './tools.js';

export const modelPlanner: Planner = { next, describeOutcome, describeRecovery };

async function next(view: PlannerView): Promise<PlannerMove> {
  const { messages, calls, reply, hasOldGoal } = view.planner;
  const prompt = view.step ? RECOVERY_PROMPT : GOAL_PROMPT;
  const instructions = limitTools(prompt, view);
  if (messages.length === 0) return { kind: 'tell', text: await describeGoal(view) };
  if (calls[0]) return { kind: 'call', request: readCall(calls[0], reply?.stop, prompt.tools, instructions.tools) };
  if (hasOldGoal) return { kind: 'tell', text: `A person changed the job.\n${await describeGoal(view)}` };
  if (reply?.stop === 'context_full') return { kind: 'tell', text: await summarizeTranscript(view), restart: true };
  if (messages.at(-1)?.role === 'assistant')
    return { kind: 'tell', text: 'That reply had no tool call, so nothing happened. Call a tool.' };
  return { kind: 'turn', instructions };
}

function readCall(
  { name, input }: ToolCall,
  stop: string | undefined,
  known: Tool[],
  offered: Tool[],
): Request | CallRefusal {
  if (stop !== 'complete') return invalid(`your reply was ${stop?.replace('_', ' ')}. Send a shorter, whole call.`);
  if (!known.some((tool) => tool.name === name))
    return invalid(`there is no such tool. The tools are ${offered.map((tool) => tool.name).join(', ')}.`);
  const parsed = toolInputs[name as RequestName].safeParse(withoutNulls(input, () => true));
  if (!parsed.success) return invalid(`bad arguments.\n${z.prettifyError(parsed.error)}`);
  return { name, args: parsed.data } as Request;
}
