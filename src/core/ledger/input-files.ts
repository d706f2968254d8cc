// The files that a job was given. They are stored like its artifacts, and are none of them.
import * as z from 'zod';
import type { TableOptions } from '../../language/table.js';
import { type Blob, blobSchema } from './contract.js';

export const inputFileSchema = blobSchema.extend({
  from: z.string().optional().describe('The name of the file that was given'),
  records: z.number().optional().describe('How many records it has, if the job reads it as a table'),
  leftOut: z
    .array(z.object({ row: z.number(), reason: z.string(), text: z.string() }))
    .optional()
    .describe('Rows below the headings that are no records, such as a totals row'),
});
export type InputFile = z.infer<typeof inputFileSchema>;

/** Rows for which a step sent none of its items. */
export const faultyRowsSchema = z.object({ problem: z.string(), rows: z.array(z.number()) });
export type FaultyRows = z.infer<typeof faultyRowsSchema>;

interface Given {
  job: { inputs: ({ name: string } & TableOptions)[] };
  inputs?: InputFile[];
}

/** Each file with the job's word on how to read it. */
export function listInputs({ job, inputs = [] }: Given): (Blob & { table: TableOptions })[] {
  return inputs.map(({ name, sha256, bytes }) => {
    const { name: _, ...table } = job.inputs.find((input) => input.name === name) ?? { name };
    return { name, sha256, bytes, table };
  });
}

/** What the files add to a job's identity. It is nothing for a job with none, whose hashes stay as they are stored. */
export function identifyInputs({ inputs = [] }: Pick<Given, 'inputs'>): string[] {
  return inputs.map(({ name, sha256 }) => `${name} ${sha256}`).sort();
}

/** The names of the inputs for which `after` has another file than `before` has. */
export function findChangedInputs(before: Pick<Given, 'inputs'>, after: Pick<Given, 'inputs'>): string[] {
  const known = identifyInputs(before);
  return (after.inputs ?? [])
    .filter(({ name, sha256 }) => !known.includes(`${name} ${sha256}`))
    .map(({ name }) => name);
}
