// What a provider answered, in the one form that every transport gives.
import type { Json, JsonObject } from '../base/json.js';
import type { AttemptRequest, FailedOutcome } from '../engine/transport.js';
import type { FailureClass } from '../language/failure.js';
import type { TextFormat } from '../language/shape/from-text.js';

/** Names are in lower case. */
export type Headers = Record<string, string>;

/** The key under which a map of data gets the other blocks of an MCP result. */
export const OTHER_BLOCKS = '_content';

export interface Reply {
  body: Json;
  /** The blocks of text that came beside the body or were joined into it, each parsed if it is JSON. */
  parts?: Json[];
  /** The blocks for which the step's output has no place. They go on the receipt. */
  notes?: string[];
  /** It went into a file, so a `body` of null does not say that it was empty. */
  isSaved?: boolean;
  /** It went into a file that is too large to be read for signs. */
  isUnread?: boolean;
  /** It has no content, as a 204 has none. That is an empty list where one is wanted, but it proves no absence. */
  isBlank?: boolean;
  /** Why the body is not what was sent: half a JSON document, bytes that do not decode, too many of them. */
  unreadable?: string;
  /** The body as it came, if it was parsed although nothing said that it is JSON. */
  text?: string;
  /** A whole document of XML, CSV or JSON lines. `body` is what the step gets of it. */
  document?: { text: string; data: Json };
  /** The format that the data of `body` was read from, if that has only text for its values. */
  textFormat?: TextFormat;
  /** What an XML document shows of the signs. */
  xml?: { root: string; content: JsonObject };
  /** `body` is XML whose lists are where the route's `result` or the step's shape has them. */
  isFitted?: boolean;
  /** The field of `body` that is the result, if the step's shape led to it. The other fields are its envelope. */
  listKey?: string;
  /** Why the body may be less than was sent. */
  doubt?: string;
  /** It answers a write that was sent on by a redirect, whose first request may have applied it. */
  mayHaveApplied?: boolean;
  /** The size of the body as it came. */
  bytes?: number;
  /** Where it came from, after any redirects. */
  url?: URL;
  status?: number;
  headers?: Headers;
  exitCode?: number;
  stderr?: string;
}

/** The built-in class of a reply that is no success. */
export interface ReplyFailure {
  class: FailureClass;
  /** Such as "HTTP 404". What the reply itself says is added to it. */
  message: string;
  mayHaveApplied: boolean;
  /** The reply says that the work is still under way. */
  notReady?: boolean;
}

/** A reply, with its built-in class if it is no success. */
export interface ClassifiedReply {
  reply: Reply;
  failure?: ReplyFailure;
}

/** What one request gave: a reply, or why there is none. */
export type Page = ClassifiedReply | FailedOutcome;

export type ReplyContext = Pick<
  AttemptRequest,
  'route' | 'contract' | 'input' | 'key' | 'redact' | 'holdsWrite' | 'further'
> &
  Partial<Pick<AttemptRequest, 'catalog'>>;

export const isWrite = (request: Pick<AttemptRequest, 'contract'>): boolean => request.contract.effect === 'write';
