// A request of a page, before it leaves.
import { sha256 } from '../../base/json.js';
import { describePlace } from './error.js';

export interface Outgoing {
  method: string;
  url: string;
  headers: Record<string, string>;
  /** Undefined if it has one that the browser would not show. */
  body: Buffer | undefined;
  /** CDP's resource type, such as Document, XHR or Ping. */
  type: string;
}

export function readHeader({ headers }: Outgoing, wanted: string): string | undefined {
  return Object.entries(headers).find(([name]) => name.toLowerCase() === wanted)?.[1];
}

export const describeRequest = ({ method, url }: Outgoing): string => `${method} ${describePlace(url)}`;

/** The same for a form that is sent twice, although each multipart body gets a new boundary. */
export function identifyRequest(request: Outgoing): string {
  const { method, url, body = Buffer.alloc(0) } = request;
  const boundary = /^multipart\/.*boundary="?([^";]+)/i.exec(readHeader(request, 'content-type') ?? '')?.[1];
  const content = boundary ? Buffer.from(body.toString('latin1').replaceAll(boundary, ''), 'latin1') : body;
  return `${method} ${url} ${sha256(content)}`;
}
