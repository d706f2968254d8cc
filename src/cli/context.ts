// What every command is given: the shared flags, and the service, catalog and output that follow from them.

import type { Client, JobService } from '../api/client.js';
import type { Catalog } from '../language/catalog.js';
import { currentUser } from '../runners/local/defaults.js';
import type { Embedded } from '../runners/local/embedded.js';
import { findCatalog, isJobName } from '../runners/local/find-catalog.js';
import { findHome, homeBeside } from '../runners/local/home.js';
import { plain, quoteForShell, type Style, styleFor } from './view/style.js';

interface GlobalFlags {
  config?: string;
  home?: string;
  url?: string;
  json?: boolean;
}

export class Context {
  /** The exit status, unless the command throws. */
  status = 0;
  hasPrinted = false;
  /** Something was stored, so an error can no longer exit 2, which says that nothing was. */
  hasRun = false;

  #jobFile: string | undefined;
  #home: string | undefined;
  #client: Promise<Client> | undefined;
  #embedded: Promise<Embedded> | undefined;

  /** `flags` is filled in when the command line is parsed, so read it in an action and not in `define`. */
  constructor(readonly flags: GlobalFlags) {}

  /** A job's file says which catalog and which store are meant, so call this before either is asked for. */
  useJob(argument: string | undefined): void {
    this.#jobFile = argument === undefined || isJobName(argument) ? undefined : argument;
  }

  async home(): Promise<string> {
    this.#home ??= await findHome(this.flags.home, () => findCatalog(this.flags.config, this.#jobFile));
    return this.#home;
  }

  get user(): string {
    return currentUser();
  }

  /** The server that `--url` names, if it was given. */
  async remote(): Promise<Client | undefined> {
    const { url } = this.flags;
    if (url !== undefined) this.#client ??= import('../api/client.js').then(({ connect }) => connect(url));
    return this.#client;
  }

  embedded(): Promise<Embedded> {
    this.#embedded ??= import('../runners/local/embedded.js').then(async ({ openEmbedded }) =>
      openEmbedded({ home: await this.home(), config: this.flags.config }),
    );
    return this.#embedded;
  }

  async service(): Promise<JobService> {
    return (await this.remote()) ?? this.embedded();
  }

  /** The local catalog; an empty one where there is no file. */
  async catalog(): Promise<Catalog> {
    const { catalogAt } = await import('../runners/local/catalogs.js');
    return catalogAt(findCatalog(this.flags.config, this.#jobFile), await this.home());
  }

  /** Prints the command's one result. `render` must pass all text that is not Byway's own through view/style.ts. */
  print(value: unknown, render: (style: Style) => string): void {
    if (this.flags.json) this.printJson(value);
    else this.#write(render(styleFor(process.stdout)));
  }

  printJson(value: unknown, indent = 2): void {
    this.#write(plain(JSON.stringify(value, null, indent)));
  }

  /** Prints a result that may not fit in memory, no faster than it is read. */
  async printPieces(pieces: AsyncIterable<string>): Promise<void> {
    this.hasPrinted = true;
    for await (const piece of pieces) {
      const error = await new Promise((written) => process.stdout.write(plain(piece), written));
      // Whoever read it has stopped, as `head` does.
      if (error) return;
    }
    this.#write('');
  }

  /** A command to type next, with the flags that lead to the same jobs. */
  readonly formatCommand = (...words: string[]): string =>
    ['byway', ...words, ...this.#placeFlags()].map(quoteForShell).join(' ');

  /** Adds those flags to the commands that a message of the engine's names, and says where a job was looked for. */
  advise({ code, message }: { code: string; message: string }): string {
    const flags = this.#placeFlags().map((word) => ` ${quoteForShell(word)}`);
    const advised = message.replace(/`byway (resume|retry|show) [^`]*/g, (command) => command + flags.join(''));
    const isLost = code === 'not_found' && this.#home !== undefined && message.startsWith('there is no job');
    return isLost ? `${advised} in ${this.#home}. For another store, give its --config or --home` : advised;
  }

  #placeFlags(): string[] {
    const { url, home = process.env.BYWAY_HOME } = this.flags;
    if (url !== undefined) return ['--url', url];
    if (home) return ['--home', home];
    try {
      return this.#home === undefined || this.#home === homeBeside(findCatalog(undefined))
        ? []
        : ['--home', this.#home];
    } catch {
      // The nearest catalog is another user's, so a command with no flag would be refused.
      return ['--home', this.#home ?? '.'];
    }
  }

  async close(): Promise<void> {
    await (await this.#embedded?.catch(() => undefined))?.close();
  }

  #write(text: string): void {
    this.hasPrinted = true;
    process.stdout.write(`${text}\n`);
  }
}
