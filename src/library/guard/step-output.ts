// A step's `output` that is a schema of the program's. Its structure goes into the job, and its code runs here.
import * as z from 'zod';
import { messageOf } from '../../base/errors.js';
import type { Json } from '../../base/json.js';
import type { Receipt, ValueOf } from '../types.js';
import { applySchema, type StandardSchema } from './options.js';

export type ParsedOutput<Step> = Step extends {
  output: { '~standard': { types?: { output: infer Value } | undefined } };
}
  ? Value
  : ValueOf<Step>;

/** What a route's result must be for the schema to take it, as far as a shape can say. It may let more through. */
export function outlineSchema(schema: StandardSchema): Json {
  if (!(schema instanceof z.ZodType)) return 'any';
  const converted = z.toJSONSchema(schema, {
    io: 'input',
    unrepresentable: 'any',
    override({ zodSchema, jsonSchema }) {
      const { def } = zodSchema._zod;
      const isPreprocessed = def.type === 'pipe' && def.in._zod.def.type === 'transform';
      const isRewritten = def.checks?.some((rule) => rule._zod.def.check === 'overwrite');
      const takesMore = isPreprocessed || isRewritten || def.type === 'catch' || 'coerce' in def;
      // A default may differ from call to call, as a time does, and equal steps would then not be equal.
      for (const key of takesMore ? Object.keys(jsonSchema) : ['default']) delete jsonSchema[key];
    },
  });
  const { $schema: _dialect, ...shape } = JSON.parse(JSON.stringify(converted));
  if (shape.type === 'object' || shape.type === 'array') return shape;
  return ['string', 'number', 'integer', 'boolean'].includes(shape.type) ? shape.type : 'any';
}

/** The receipt with its output as the schema parses it. If the schema refuses that, the step has failed for the caller. */
export async function parseOutput(schema: StandardSchema, receipt: Receipt): Promise<Receipt<unknown>> {
  if (receipt.status !== 'succeeded') return receipt;
  const parsed = await applySchema(schema, structuredClone(receipt.output)).catch((error) => ({
    problem: messageOf(error),
  }));
  if ('value' in parsed) return { ...receipt, output: parsed.value };
  const failure = { class: 'wrong_output', message: `the result does not fit output: ${parsed.problem}` } as const;
  return { ...receipt, status: 'failed', verified: false, output: null, failure };
}
