// One attempt on a `model` route. It never waits for a provider: the core does that, or takes another route.
import type { Message } from '../../core/ledger/model.js';
import { doubtTypedOutput } from '../../core/steps/typed-output.js';
import type { ModelFailure, Models } from '../../engine/ports.js';
import type { AttemptRequest, FailedOutcome, Outcome } from '../../engine/transport.js';
import type { FailureClass } from '../../language/failure.js';
import { hasTimedOut, noReply, notSent } from '../../replies/outcomes.js';
import { createPatientMeter } from './patient-meter.js';
import { describeTask, readAnswer } from './prompt.js';

/** An answer in the wrong shape is sent back once, with what is wrong with it. */
const MOST_ANSWERS = 2;

const say = (text: string): Message => ({ role: 'user', content: [{ type: 'text', text }] });

function failed(failureClass: FailureClass, message: string): FailedOutcome {
  return { ok: false, failure: { class: failureClass, message }, sent: true, mayHaveApplied: false };
}

function judgeFailure(request: AttemptRequest<'model'>, { failure, throttled }: ModelFailure): FailedOutcome {
  if (hasTimedOut(request)) return noReply(request, `the model ${request.route.model.use} timed out`, true);
  if (failure.class === 'budget') return notSent('budget', failure.message);
  return { ...failed(failure.class, failure.message), ...(throttled && { slowDown: true, ...throttled }) };
}

export async function transport(request: AttemptRequest<'model'>, models: Models): Promise<Outcome> {
  const { route, contract, signal, redact } = request;
  const input = JSON.stringify(request.input);
  // With the secret taken out, the model would judge another input than the step's.
  if (redact(input) !== input)
    return notSent('invalid_input', 'an input holds a secret, which may not be shown to a model');
  const model = await models.open(route.model.use, request.catalog);
  const meter = createPatientMeter(request);
  const messages = [say(input)];
  const prompt = { system: redact(describeTask(route.model.instruction, contract)), tools: [], messages };

  for (let answers = 1; ; answers++) {
    const answer = await model.converse({ prompt, meter, signal, failFast: true });
    if ('failure' in answer) return judgeFailure(request, answer);
    const { reply } = answer;
    if (reply.stop === 'refused') return failed('route_unavailable', 'the model refused the task');
    if (reply.stop === 'context_full') return failed('route_unavailable', "the input does not fit the model's context");
    if (reply.stop === 'cut_short')
      return failed('wrong_output', `the answer was cut short; raise \`maxTokens\` of models.${route.model.use}`);
    const read = await readAnswer(reply, contract.output);
    if ('value' in read)
      return { ok: true, result: read.value, named: true, unverified: doubtTypedOutput('a model', contract.checks) };
    if (answers === MOST_ANSWERS) return failed('wrong_output', `the model's answer does not fit: ${read.problem}`);
    const correction = redact(`That reply cannot be used: ${read.problem}. Reply again, as the task says.`);
    messages.push({ role: 'assistant', content: reply.content }, say(correction));
  }
}

declare module '../../engine/transport.js' {
  interface Transports {
    model: typeof transport;
  }
}
