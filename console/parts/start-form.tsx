// The form that starts a job.
import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { Receipt } from '../../src/core/receipt/schema.js';
import { send } from '../data/api.js';
import { useAction } from '../data/load.js';
import { jobLink } from '../data/location.js';
import { Field, withFormData } from './controls.js';
import { Problem } from './states.js';

interface Props {
  /** The request, as JSON text. */
  body(form: FormData): string;
  /** The names of the job's input files. */
  inputs?: string[];
  children: ComponentChildren;
}

/** The browser sets the type of a form, with its boundary. */
function encodeRequest(json: string, form: FormData, inputs: string[]): { body: BodyInit; type?: object } {
  if (inputs.length === 0) return { body: json, type: { 'content-type': 'application/json' } };
  const body = new FormData();
  body.append('request', json);
  for (const name of inputs) body.append(name, form.get(`input:${name}`) ?? '');
  return { body };
}

/** Starts a job, and goes to its page. */
export function StartForm({ body, inputs = [], children }: Props) {
  // One key for as long as the form is open: pressing again after a lost reply leads to the same job, not a second.
  const [key] = useState(() => `console-${crypto.randomUUID()}`);
  const [known, setKnown] = useState<Receipt>();
  const { run, error, isBusy } = useAction();
  const start = async (form: FormData) => {
    setKnown(undefined);
    const request = encodeRequest(body(form), form, inputs);
    const headers = { ...request.type, 'idempotency-key': key };
    const response = await send('jobs', { method: 'POST', body: request.body, headers });
    const receipt: Receipt = await response.json();
    if (response.headers.get('byway-created') === 'false' && receipt.key !== key) setKnown(receipt);
    else location.hash = jobLink(receipt.id);
  };
  return (
    <form class="card stack start" onSubmit={withFormData((form) => run(() => start(form)))}>
      {children}
      {inputs.map((name) => (
        <Field key={name} label={name} hint="A file, which is checked before anything is sent">
          {(attributes) => <input {...attributes} type="file" name={`input:${name}`} required />}
        </Field>
      ))}
      <Problem title="That did not work" error={error} />
      {known && (
        <div class="callout warn" role="alert">
          <div>
            <strong>Nothing new was started</strong>
            <p>The job has a key of its own, and the same key is the same job.</p>
          </div>
          <a class="button" href={jobLink(known.id)}>
            Open that job
          </a>
        </div>
      )}
      <div class="row">
        <button type="submit" class="button primary" aria-disabled={isBusy}>
          Start the job
        </button>
      </div>
    </form>
  );
}
