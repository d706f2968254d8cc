// The program of a process that holds one module of the user's, and calls its functions as it is asked.
// Usage: FILE source|bundle
import { statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { messageOf } from '../../base/errors.js';
import { callFunction } from './call.js';
import { parseReference, type RouteFunction } from './definition.js';
import { GRACE_MS, type HostReply, type HostRequest, mayGoOn, type Readiness } from './host-messages.js';

const [file = '', form] = process.argv.slice(2);
const send = process.send?.bind(process);
// A library that finds this takes the process for a worker of its own, and talks to its parent.
process.send = undefined;
const { cache } = createRequire(import.meta.url);
const imported = new Set([file]);
const startedAt = Date.now();
const calls = new Map<number, AbortController>();

async function load(): Promise<Record<string, unknown>> {
  if (form === 'source') {
    (await import('tsx/cjs/api')).register();
    (await import('tsx/esm/api')).register({
      onImport: (url) => void (url.startsWith('file:') && imported.add(fileURLToPath(url))),
    });
  }
  const namespace = await import(pathToFileURL(file).href);
  // Node only guesses at the names that CommonJS exports.
  const exported = cache[file]?.exports;
  return { ...namespace, ...exported, ...(typeof exported === 'function' && { default: exported }) };
}

const loading = load();
loading.catch(() => {});

function wasEdited(): boolean {
  const own = [...imported, ...Object.keys(cache)].filter((path) => path === file || !path.includes('node_modules'));
  return own.some((path) => (statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? Infinity) >= startedAt);
}

async function prepare(reference: string, isReused: boolean): Promise<Readiness> {
  if (isReused && form === 'source' && wasEdited()) return { state: 'edited' };
  const { path, name } = parseReference(reference);
  try {
    const exported = await loading;
    const names = Object.keys(exported).filter((one) => typeof exported[one] === 'function');
    if (names.includes(name)) return { state: 'ready' };
    const others = names.length > 0 ? `; it exports ${names.slice(0, 20).join(', ')}` : '';
    return { state: 'missing', message: `${path} exports no function "${name}"${others}` };
  } catch (error) {
    return { state: 'broken', message: `${path} does not load: ${messageOf(error)}` };
  }
}

/** The shell that guards this process group outlives a SIGTERM, and ends what is left once Byway runs again. */
function endWithChildren(): void {
  if (process.platform !== 'win32') process.kill(-process.pid, 'SIGTERM');
  process.kill(process.pid, 'SIGKILL');
}

async function answer(request: Exclude<HostRequest, { type: 'abort' }>): Promise<HostReply['value']> {
  if (request.type === 'prepare') return prepare(request.reference, request.isReused);
  const { reference, input, key, secret, deadline, isWrite } = request.call;
  const exported = await loading;
  if (Date.now() >= deadline)
    return { kind: 'uncalled', class: 'transient', message: 'the attempt was over before the function was called' };
  const run = (exported[parseReference(reference).name] as RouteFunction).bind(exported);
  const controller = new AbortController();
  calls.set(request.id, controller);
  // Byway may be suspended, while another of its processes takes the call for over at its deadline.
  const aborting = setTimeout(() => controller.abort(), deadline - Date.now());
  const ending = isWrite ? setTimeout(endWithChildren, deadline + GRACE_MS - Date.now()) : undefined;
  const ended = await callFunction(run, input, { key, secret, signal: controller.signal });
  calls.delete(request.id);
  clearTimeout(aborting);
  if (!mayGoOn(ended, isWrite)) clearTimeout(ending);
  const timedOut = ended.kind === 'threw' && controller.signal.aborted;
  return timedOut ? { kind: 'lost', message: 'the function timed out', timedOut } : ended;
}

process.on('disconnect', () => process.exit());
process.on('message', async (request: HostRequest) => {
  if (request.type === 'abort') return calls.get(request.id)?.abort();
  send?.({ id: request.id, value: await answer(request) });
});
