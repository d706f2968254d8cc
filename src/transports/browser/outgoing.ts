// A request of a page, before it leaves.
import type { Request } from 'playwright-core';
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

/** Undefined unless a script made it. */
export function readScriptRequest(request: Request): Outgoing | undefined {
  if (!['xhr', 'fetch'].includes(request.resourceType())) return undefined;
  const body = request.postDataBuffer() ?? undefined;
  return { method: request.method(), url: request.url(), headers: request.headers(), body, type: 'Fetch' };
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
