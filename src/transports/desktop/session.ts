// One desktop, from its start to its teardown. Recipes and the sub-agent act through it alike.
import { homedir } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../base/errors.js';
import { clip, type Json, sha256 } from '../../base/json.js';
import { LIMITS } from '../../base/limits.js';
import type { TraceEntry } from '../../core/ledger/report.js';
import type { AttemptRequest } from '../../engine/transport.js';
import { writeCsv as guardedCsv, writeExactCsv } from '../../files/csv.js';
import { toRows } from '../../files/rows.js';
import { isPlainFileName } from '../../language/fields.js';
import { within } from '../../system/waiting.js';
import { type Action, describeAction } from './action.js';
import { DesktopError, NoSandbox } from './error.js';
import { buildHomeScript } from './home.js';
import { chooseIsolation } from './isolation/choose.js';
import type { IsolatedShell } from './isolation/isolation.js';
import { APPLICATIONS, INSTALL } from './isolation/packages.js';
import { Keyboard } from './keyboard.js';
import { Mouse } from './mouse.js';
import type { Region } from './png.js';
import { DEFAULT_MEMORY_MB } from './schema.js';
import { type DesktopWindow, Screen } from './screen.js';
import { quote, Shell, type ShellResult } from './shell.js';
import { Typist } from './typist.js';

interface SessionOptions extends Pick<AttemptRequest, 'deadline' | 'signal' | 'folder' | 'keep' | 'redact'> {
  network: boolean;
  memoryMb?: number;
  /** Without a display, only `run`, `wait`, `writeFile` and `writeCsv` work. */
  display: boolean;
  /** The catalog's folder. */
  catalogDir?: string;
}

/** LibreOffice's dialogs that wait for an answer which no recipe foresaw. */
const BLOCKING =
  /Document Recovery|Tip of the Day|Confirm File Format|Non-standard file format|Document in Use|Safe Mode/i;
/** A program that is starting pauses between its stages for longer than one that answers a key. */
const STARTING = { quietMs: 200, maxMs: 20_000 };
/** GTK lets 150 ms pass between Return in a dialog and what it does. */
const SUBMITTING = { quietMs: 200 };
const SCREENSHOTS_KEPT = 100;
const KILLED = 137;

export class DesktopSession {
  readonly trace: TraceEntry[] = [];
  private readonly screen: Screen;
  private readonly keyboard: Keyboard;
  private readonly typist: Typist;
  private readonly mouse = new Mouse();
  private awaited: string | undefined;
  private usedInput = false;
  private kept = { count: 0, checksum: '' };
  private lastPicture: { checksum: string; png: Buffer } | undefined;
  /** CSV files with a cell that looks like a formula: the hash of each as written, and its text with those cells escaped. */
  private readonly unguarded = new Map<string, { hash: string; guarded: string }>();
  private overLimit: Promise<void> | undefined;
  private memoryFailure: NoSandbox | undefined;
  private closing: Promise<void> | undefined;
  private readonly onAbort = () => void this.close();

  private constructor(
    private readonly box: IsolatedShell,
    private readonly shell: Shell,
    private readonly options: SessionOptions,
  ) {
    this.screen = new Screen(shell);
    this.keyboard = new Keyboard(shell, this.screen);
    this.typist = new Typist(this.keyboard, this.screen);
    options.signal.addEventListener('abort', this.onAbort);
  }

  /** Rejects with `NoSandbox`, whose message says what to install. */
  static async open(options: SessionOptions): Promise<DesktopSession> {
    const { network, memoryMb = DEFAULT_MEMORY_MB, deadline, display, catalogDir = '.' } = options;
    const isolation = chooseIsolation();
    const missing = isolation.missing(display);
    if (missing) throw new NoSandbox(missing);
    const hidden = [homedir(), process.cwd(), catalogDir];
    const box = await isolation.start({ folder: await options.folder(), network, memoryMb, deadline, hidden });
    const session = new DesktopSession(box, new Shell(box), options);
    try {
      options.signal.throwIfAborted();
      session.shell.prepare(buildHomeScript(box));
      await session.shell.runOrThrow(':').catch((error) => {
        throw new NoSandbox(`the desktop's sandbox did not start (${messageOf(error)}); ${box.advice}`);
      });
      session.watchMemory(memoryMb);
      if (display) await session.screen.start();
      return session;
    } catch (error) {
      await session.close();
      throw session.memoryFailure ?? error;
    }
  }

  /**
   * Performs one action, waits for the screen to settle, and adds both to the trace. Rejects with a `DesktopError`.
   * `run` gives what the program printed, whatever its exit code.
   */
  async act(action: Action): Promise<ShellResult | undefined> {
    const entry: TraceEntry = { action: clip(this.options.redact(describeAction(action)), 200), durationMs: 0 };
    const start = performance.now();
    try {
      if (Date.now() >= this.options.deadline) throw new NoSandbox('the attempt ran out of time');
      this.trace.push(entry);
      const printed = await this.performWithinMemory(action);
      if (printed?.exitCode) entry.error = `exit status ${printed.exitCode}`;
      return printed;
    } catch (error) {
      entry.error = clip(this.options.redact(messageOf(error)), 400);
      throw error;
    } finally {
      entry.durationMs = Math.round(performance.now() - start);
      const shows = !action.writeFile && !action.writeCsv && (entry.error || this.kept.count < SCREENSHOTS_KEPT);
      if (this.options.display && shows) await this.keepScreenshot(entry).catch(() => {});
    }
  }

  /** Lets programs finish what the last action began, such as a save, and makes the files ready to be taken. */
  async finish(): Promise<void> {
    if (this.usedInput) await this.screen.settle({ quietMs: 400, maxMs: 20_000 });
    for (const [name, { hash, guarded }] of this.unguarded) {
      const { stdout } = await this.shell.run(`[ -f ./${quote(name)} ] && sha256sum <./${quote(name)}`);
      if (stdout.toString().startsWith(hash)) await this.write(name, guarded);
    }
    // A program that was left running may have been ended with its file half written.
    if (this.memoryFailure) throw this.memoryFailure;
  }

  /** The whole screen as a PNG. An unchanged screen gives equal bytes. */
  async screenshot(): Promise<Buffer> {
    const checksum = await this.screen.checksum();
    if (this.lastPicture?.checksum !== checksum) this.lastPicture = { checksum, png: await this.screen.picture() };
    return this.lastPicture.png;
  }

  /** A part of the screen, enlarged. */
  zoom(region: Region): Promise<Buffer> {
    return this.screen.picture(region);
  }

  async windows(): Promise<DesktopWindow[]> {
    return this.options.display ? this.screen.windows() : [];
  }

  /** The title of a dialog that waits for an answer, or of a window that has the focus in place of the one awaited. */
  findBlockingDialog(windows: DesktopWindow[]): string | undefined {
    const { awaited } = this;
    const others = windows.filter(({ title }) => awaited === undefined || !matches(title, awaited));
    const isDialog = ({ title, active }: DesktopWindow) =>
      active && awaited !== undefined && windows.length > 1 && !/ - LibreOffice \w+$/.test(title);
    return (others.find(({ title }) => BLOCKING.test(title)) ?? others.find(isDialog))?.title;
  }

  /** What is in `$BYWAY_FILES`. */
  async files(): Promise<{ name: string; bytes: number }[]> {
    const listing = await this.shell.runOrThrow(
      String.raw`find . -maxdepth 1 -type f ! -name '.~lock*' -printf '%s/%f\0'`,
    );
    const entries = listing.toString().split('\0').slice(0, -1);
    return entries.map((entry) => ({ name: entry.slice(entry.indexOf('/') + 1), bytes: parseInt(entry, 10) }));
  }

  /** Resolves when nothing of the sandbox is left but the job's files. */
  close(): Promise<void> {
    this.options.signal.removeEventListener('abort', this.onAbort);
    this.shell.stop('the attempt has ended');
    this.closing ??= this.box.end();
    return this.closing;
  }

  private watchMemory(limitMb: number): void {
    this.overLimit = this.box.watchMemory().then(() => {
      const message = `the desktop's programs took more memory than its limit of ${limitMb} MB (\`desktop.memoryMb\`)`;
      this.memoryFailure = new NoSandbox(message);
      this.shell.stop(message);
      // Whoever opened the session closes it too, and gets any error then.
      this.close().catch(() => {});
    });
  }

  /** Docker kills a program for its memory, or the shell, a moment before it says why. */
  private async performWithinMemory(action: Action): Promise<ShellResult | undefined> {
    const performed = this.perform(action);
    const wasKilled = await performed.then(
      (printed) => printed?.exitCode === KILLED,
      (error) => error instanceof NoSandbox,
    );
    if (wasKilled && !this.closing && this.overLimit) await within(1000, this.overLimit);
    if (this.memoryFailure) throw this.memoryFailure;
    return performed;
  }

  private async perform(action: Action): Promise<ShellResult | undefined> {
    const { run, launch, waitWindow, wait, screenshot, key, type, writeFile, writeCsv, timeoutSeconds } = action;
    if (run) return this.run(run, timeoutSeconds);
    if (writeFile) await this.write(writeFile.name, writeFile.content);
    else if (writeCsv) await this.writeTable(writeCsv.name, writeCsv.rows);
    else if (screenshot !== undefined) await this.saveScreenshot(screenshot);
    else if (wait !== undefined) await this.shell.runOrThrow(`exec sleep ${Number(wait)}`);
    else if (waitWindow !== undefined) await this.waitWindow(waitWindow, timeoutSeconds);
    else if (launch) {
      await this.findProgram(launch);
      await this.shell.runOrThrow(`setsid -f -- ${quote(...launch)} </dev/null &>/dev/null`);
      await this.screen.settle(STARTING);
    } else {
      this.usedInput = true;
      if (key !== undefined) await this.keyboard.press(key);
      else if (type !== undefined) await this.typist.type(type, action);
      else await this.shell.runOrThrow(`exec xdotool ${this.mouse.buildCommand(action)}`);
      this.typist.follow(action);
      await this.screen.settle(/\n$/.test(type ?? '') || /(return|enter)$/i.test(key ?? '') ? SUBMITTING : {});
    }
    return undefined;
  }

  private async findProgram([program = '']: string[]): Promise<void> {
    if ((await this.shell.run(`type -P -- ${quote(program)}`)).exitCode === 0) return;
    const advice = [...APPLICATIONS, 'libreoffice'].includes(program) ? `; install with: ${INSTALL}` : '';
    throw new DesktopError(`there is no program ${program} in the sandbox${advice}`);
  }

  private async run(command: string[], seconds = 0): Promise<ShellResult> {
    await this.findProgram(command);
    const start = performance.now();
    // Into files, so that a program which it leaves running can neither hold up the reply nor print into a later one.
    const printed = await this.shell.run(`
      { timeout --signal=KILL ${Number(seconds)} ${quote(...command)} >"$OWN/1" 2>"$OWN/2"; } 2>/dev/null; status=$?
      head -c ${LIMITS.responseBytes + 1} "$OWN/1"; tail -c 8192 "$OWN/2" >&2; rm -f "$OWN/1" "$OWN/2"; exit $status`);
    if (seconds > 0 && printed.exitCode === KILLED && performance.now() - start >= seconds * 1000) {
      throw new DesktopError(`${command[0]} did not end within ${seconds} s`);
    }
    if (this.options.display) await this.screen.settle({ maxMs: 2000 });
    return printed;
  }

  private async write(name: string, content: string | Buffer): Promise<void> {
    if (!isPlainFileName(name)) throw new DesktopError(`${JSON.stringify(name)} is not a plain file name`);
    await this.shell.runOrThrow(`rm -f ./${quote(name)} && cat >./${quote(name)}`, content);
  }

  private async saveScreenshot(name: string): Promise<void> {
    if (!/\.png$/i.test(name)) throw new DesktopError("a screenshot's name must end in .png");
    await this.write(name, await this.screenshot());
  }

  /** Calc runs no formula of a CSV here, and would keep the apostrophe that escapes one. So `finish` adds those. */
  private async writeTable(name: string, rows: Json): Promise<void> {
    const cells = toRows(rows);
    const [exact, guarded] = [writeExactCsv(cells), guardedCsv(cells)];
    await this.write(name, exact);
    if (guarded !== exact) this.unguarded.set(name, { hash: sha256(exact), guarded });
  }

  private async waitWindow(wanted: string, seconds = 30): Promise<void> {
    const end = performance.now() + seconds * 1000;
    this.awaited = wanted;
    for (let blocked = 0; ; await sleep(50)) {
      const windows = await this.windows();
      if (windows.some(({ title }) => matches(title, wanted))) break;
      const dialog = windows.find(({ title }) => BLOCKING.test(title));
      blocked = dialog && (await this.screen.settle(STARTING)) ? blocked + 1 : 0;
      if (blocked === 3) throw new DesktopError(`the dialog "${dialog?.title}" is in the way`);
      if (performance.now() >= end) {
        const open = windows.map(({ title }) => `"${title}"`).join(', ') || 'none';
        throw new DesktopError(`no window's title held "${wanted}" within ${seconds} s; open: ${open}`);
      }
    }
    // A title shows before its program takes keys.
    await this.screen.settle(STARTING);
  }

  private async keepScreenshot(entry: TraceEntry): Promise<void> {
    const png = await this.screenshot();
    const { checksum = '' } = this.lastPicture ?? {};
    if (checksum === this.kept.checksum && !entry.error) return;
    this.kept = { count: this.kept.count + 1, checksum };
    entry.screenshot = await this.options.keep(`desktop-${this.trace.length}.png`, png);
  }
}

function matches(title: string, wanted: string): boolean {
  return title.toLowerCase().includes(wanted.toLowerCase());
}
