// One connection to an MCP server. A command is started anew for each, and ends with it.

import {
  Client,
  type JSONRPCMessage,
  ProtocolError,
  type StreamableHTTPClientTransport,
  type Tool,
} from '@modelcontextprotocol/client';
import { secretMayGo } from '../../base/hosts.js';
import { LIMITS } from '../../base/limits.js';
import type { FailedOutcome } from '../../engine/transport.js';
import type { Source } from '../../language/catalog.js';
import { notSent } from '../../replies/outcomes.js';
import { makeScratch } from '../../system/scratch.js';
import { within } from '../../system/waiting.js';
import { buildEnvironment } from '../cli/transport.js';
import { type Caller, type Credentials, getCredentials } from '../http/auth.js';
import type { ConnectionLog } from './connection-log.js';
import { HttpTransport } from './http.js';
import { startStdioTransport } from './stdio.js';
import { mendToolList } from './tool-list.js';

interface SessionOptions extends Caller {
  server: NonNullable<Source['mcp']>;
  dir: string;
  effect: 'read' | 'write';
  folder?(): Promise<string>;
}

export class Session {
  log: ConnectionLog = { messages: [] };
  /** Sent with every request over HTTP from now on. */
  readonly headers: Record<string, string> = {};
  /** Present if the headers hold an access token. */
  expire: Credentials['expire'];
  private client: Client | undefined;
  private readonly cleanUp: (() => Promise<unknown>)[] = [];

  constructor(private readonly settings: SessionOptions) {}

  private get options() {
    const { signal, deadline } = this.settings;
    return { signal, timeout: Math.min(Math.max(1, deadline - Date.now()) + 1000, LIMITS.timerMs) };
  }

  private async transport() {
    const { server, dir, deadline, signal, effect, folder } = this.settings;
    this.log = { messages: [] };
    if (server.url !== undefined) {
      return new HttpTransport(new URL(server.url), this.headers, { effect, deadline, signal }, this.log);
    }
    const home = await makeScratch('home');
    this.cleanUp.push(home.remove);
    const env = {
      ...(await buildEnvironment(this.settings, server, home.path)),
      ...(folder && { BYWAY_FILES: await folder() }),
    };
    return startStdioTransport({ command: server.command ?? [], cwd: dir, env, deadline, signal }, this.log);
  }

  private async connect(mode: 'legacy' | 'auto'): Promise<Client> {
    const transport = await this.transport();
    this.cleanUp.push(async () => {
      const ended = (transport as Partial<StreamableHTTPClientTransport>).terminateSession?.().catch(() => {});
      if (ended) await within(500, ended);
      await transport.close();
    });
    // To fulfil a request for more input, the client would send the call again.
    const options = { versionNegotiation: { mode }, inputRequired: { autoFulfill: false } };
    const client = new Client({ name: 'byway', version: '1' }, options);
    await client.connect(transport, this.options);
    const deliver = transport.onmessage;
    transport.onmessage = (message: JSONRPCMessage) => deliver?.(mendToolList(message));
    return client;
  }

  /** Connects, and lists the tools. */
  async open(): Promise<Tool[] | FailedOutcome> {
    const { server, account } = this.settings;
    if (server.url !== undefined && account?.secret !== undefined && account.auth !== 'none') {
      if (!secretMayGo(server.url, account.hosts))
        return notSent('route_unavailable', "the server is outside the account's `hosts`");
      const credentials = await getCredentials(this.settings);
      if ('ok' in credentials) return credentials;
      Object.assign(this.headers, credentials.headers);
      this.expire = credentials.expire;
    }
    // The older handshake goes first: some older servers exit at any other opening, and newer ones answer it with an error.
    this.client = await this.connect('legacy').catch((error) => {
      if (error instanceof ProtocolError || this.log.refusal?.status === 400) return this.connect('auto');
      throw error;
    });
    return (await this.client.listTools(undefined, this.options)).tools;
  }

  /** Sends the call once. The client does not retry if it is given the tool's definition. The contract checks the output. */
  call({ outputSchema: _, ...toolDefinition }: Tool, input: Record<string, unknown>) {
    Object.assign(this.log, { messages: [], refusal: undefined, unsent: undefined, stderr: undefined });
    return (this.client as Client).callTool(
      { name: toolDefinition.name, arguments: input },
      { ...this.options, toolDefinition },
    );
  }

  async close(): Promise<void> {
    for (const action of this.cleanUp.toReversed()) await action().catch(() => {});
  }
}
