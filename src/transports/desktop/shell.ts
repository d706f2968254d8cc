// The only channel into a sandbox: a script goes to its shell, and what the script printed comes back. Byway opens no file
// there itself, so nothing that a program leaves in the sandbox, such as a link, can lead it outside.
import { randomBytes } from 'node:crypto';
import { LIMITS } from '../../base/limits.js';
import { DesktopError, NoSandbox } from './error.js';
import type { IsolatedShell } from './isolation/isolation.js';

export interface ShellResult {
  exitCode: number;
  stdout: Buffer;
  /** Its first 8 KB. */
  stderr: string;
}

/** Makes each word one argument, whatever it holds. */
export function quote(...words: string[]): string {
  if (words.some((word) => word.includes('\0'))) throw new DesktopError('text cannot hold a NUL character');
  return words.map((word) => `'${word.replaceAll("'", `'\\''`)}'`).join(' ');
}

export class Shell {
  private readonly mark = randomBytes(16).toString('hex');
  private queue: Promise<unknown> = Promise.resolve();
  private waiting: { resolve(reply: Buffer): void; reject(error: Error): void } | undefined;
  private chunks: Buffer[] = [];
  private bytes = 0;
  private tail = '';
  private stderrTail = '';
  private ended: NoSandbox | undefined;

  constructor(private readonly box: IsolatedShell) {
    const { child } = box;
    child.stdin?.on('error', () => {});
    child.stdout?.on('data', (chunk: Buffer) => this.receive(chunk));
    child.stderr?.on('data', (chunk: Buffer) => (this.stderrTail = (this.stderrTail + chunk).slice(-500)));
    const lost = () => this.stop(this.stderrTail.trim() || 'the sandbox has ended');
    // The pause lets the rest of its stderr arrive.
    child
      .on('exit', () => setTimeout(lost, 100).unref())
      .on('close', lost)
      .on('error', lost);
  }

  /** Changes the shell itself, for every later script. */
  prepare(lines: string): void {
    this.box.child.stdin?.write(`${lines}\n`);
  }

  /** Scripts run one at a time. `$OWN` is a folder for Byway's own files. */
  run(script: string, stdin: string | Buffer = ''): Promise<ShellResult> {
    const printed = this.queue.then(() => this.send(script, stdin));
    this.queue = printed.catch(() => {});
    return printed;
  }

  /** Gives the script's stdout. If the script fails, this rejects with its stderr. */
  async runOrThrow(script: string, stdin?: string | Buffer): Promise<Buffer> {
    const { exitCode, stdout, stderr } = await this.run(script, stdin);
    if (exitCode === 0) return stdout;
    const cause = stderr.trim().slice(0, 400);
    throw new DesktopError(cause.replace(/^bash: (line \d+: )?/, '') || `exit status ${exitCode}`);
  }

  stop(why: string): void {
    this.ended ??= new NoSandbox(why);
    this.waiting?.reject(this.ended);
    this.chunks = [];
  }

  private async send(script: string, stdin: string | Buffer): Promise<ShellResult> {
    if (this.ended) throw this.ended;
    const size = Buffer.byteLength(stdin);
    const [receive, source] = size > 0 ? [`head -c ${size} >"$OWN/in";`, '"$OWN/in"'] : ['', '/dev/null'];
    const answer = `printf '${this.mark}%3d' $?; [ -s "$OWN/err" ] && head -c 8192 "$OWN/err"; printf ${this.mark}.`;
    const reply = await new Promise<Buffer>((resolve, reject) => {
      this.waiting = { resolve, reject };
      this.box.child.stdin?.write(`${receive} (${script}\n) <${source} 2>"$OWN/err"; ${answer}\n`);
      if (size > 0) this.box.child.stdin?.write(stdin);
    });
    const at = reply.lastIndexOf(this.mark);
    const rest = reply.subarray(at + this.mark.length).toString();
    return { exitCode: Number(rest.slice(0, 3)), stdout: reply.subarray(0, at), stderr: rest.slice(3) };
  }

  private receive(chunk: Buffer): void {
    if (this.ended) return;
    const end = `${this.mark}.`;
    this.chunks.push(chunk);
    this.bytes += chunk.length;
    this.tail = (this.tail + chunk.subarray(-end.length).toString('latin1')).slice(-end.length);
    if (this.bytes > 2 * LIMITS.responseBytes) this.stop('the sandbox printed more than the limit of 64 MB');
    else if (this.tail === end) {
      const reply = Buffer.concat(this.chunks, this.bytes - end.length);
      [this.chunks, this.bytes, this.tail] = [[], 0, ''];
      this.waiting?.resolve(reply);
    }
  }
}
