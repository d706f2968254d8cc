// What is known of a connection to an MCP server, which the official client does not tell.

/** What a connection notes beside the messages that the client reads. */
export interface ConnectionLog {
  /** The text of each message since the list was last emptied. The client's own parser would round long numbers. */
  messages: string[];
  stderr?: string;
  /** Why the connection broke, in words. */
  broken?: string;
  tooLarge?: boolean;
  /** The reply to the client's last request, if that was no success. `remark` names the target of a redirect. */
  refusal?: { status: number; headers: Record<string, string>; text: string; remark: string };
  /** Whether the client's last request is known never to have left. */
  unsent?: boolean;
}
