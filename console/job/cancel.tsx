// The buttons that end a job and take its writes back.
import type { Receipt } from '../../src/core/receipt/schema.js';
import { jobPath, post } from '../data/api.js';
import { counted, plain } from '../data/format.js';
import { notice } from '../data/notice.js';
import { Confirm } from '../parts/controls.js';

export function Cancel({ receipt: { id, writes, undoing }, hasUndo }: { receipt: Receipt; hasUndo?: boolean }) {
  const unknown = writes.filter(({ state }) => state === 'unknown').length;
  const act = async () => {
    const now = await post<Receipt>(jobPath(id, 'cancel'), JSON.stringify({ undo: !undoing }));
    if (now.undoing) notice.set({ tone: 'good', title: 'The job is undoing its writes' });
    else if (undoing) notice.set({ tone: 'good', title: 'The job has ended' });
    else if (now.status === 'cancelled') notice.set({ tone: 'good', title: 'The job was cancelled' });
    else notice.set({ tone: 'warn', title: 'Too late to cancel', text: `The job had already ${now.status}.` });
  };
  if (undoing) {
    return (
      <Confirm label="Stop undo" question="Stop undoing this job?" verb="Stop the undo" act={act}>
        <p>The job ends at once. The writes that are not undone yet stand, and an undo in flight may still land.</p>
      </Confirm>
    );
  }
  return (
    <Confirm label="Cancel job" question="Cancel this job?" verb="Cancel the job" act={act}>
      {hasUndo ? (
        <p>
          Its writes are undone, the last one first, up to one that has no undo. To leave them as they are:{' '}
          <code>byway cancel {id} --no-undo</code>
        </p>
      ) : (
        <p>Nothing new starts. Nothing is undone, and a write in flight may still land.</p>
      )}
      {unknown > 0 && <p>It has {counted(unknown, 'unknown write')}, which cancelling does not settle.</p>}
    </Confirm>
  );
}

export function Undo({ id, stop: { step, mustPass } }: { id: string; stop: NonNullable<Receipt['undoStop']> }) {
  const name = step.replace(/\[\d+\]$/, '');
  const act = async () => {
    await post(jobPath(id, 'undo'), JSON.stringify({ past: mustPass ? [name] : [] }));
    notice.set({ tone: 'good', title: 'The job is undoing its writes' });
  };
  return (
    <Confirm label="Undo" question="Undo this job’s writes?" verb="Undo the writes" act={act}>
      {mustPass ? (
        <p>The write of step {plain(name)} cannot be undone, and stays as it is. Those before it are undone.</p>
      ) : (
        <p>Undo goes on at step {plain(step)}. If a write is unknown, you are first asked whether it was applied.</p>
      )}
    </Confirm>
  );
}
