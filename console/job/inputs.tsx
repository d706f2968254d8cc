// The files that a job was given.
import type { Receipt } from '../../src/core/receipt/schema.js';
import { counted, plain, size } from '../data/format.js';
import { Some } from '../parts/data.js';

export function Inputs({ receipt: { inputs } }: { receipt: Receipt }) {
  if (!inputs) return null;
  return (
    <section class="card stack tight">
      <h2>Inputs</h2>
      {inputs.map(({ name, from = name, bytes, sha256, records, leftOut = [] }) => (
        <div key={name} class="stack tight">
          <strong>{plain(name)}</strong>
          <small title={`SHA-256 ${sha256}`}>
            {records === undefined ? size(bytes) : counted(records, 'record')}
            {from !== name && `, from ${plain(from)}`}
          </small>
          <Some of={leftOut} first={3} noun="rows">
            {(shown) =>
              shown.map(({ row, reason, text }) => (
                <small key={row}>{plain(`Row ${row} is left out, as ${reason}: ${text}`)}</small>
              ))
            }
          </Some>
        </div>
      ))}
    </section>
  );
}
