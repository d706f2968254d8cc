// One step of the catalog, from ordinary code: a job of that step alone, in the session.
import { BywayError } from '../../base/errors.js';
import { clip, isObject } from '../../base/json.js';
import { data } from '../../load/data.js';
import type { Receipt, StepDefinition } from '../types.js';
import type { SessionHost } from './host.js';

/** The program's own code names, repeats and skips its steps. */
const ONLY_IN_JOBS = ['id', 'if', 'each', 'concurrency', 'onFailure', 'save'] as const;

/** What {@link Session.step} takes: a job's step, whose `input` and `key` are data. */
export type SessionStep = Omit<StepDefinition, (typeof ONLY_IN_JOBS)[number] | 'do' | 'input' | 'effect' | 'key'> & {
  do: string;
  input?: object;
} & ({ effect?: 'read'; key?: undefined } | { effect: 'write'; key: string });

const refusal = (cause: string) => new BywayError('bad_input', `step: ${cause}`);

export async function runStep(host: SessionHost, step: SessionStep): Promise<Receipt> {
  const given: unknown = step;
  if (!isObject(given) || typeof given.do !== 'string')
    throw refusal('expected a step with `do`, such as "list tasks"');
  const stray = ONLY_IN_JOBS.find((name) => given[name] !== undefined);
  if (stray) throw refusal(`only a step of a job has \`${stray}\``);
  const { input = {}, key } = step;
  // A job takes `effect` in any case of letters.
  if (String(step.effect).trim().toLowerCase() === 'write' && String(key ?? '').trim() === '')
    throw refusal(`the write "${clip(step.do, 100)}" needs a \`key\`, so that a second run does not repeat it`);
  const asData = { input: data(input), key: key === undefined ? undefined : data(key) };
  const job = { name: clip(step.do, 100), steps: [{ ...step, ...asData, id: 'step' }] };
  return (await host.run({ job })) as Receipt;
}
