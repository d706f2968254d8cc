// The job and the catalog as JSON Schema, in the form in which they are written.
import * as z from 'zod';
import { jsonObjectSchema } from '../src/base/json.js';
import { catalogSchema } from '../src/language/catalog.js';
import { jobSchema } from '../src/language/job.js';
import { definitions, routeSchema } from '../src/language/route.js';

export type JsonSchema = z.core.JSONSchema.JSONSchema;

const VARIABLE = { type: 'string', pattern: '\\$\\{[A-Z_]' };
const checkOf = ({ _zod }: z.core.$ZodType) => ('fn' in _zod.def ? _zod.def.fn : undefined);

/** A field that some kind of route may leave out is required only of the other kinds. */
function exemptKinds(route: JsonSchema): void {
  for (const [kind, { defaults }] of Object.entries(definitions)) {
    if (!defaults) continue;
    const fields = Object.keys(defaults);
    route.required = route.required?.filter((name) => !fields.includes(name));
    route.allOf = [...(route.allOf ?? []), { if: { required: [kind] }, else: { required: fields } }];
  }
}

function convert(schema: z.ZodType): JsonSchema {
  return z.toJSONSchema(schema, {
    io: 'input',
    target: 'draft-7',
    unrepresentable: 'any',
    override({ zodSchema, jsonSchema }) {
      if (checkOf(zodSchema) === checkOf(jsonObjectSchema)) jsonSchema.type = 'object';
      // zod leaves out the default of a field that it transforms, as it does every keyword.
      const { def } = zodSchema._zod;
      if (def.type === 'default') jsonSchema.default = def.defaultValue;
      // No file can hold a function.
      if (zodSchema === definitions.run.schema) Object.assign(jsonSchema, jsonSchema.anyOf?.[0], { anyOf: undefined });
      if (zodSchema === (routeSchema as z.ZodType)) exemptKinds(jsonSchema);
    },
  });
}

/** In a catalog, `${NAME}` may stand for a number, a boolean, a keyword or a text of a fixed form. */
function allowVariables(_key: string, value: JsonSchema | null): unknown {
  const isNarrow = ['number', 'integer', 'boolean'].includes(String(value?.type)) || value?.enum || value?.pattern;
  if (!value || !isNarrow || typeof value.type !== 'string') return value;
  const { description, default: given, ...narrow } = value;
  return { description, default: given, anyOf: [narrow, VARIABLE] };
}

export function editorSchemas({ withVariables = false } = {}): Record<'job' | 'catalog', JsonSchema> {
  const catalog = convert(catalogSchema);
  return {
    job: convert(jobSchema),
    catalog: withVariables ? JSON.parse(JSON.stringify(catalog), allowVariables) : catalog,
  };
}
