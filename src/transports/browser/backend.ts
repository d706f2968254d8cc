// What a back end, local Chromium or AgentCore, is asked for and gives.
import type { Browser } from 'playwright-core';
import type { Connector } from './connector.js';

/** A running Chromium that serves one attempt. */
export interface Backend {
  browser: Browser;
  /** The attempt's proxy settings, unless the browser was started with them. */
  proxy?: { server: string; bypass: string };
  /** Ends the browser and removes what it made. Never rejects. */
  close(): Promise<void>;
}

export interface BackendOptions {
  hosts: readonly string[];
  connector: Connector;
  deadline: number;
  signal: AbortSignal;
}

/** A proxy that cannot exist. Whatever is sent to it goes nowhere. */
export const NOWHERE = 'socks5://nowhere.invalid:1';
export const VIEWPORT = { width: 1280, height: 800 };
