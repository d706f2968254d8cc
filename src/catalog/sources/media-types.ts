// The media types of an operation: the one that its body is sent in, and those that it is asked to answer in.
import { type JsonObject, listOf, mapOf } from '../../base/json.js';
import type { Description } from './description.js';

const MEDIA_TYPE = /^[\w.+-]+\/[\w.+-]+$/;
const PARAMETER = /^(?!charset=|boundary=)[\w.-]+=([\w.+-]+|"[\w.+:/ -]*")$/i;

/** The first of the media types that can be filled from fields, else the first. */
export function pickMediaType(types: string[]): string | undefined {
  const preferred = [/^application\/json\b/i, /[/+]json\b/i, /^application\/x-www-form/i, /^multipart\/form/i, /\*/];
  return preferred.map((kind) => types.find((type) => kind.test(type))).find(Boolean) ?? types[0];
}

/** What is no media type, as a wildcard is not, stands for JSON. */
export function bareMediaType(type: string): string {
  const bare = (type.split(';', 1)[0] ?? '').trim().toLowerCase();
  return MEDIA_TYPE.test(bare) ? bare : 'application/json';
}

/** With the parameters that say which type it is, such as `version=2`. */
export function fullMediaType(type: string): string {
  const parameters = type.split(';').map((part) => part.trim());
  return [bareMediaType(type), ...parameters.filter((part) => PARAMETER.test(part))].join('; ');
}

function listOffered({ root, follow }: Description, operation: JsonObject): string[] {
  if (root.swagger !== undefined) return listOf(operation.produces ?? root.produces).map(String);
  const successes = Object.entries(mapOf(operation.responses)).filter(([status]) => status.startsWith('2'));
  return successes.flatMap(([, response]) => {
    try {
      return Object.keys(mapOf(mapOf(follow(response)).content));
    } catch {
      // A response that cannot be found is no reason to lose the operation.
      return [];
    }
  });
}

/** Undefined where the usual header, which asks for plain JSON, fits. `sent` is the type of the operation's body. */
export function chooseAccept(description: Description, operation: JsonObject, sent?: string): string | undefined {
  const offered = [...new Set(listOffered(description, operation).map(fullMediaType))];
  if (offered.length === 0 || offered.includes('application/json')) return undefined;
  const kindsOfJson = offered.filter((type) => /[/+]json(;|$)/.test(type));
  // A provider reads the version out of this header, so it names one type alone.
  const versioned = kindsOfJson.find((type) => type === sent) ?? kindsOfJson[0];
  return versioned ?? `${offered.join(', ')}, */*;q=0.8`;
}
