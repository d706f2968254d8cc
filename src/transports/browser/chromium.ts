// The back end that runs Chromium on this machine, with a profile that lasts for one attempt.
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { type ConnectOverCDPTransport, chromium } from 'playwright-core';
import { baseEnvironment, type Guarded, startProcess } from '../../system/process.js';
import { makeScratch } from '../../system/scratch.js';
import { within } from '../../system/waiting.js';
import { type Backend, type BackendOptions, NOWHERE } from './backend.js';
import { BrowserError, summarizeError } from './error.js';
import { openTunnel, type Tunnel } from './tunnel.js';

const DISABLED_FEATURES = [
  // These make requests that no page asked for.
  'AimEnabled,AutofillServerCommunication,HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,MediaRouter',
  'NetworkTimeServiceQuerying,OptimizationHints,PreconnectToSearch,Prerender2,Translate',
  // These get in a driver's way.
  'AvoidCorsURLLoaderRestartOnRedirect,AvoidUnnecessaryBeforeUnloadCheckSync,PaintHolding',
  // These start processes for parts of a window that nobody sees.
  'WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,WebUIReloadButton,SpareRendererForSitePerProcess',
];

const FLAGS = [
  '--headless',
  '--remote-debugging-pipe',
  '--no-startup-window',
  '--no-first-run',
  '--mute-audio',
  '--hide-scrollbars',
  '--password-store=basic',
  '--use-mock-keychain',
  '--allow-pre-commit-input',
  '--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4',
  '--enable-features=CDPScreenshotNewSurface',
  `--disable-features=${DISABLED_FEATURES.join(',')}`,
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
  '--proxy-bypass-list=<-loopback>',
  '--webrtc-ip-handling-policy=disable_non_proxied_udp',
  '--force-webrtc-ip-handling-policy=disable_non_proxied_udp',
  ...[
    'auto-reload back-forward-cache background-networking background-timer-throttling backgrounding-occluded-windows',
    'breakpad component-extensions-with-background-pages component-update default-apps dev-shm-usage extensions',
    'field-trial-config gpu hang-monitor ipc-flooding-protection popup-blocking quic renderer-backgrounding sync',
  ].flatMap((names) => names.split(' ').map((name) => `--disable-${name}`)),
];

/** 2 turns off prefetching, prerendering and preconnecting. */
const PREFERENCES = {
  net: { network_prediction_options: 2 },
  plugins: { always_open_pdf_externally: true },
  webrtc: { ip_handling_policy: 'disable_non_proxied_udp' },
};

/** CDP over descriptors 3 and 4. A debugging port would let any local user into a signed-in browser. */
function connectOverPipes({ child }: Guarded): ConnectOverCDPTransport {
  const toBrowser = (child.stdio[3] as Writable).on('error', () => {});
  const fromBrowser = (child.stdio[4] as Readable).on('error', () => {});
  const transport: ConnectOverCDPTransport = {
    send: (message) => void toBrowser.write(`${JSON.stringify(message)}\0`),
    close: () => void fromBrowser.destroy(),
  };
  let unfinished = '';
  fromBrowser.setEncoding('utf8').on('data', (chunk: string) => {
    const parts = chunk.split('\0');
    parts[0] = unfinished + parts[0];
    unfinished = parts.pop() ?? '';
    // Each message gets a task of its own, as Playwright expects the promises of one to have run before the next.
    for (const part of parts) setImmediate(() => transport.onmessage?.(JSON.parse(part)));
  });
  fromBrowser.on('close', () => setImmediate(() => transport.onclose?.()));
  return transport;
}

function buildCommand(executable: string, profile: string, [plain, secure]: Tunnel[]): string[] {
  // Chromium's own sandbox cannot run as root, nor where there are no user namespaces.
  const unsandboxed = process.getuid?.() === 0 || process.env.BYWAY_CHROMIUM_SANDBOX === 'off';
  return [
    executable,
    ...FLAGS,
    ...(unsandboxed ? ['--no-sandbox'] : []),
    `--user-data-dir=${profile}`,
    // WebSockets take the `socks` entry, so only those that Byway relays get out.
    `--proxy-server=http=${plain?.url};https=${secure?.url};socks=${NOWHERE}`,
  ];
}

function whyNotStarted(error: unknown, stderr: string): string {
  if (/no usable sandbox|failed to move to new namespace|suid sandbox/i.test(stderr)) {
    return 'its sandbox needs user namespaces; allow them, or set BYWAY_CHROMIUM_SANDBOX=off inside a container';
  }
  return stderr.trim().split('\n').at(-1) || summarizeError(error);
}

export async function startChromium(executable: string, options: BackendOptions): Promise<Backend> {
  const { connector, deadline, signal } = options;
  const scratch = await makeScratch();
  const tunnels: Tunnel[] = [];
  let running: Guarded | undefined;
  let stderr = '';
  const close = async (): Promise<void> => {
    for (const tunnel of tunnels) tunnel.close();
    await running?.end();
    for (const stream of running?.child.stdio ?? []) stream?.destroy();
    await scratch.remove();
  };
  try {
    for (const scheme of ['http', 'https'] as const) tunnels.push(await openTunnel(scheme, connector));
    const profile = join(scratch.path, 'profile');
    await mkdir(join(profile, 'Default'), { recursive: true });
    await writeFile(join(profile, 'Default', 'Preferences'), JSON.stringify(PREFERENCES));
    running = await startProcess({
      command: buildCommand(executable, profile, tunnels),
      cwd: scratch.path,
      // Chromium puts a socket in TMPDIR, and a socket's whole path may have only 107 bytes.
      env: { ...baseEnvironment(), HOME: scratch.path, TMPDIR: scratch.path.length > 55 ? '.' : scratch.path },
      stdio: ['ignore', 'ignore', 'pipe', 'pipe', 'pipe'],
      deadline,
      signal,
    });
    running.child.stderr?.on('data', (chunk) => (stderr = (stderr + chunk).slice(-4000))).on('error', () => {});
    const artifactsDir = join(scratch.path, 'downloads');
    return {
      browser: await chromium.connectOverCDP(connectOverPipes(running), { artifactsDir, timeout: 120_000 }),
      close,
    };
  } catch (error) {
    if (running) await within(500, running.exited);
    await close();
    throw new BrowserError(`Chromium did not start: ${whyNotStarted(error, stderr)}`);
  }
}
