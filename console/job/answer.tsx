// A person first picks a choice and then presses a button, so that a stray click on a changing page sends no write.
import { useState } from 'preact/hooks';
import { classifyWait, type Waiting } from '../../src/api/job-status.js';
import { takesOutput } from '../../src/api/wording.js';
import type { Contract } from '../../src/core/ledger/contract.js';
import type { Choice } from '../../src/core/ledger/events.js';
import { ApiError, jobPath, post } from '../data/api.js';
import { objectText, slotsText, slotText } from '../data/form-json.js';
import { plain } from '../data/format.js';
import { useAction } from '../data/load.js';
import { notice } from '../data/notice.js';
import { SlotField, withFormData } from '../parts/controls.js';
import { Tag } from '../parts/marks.js';
import { Problem } from '../parts/states.js';
import { explainChoice, explainChoiceInUndo, outputForm } from './choices.js';

async function sendAnswer(job: string, wait: string, choice: Choice, output: string | undefined): Promise<void> {
  const body = objectText([
    ['wait', JSON.stringify(wait)],
    ['choice', JSON.stringify(choice)],
    ['output', output],
  ]);
  try {
    await post(jobPath(job, 'answer'), body);
    notice.set({ tone: 'good', title: `You answered “${choice}”` });
  } catch (error) {
    if (!(error instanceof ApiError) || error.status !== 409) throw error;
    notice.set({ tone: 'warn', title: 'Your answer came too late', text: error.message });
  }
}

interface AnswerFormProps {
  job: string;
  waiting: Waiting;
  contract?: Contract;
  isUndoing?: boolean;
  /** What a `deny` undoes, in words. */
  undoes?: string;
}

export function AnswerForm({ job, waiting, contract, isUndoing, undoes }: AnswerFormProps) {
  const [choice, setChoice] = useState<Choice>();
  const { run, error, isBusy } = useAction();
  const meaning = (of: Choice) =>
    (isUndoing && explainChoiceInUndo(of, waiting.step)) || explainChoice(of, contract, classifyWait(waiting));
  const hasOutput = takesOutput(choice, contract);
  const output = outputForm(contract);
  const slots = 'fields' in output ? output.fields : [output.whole];
  const outputText = (form: FormData) => ('fields' in output ? slotsText(form, slots) : slotText(form, output.whole));
  const submit = (form: FormData) =>
    choice && run(async () => sendAnswer(job, waiting.id, choice, hasOutput ? outputText(form) : undefined));
  return (
    <form class="answer stack tight" onSubmit={withFormData(submit)}>
      <fieldset class="options">
        <legend>Your answer</legend>
        {waiting.choices.map((one) => (
          <label key={one} class="option">
            <input type="radio" name="choice" required checked={one === choice} onChange={() => setChoice(one)} />
            <span>
              <span class="row">
                <strong>{meaning(one).title}</strong>
                {meaning(one).warning && <Tag tone="warn">{meaning(one).warning}</Tag>}
              </span>
              <small>{meaning(one).follows}</small>
              {one === 'deny' && undoes && <small>This {plain(undoes)}.</small>}
            </span>
          </label>
        ))}
      </fieldset>
      {hasOutput && (
        <fieldset class="stack tight">
          {'fields' in output && <legend>{choice === 'applied' ? 'What the provider shows' : 'Output'}</legend>}
          {slots.map((slot) => (
            <SlotField key={slot.name} slot={slot} />
          ))}
        </fieldset>
      )}
      <Problem title="That did not work" error={error} />
      {choice && (
        <button type="submit" class={`button ${meaning(choice).isGrave ? 'danger' : 'primary'}`} aria-disabled={isBusy}>
          {meaning(choice).verb}
        </button>
      )}
    </form>
  );
}
