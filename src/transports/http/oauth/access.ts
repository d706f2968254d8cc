// An access token, and what is needed to get one.
import type { AttemptRequest } from '../../../engine/transport.js';

/** An attempt, or the listing of an MCP server's tools. A listing has `dir` and `accountName` in place of a route and a catalog. */
export interface Caller
  extends Pick<AttemptRequest, 'account' | 'secret' | 'hide' | 'secrets' | 'deadline' | 'signal'>,
    Partial<Pick<AttemptRequest, 'route' | 'catalog'>> {
  dir?: string;
  accountName?: string;
}

export interface Access {
  token: string;
  /** Says that the provider refused it, and gives whether a new one may do better. If so, the next is a new one. */
  expire(status?: number): boolean;
}
