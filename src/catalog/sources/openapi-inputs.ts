// An operation's parameters and body as one flat list of inputs, and where each goes in the request.
import { isObject, type Json, type JsonObject, listOf, mapOf } from '../../base/json.js';
import type { HttpParam } from '../../transports/http/schema.js';
import { type Description, UnusableOperation } from './description.js';
import { createSimplifier, type Field, flatten, listFields, readDefaults, readEncoding } from './input-schema.js';
import { bareMediaType, fullMediaType, pickMediaType } from './media-types.js';

/** The account or the transport sets these, so they never become inputs. */
const RESERVED_HEADER =
  /^(accept(-encoding)?|(proxy-)?authorization|connection|content-(type|length)|cookie|expect|host|keep-alive|te|transfer-encoding|upgrade|x-(http-)?method(-override)?)$/i;
const IDEMPOTENCY_HEADER = /^(x-)?idempotency-key$/i;
const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
/** In `/teams/{id}/members`, a body's `id` is the member's and not the team's. */
const GENERIC_NAME = /^(id|uuid|name|key|number|slug|type|code)$/i;
const STYLES = ['form', 'spaceDelimited', 'pipeDelimited', 'tabDelimited', 'deepObject'] as const;
const SWAGGER_STYLES = new Map<unknown, HttpParam['style']>([
  ['ssv', 'spaceDelimited'],
  ['pipes', 'pipeDelimited'],
  ['tsv', 'tabDelimited'],
]);
const FORM = 'application/x-www-form-urlencoded';
const MULTIPART = 'multipart/form-data';
const FILE = { type: 'string', description: "The name of one of the job's files" };
const FILES = { type: 'array', items: FILE };
const BYTES = 'application/octet-stream';

interface Inputs {
  fields: Field[];
  params: HttpParam[];
  path: string;
  multiSegment: string[];
  defaults?: JsonObject;
  bodyType?: string;
  /** `bodyType` with its parameters, if it has any. */
  contentType?: string;
  idempotencyHeader?: string;
}

/** How descriptions say that a parameter of the path may hold slashes, beside `{+name}`, `{name+}` and the like. */
const MULTI_SEGMENT = ['x-multi-segment', 'x-ms-skip-url-encoding', 'allowReserved'];

const isFile = (schema: JsonObject) =>
  schema.type === 'file' || schema.format === 'binary' || !!schema.contentMediaType;

const findSchema = (parameter: JsonObject): Json =>
  parameter.schema ?? mapOf(Object.values(mapOf(parameter.content))[0]).schema ?? parameter;

export class InputReader {
  private readonly inputs: Inputs = { fields: [], params: [], path: '', multiSegment: [] };
  private readonly taken = new Set(['$key', '$secret', '']);
  private readonly inPath = new Map<string, Field>();
  private readonly simplify;
  /** Only a body carries a file's content. */
  private isInBody = false;

  constructor(
    private readonly description: Description,
    private readonly template: string,
  ) {
    this.simplify = createSimplifier(description.follow, (schema) => (this.isInBody ? readEncoding(schema) : {}));
  }

  read(item: JsonObject, operation: JsonObject): Inputs {
    const { follow, root } = this.description;
    const declared = [...listOf(item.parameters), ...listOf(operation.parameters)].map(follow).filter(isObject);
    const parameters = [...new Map(declared.map((one) => [`${one.in} ${one.name}`, one])).values()];
    this.readPath(parameters);
    for (const parameter of parameters) this.readParameter(parameter);
    this.isInBody = true;
    const consumes = listOf(operation.consumes ?? root.consumes).map(String);
    const body = parameters.find((parameter) => parameter.in === 'body');
    const form = parameters.filter((parameter) => parameter.in === 'formData');
    if (body) {
      const type = pickMediaType(consumes) ?? 'application/json';
      this.readBody({ required: body.required ?? false, content: { [type]: { schema: body.schema ?? {} } } });
    } else if (form.length > 0) {
      const isMultipart =
        form.some((one) => this.fileInput(one)) || (consumes.includes(MULTIPART) && !consumes.includes(FORM));
      this.inputs.bodyType = isMultipart ? MULTIPART : FORM;
      for (const one of form) {
        this.addBodyField(
          { name: String(one.name), schema: one, required: one.required === true },
          this.readStyle(one),
        );
      }
    } else this.readBody(mapOf(follow(operation.requestBody)));
    return this.inputs;
  }

  /** A name that is already an input's gets its place in front: `query_id`, `body_name`. */
  private add(field: Field, place: string): Field {
    let name = field.name;
    while (this.taken.has(name)) name = `${place}_${name}`;
    this.taken.add(name);
    const added = { ...field, name };
    this.inputs.fields.push(added);
    return added;
  }

  private readSchema(parameter: JsonObject): JsonObject {
    return this.simplify(findSchema(parameter), parameter.description);
  }

  private keepDefault(field: Field, schema: Json): void {
    this.inputs.defaults = {
      ...this.inputs.defaults,
      ...readDefaults([{ ...field, schema }], this.description.follow),
    };
  }

  private readStyle(parameter: JsonObject): Pick<HttpParam, 'style' | 'explode'> {
    if (parameter.content) return { style: 'json' };
    const { collectionFormat, type } = parameter;
    const isSwaggerList = type === 'array' && !parameter.schema;
    const style = SWAGGER_STYLES.get(collectionFormat) ?? STYLES.find((known) => known === parameter.style);
    const byDefault = isSwaggerList ? collectionFormat === 'multi' : undefined;
    const explode = typeof parameter.explode === 'boolean' ? parameter.explode : byDefault;
    return { ...(style && { style }), ...(explode !== undefined && { explode }) };
  }

  /** Only the placeholders made here are placeholders: all other text of the path is percent-encoded. */
  private readPath(parameters: JsonObject[]): void {
    const parts = this.template.replace(/#.*/s, '').split(/\{([^{}]+)\}/);
    const filled = parts.map((part, index) => {
      if (index % 2 === 0) return part.replace(/[^\w\-.~!$&'()*+,;=:@/?%]/gu, encodeURIComponent);
      const name = part.replace(/^\+|[+*]$|=.*[*].*/g, '');
      const parameter = parameters.find((one) => one.in === 'path' && (one.name === name || one.name === part)) ?? {};
      if (!this.inPath.has(name)) {
        const field = { name: name.replace(/[^\w.-]/g, '_'), schema: this.readSchema(parameter), required: true };
        const added = this.add(field, 'path');
        this.inPath.set(name, added);
        const style = (['label', 'matrix'] as const).find((known) => known === parameter.style);
        if (style || field.schema.type === 'array' || field.schema.type === 'object') {
          this.inputs.params.push({ input: added.name, in: 'path', name, ...this.readStyle(parameter), style });
        } else if (name !== part || MULTI_SEGMENT.some((key) => parameter[key] === true)) {
          this.inputs.multiSegment.push(added.name);
        }
      }
      return `{${this.inPath.get(name)?.name}}`;
    });
    this.inputs.path = filled.join('').replace(/^\/?/, '/');
    if (/\/(\.|%2e){1,2}(\/|\?|$)/i.test(this.inputs.path))
      throw new UnusableOperation('its path has a "." or ".." segment');
  }

  private readParameter(parameter: JsonObject): void {
    const place = (['query', 'header', 'cookie'] as const).find((known) => known === parameter.in);
    if (!place) return;
    const name = String(parameter.name ?? '');
    if (name === '') throw new UnusableOperation(`a ${place} parameter has no name`);
    if (place === 'header' && IDEMPOTENCY_HEADER.test(name)) {
      this.inputs.idempotencyHeader = name;
      return;
    }
    if (this.isApiKey(place, name) || (place === 'header' && RESERVED_HEADER.test(name))) return;
    if (place !== 'query' && !TOKEN.test(name)) {
      if (parameter.required === true) throw new UnusableOperation(`${JSON.stringify(name)} is no name for a ${place}`);
      return;
    }
    const field = this.add({ name, schema: this.readSchema(parameter), required: parameter.required === true }, place);
    this.keepDefault(field, findSchema(parameter));
    this.inputs.params.push({ input: field.name, in: place, name, ...this.readStyle(parameter) });
  }

  /** An API key comes from the account's secret, so it is not an input. */
  private isApiKey(place: string, name: string): boolean {
    const { root } = this.description;
    return Object.values(mapOf(root.securityDefinitions ?? mapOf(root.components).securitySchemes))
      .filter(isObject)
      .some(
        (key) => key.type === 'apiKey' && key.in === place && String(key.name).toLowerCase() === name.toLowerCase(),
      );
  }

  private readBody(body: JsonObject): void {
    const { follow } = this.description;
    const content = mapOf(body.content);
    const declared = pickMediaType(Object.keys(content));
    if (declared === undefined) return;
    const media = mapOf(content[declared]);
    const schema = flatten(media.schema, follow);
    const isBinary = schema.type === 'file' || schema.format === 'binary';
    const isAnyFile = /^(image|audio|video)\/\*/i.test(declared) || (isBinary && declared.includes('*'));
    const type = isAnyFile ? BYTES : bareMediaType(declared);
    this.inputs.bodyType = type;
    if (fullMediaType(declared).startsWith(`${type};`)) this.inputs.contentType = fullMediaType(declared);
    const isStructured = /[/+]json$/.test(type) || type === FORM || type === MULTIPART;
    if (type.startsWith('multipart/') && !isStructured) throw new UnusableOperation(`a ${type} body is not supported`);
    const fields = isStructured && schema.type !== 'array' ? listFields(schema, follow) : [];
    for (const field of fields) {
      const required = field.required && body.required !== false;
      const encoding = mapOf(mapOf(media.encoding)[field.name]);
      this.addBodyField({ ...field, required }, this.readStyle(encoding), encoding.contentType);
    }
    if (fields.length > 0) return;
    const isText = /^text\/|xml|yaml|json|graphql|sql/.test(type);
    const asFile = isStructured ? isBinary && type !== MULTIPART : isFile(schema) || !isText;
    const asText = { type: 'string', description: `The whole body, as ${type}` };
    const whole = asFile ? FILE : isStructured ? this.simplify(media.schema) : asText;
    const required = body.required === true && whole.type !== 'object';
    const { name } = this.add({ name: 'body', schema: whole, required }, 'request');
    this.inputs.params.push({ input: name, in: asFile ? 'file' : 'body' });
  }

  /** The input for a part that is a file or a list of files, or may be nothing else but null. */
  private fileInput(node: Json, partType?: Json): JsonObject | undefined {
    const { follow } = this.description;
    const isMedia = /^(image|audio|video)\/|^application\/(octet-stream|pdf|zip)/i.test(String(partType));
    const holdsFile = (one: JsonObject) =>
      isFile(one) || (isMedia && (one.type ?? 'string') === 'string' && !one.properties && !one.items);
    const inputFor = (one: JsonObject) => {
      if (one.type !== 'array' && holdsFile(one)) return FILE;
      if (!one.items) return isFile(one) ? FILE : undefined;
      return isFile(one) || holdsFile(flatten(one.items, follow)) ? FILES : undefined;
    };
    const schema = flatten(node, follow);
    const variants = listOf(schema.anyOf ?? schema.oneOf).map((variant) => flatten(variant, follow));
    if (variants.length === 0 || isFile(schema)) return inputFor(schema);
    const inputs = [...new Set(variants.filter(({ type }) => type !== 'null').map(inputFor))];
    if (inputs.includes(undefined)) return undefined;
    return inputs.length > 1 ? { anyOf: [FILE, FILES] } : inputs[0];
  }

  private addBodyField(field: Field, style: Pick<HttpParam, 'style' | 'explode'>, partType?: Json): void {
    const { name } = field;
    const asFile = this.inputs.bodyType === MULTIPART ? this.fileInput(field.schema, partType) : undefined;
    const schema = asFile ?? this.simplify(field.schema);
    const twin = asFile ? undefined : this.findSameInPath(name, schema);
    if (twin) this.inputs.params.push({ input: twin.name, in: 'body', name });
    const added = this.add({ name, schema, required: field.required && !twin }, 'body');
    if (!twin) this.keepDefault(added, field.schema);
    this.inputs.params.push({ input: added.name, in: asFile ? 'file' : 'body', name, ...style });
  }

  /** The path's input of the same name, if it is the same thing. It then fills the body too, unless `body_NAME` does. */
  private findSameInPath(name: string, schema: JsonObject): Field | undefined {
    const twin = this.inPath.get(name);
    const types: (Json | undefined)[] = [schema.type].flat();
    if (!twin || types.includes('object') || types.includes('array')) return undefined;
    if (GENERIC_NAME.test(name) && !this.template.replace(/\/$/, '').endsWith(`{${name}}`)) return undefined;
    // A path takes any value as text, so the body's type is the one that matters.
    if (schema.type) twin.schema = { ...mapOf(twin.schema), type: schema.type };
    return twin;
  }
}
