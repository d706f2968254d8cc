// One step of the catalog, from ordinary code: a job of that step alone, in the session.
import { BywayError, messageOf } from '../../base/errors.js';
import { clip, isObject } from '../../base/json.js';
import { refuseLoss } from '../../base/returned.js';
import { Data, data } from '../../load/data.js';
import type { Receipt, StepDefinition } from '../types.js';
import type { SessionHost } from './host.js';
import { isSchema } from './options.js';
import { outlineSchema, parseOutput } from './step-output.js';

/** The program's own code names, repeats and skips its steps. */
const ONLY_IN_JOBS = ['id', 'if', 'each', 'concurrency', 'onFailure', 'save'] as const;

/** What {@link Session.step} takes: a job's step, whose `input` and `key` are data. */
export type SessionStep = Omit<StepDefinition, (typeof ONLY_IN_JOBS)[number] | 'do' | 'input' | 'effect' | 'key'> & {
  do: string;
  input?: object;
} & ({ effect?: 'read'; key?: undefined } | { effect: 'write'; key: string });

const refusal = (cause: string) => new BywayError('bad_input', `step: ${cause}`);

/** As with a guarded tool's arguments, a field that is `undefined` is left out, and a `Date` is its text. */
function convertInput(input: object): unknown {
  const replace = (key: string, value: unknown): unknown =>
    value instanceof Data ? replace(key, Data.unwrap(value)) : refuseLoss(key, value);
  try {
    return JSON.parse(JSON.stringify(input, replace));
  } catch (error) {
    throw refusal(`input: it is not JSON: ${messageOf(error).split('\n')[0]}`);
  }
}

/** The loader names a place in the job, here or on a server, and the caller wrote only the step. */
function rewordRefusal(error: unknown): never {
  if (!(error instanceof BywayError)) throw error;
  const message = error.message.replace(/^\w+: steps\[0\](\.|: )/gm, 'step: ');
  throw message === error.message ? error : new BywayError(error.code, message);
}

export async function runStep(host: SessionHost, step: SessionStep): Promise<Receipt<unknown>> {
  const given: unknown = step;
  if (!isObject(given) || typeof given.do !== 'string')
    throw refusal('expected a step with `do`, such as "list tasks"');
  const stray = ONLY_IN_JOBS.find((name) => given[name] !== undefined);
  if (stray) throw refusal(`only a step of a job has \`${stray}\``);
  const { input = {}, key } = step;
  // A job takes `effect` in any case of letters.
  if (String(step.effect).trim().toLowerCase() === 'write' && String(key ?? '').trim() === '')
    throw refusal(`the write "${clip(step.do, 100)}" needs a \`key\`, so that a second run does not repeat it`);
  const schema = isSchema(step.output) ? step.output : undefined;
  const own = {
    id: step.do.slice(0, 40).replace(/\W+/g, '_') || 'step',
    input: data(convertInput(input)),
    key: key === undefined ? undefined : data(key),
    output: schema ? (outlineSchema(schema) as StepDefinition['output']) : step.output,
  };
  const job = { name: clip(step.do, 100), steps: [{ ...step, ...own }] };
  const receipt = (await host.run({ job }).catch(rewordRefusal)) as Receipt;
  return schema ? parseOutput(schema, receipt) : receipt;
}
