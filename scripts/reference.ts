// Writes docs/reference.md from the zod schemas. Usage: npm run docs
import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { editorSchemas, type JsonSchema } from './editor-schemas.js';

const INTRODUCTION = `# Reference

Every field of a job and of the catalog. [Jobs](jobs.md) and [Routes](routes.md) show them in use.
\`npm run docs\` makes this page from the schemas in \`src/language\`; edit those.

In a heading, \`[]\` is an item of a list and \`NAME\` is a name that you choose.
`;

const SCALARS: Record<string, string> = { string: 'text', integer: 'integer', number: 'number', boolean: 'boolean' };

const schemaOf = (value: unknown) =>
  typeof value === 'object' && value !== null && !Array.isArray(value) ? (value as JsonSchema) : undefined;
const linkTo = (place: string) => `[map](#${place.toLowerCase().replace(/[^\w-]/g, '')})`;

/** Also where one kind of route may leave it out, which that kind's own row says. */
const isRequired = (form: JsonSchema, name: string): boolean =>
  [form, ...(form.allOf ?? []).map((part) => schemaOf(part.else))].some((one) => one?.required?.includes(name));

/** The tables in the order in which they are first named. A map that stands in several places has one. */
class Tables {
  readonly byFields = new Map<string, { place: string; forms: JsonSchema[] }>();

  link(forms: JsonSchema[], place: string): string {
    const fields = JSON.stringify(forms.map((form) => form.properties));
    const table = this.byFields.get(fields) ?? { place, forms };
    this.byFields.set(fields, table);
    return linkTo(table.place);
  }

  typeOf(schema: JsonSchema, place: string): string {
    if (schema.anyOf) {
      const forms = schema.anyOf.filter((one) => one.properties);
      const others = schema.anyOf.filter((one) => !one.properties).map((one) => this.typeOf(one, place));
      return [...new Set(others), ...(forms.length > 0 ? [this.link(forms, place)] : [])].join(' or ');
    }
    if (schema.enum) return schema.enum.map((word) => `\`${word}\``).join(' or ');
    if (schema.properties) return this.link([schema], place);
    const part = schemaOf(schema.items) ?? schemaOf(schema.additionalProperties);
    const kind = schema.type === 'array' ? 'list' : schema.type === 'object' ? 'map' : undefined;
    if (!kind)
      return [schema.type ?? 'any']
        .flat()
        .map((type) => SCALARS[type] ?? type)
        .join(' or ');
    if (!part) return kind;
    const type = this.typeOf(part, `${place}${kind === 'list' ? '[]' : '.NAME'}`);
    return `${kind} of ${type.includes(' or ') ? `(${type})` : type}`;
  }

  rows(form: JsonSchema, place: string): string[] {
    return Object.entries(form.properties ?? {}).map(([name, value]) => {
      const field = schemaOf(value) ?? {};
      const given = field.default === undefined ? '' : `\`${JSON.stringify(field.default).replace(/^"(.+)"$/, '$1')}\``;
      const type = this.typeOf(field, `${place}.${name}`);
      const meaning = (field.description ?? '').replace(/`[^`]*`|\$\w+(\.\w+)?/g, (code) =>
        code[0] === '`' ? code : `\`${code}\``,
      );
      return `| \`${name}\` | ${type} | ${isRequired(form, name) ? 'required' : given} | ${meaning} |`;
    });
  }
}

export function reference(): string {
  const tables = new Tables();
  const parts = [INTRODUCTION];
  const written = new Set<string>();
  for (const [name, schema] of Object.entries(editorSchemas())) {
    tables.link([schema], name);
    // The loop also reaches the tables that these rows add.
    for (const { place, forms } of tables.byFields.values()) {
      if (written.has(place)) continue;
      written.add(place);
      const head = ['| Field | Type | Default | Meaning |', '|---|---|---|---|'];
      const bodies = forms.map((form) => `${[...head, ...tables.rows(form, place)].join('\n')}\n`);
      parts.push(`${place === name ? '##' : '###'} \`${place}\`\n`, bodies.join('\nOr:\n\n'));
    }
  }
  return parts.join('\n');
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  writeFileSync(new URL('../docs/reference.md', import.meta.url), reference());
}
