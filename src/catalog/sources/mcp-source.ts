// The tools of an MCP server, as it last listed them. A server that is dead or hangs costs a job a bounded wait, once.

import { messageOf } from '../../base/errors.js';
import { hashOf } from '../../base/json.js';
import type { McpTool, Source } from '../../language/catalog.js';
import { type Cached, cacheFile, readCache, writeCache } from './cache.js';
import { derivePhrases, type Imported, plainText } from './operation.js';
import { buildIndex } from './operation-index.js';
import { SourceRoutes } from './source-routes.js';
import { inputOfTool, readToolDefaults } from './tool-input.js';

const KEEP_MS = 3_600_000;
/** How long a server gets to list its tools: when something else can do the step, and when nothing can. */
const TIMEOUT_MS = { spare: 8000, needed: 30_000 };
/** How long a server that hung is left alone, and how soon any server is asked again. */
const QUIET_MS = { hung: 60_000, asked: 2000 };

interface Note {
  /** The hash of the tools. It is absent if the server has never answered. */
  hash?: string;
  listedAt: number;
  hung?: { at: number; afterMs: number };
}

const describeTimeout = (ms: number): string => `it did not list its tools within ${ms / 1000} s`;

function importTools(tools: McpTool[]): Imported {
  const imported: Imported = { operations: [], skipped: [] };
  for (const tool of new Map(tools.map((one) => [one.name, one])).values()) {
    try {
      if (!/^[^\p{Cc}]{1,300}$/u.test(tool.name)) throw new Error('its name is empty, too long, or not plain text');
      imported.operations.push({
        name: tool.name,
        does: derivePhrases(tool.name, tool.description),
        description: plainText(tool.description, 300),
        // A tool's claim that it only reads is not trusted.
        effect: 'write',
        readOnlyHint: tool.readOnlyHint,
        input: inputOfTool(tool),
        defaults: readToolDefaults(tool),
        topics: plainText(tool.title, 100),
      });
    } catch (error) {
      imported.skipped.push({ operation: plainText(tool.name, 100), reason: messageOf(error) });
    }
  }
  return imported;
}

export class McpSource {
  /** Why the server did not list its tools when it was last asked. */
  problem: string | undefined;
  /** The routes from the server's last answer. */
  known: SourceRoutes;
  private readonly file: string | undefined;
  private cached: Cached<Note>;
  private askedAt = 0;
  private asking: Promise<void> | undefined;

  constructor(
    private readonly source: Source,
    cacheDir: string | undefined,
    private readonly list: (signal: AbortSignal) => Promise<McpTool[]>,
  ) {
    this.file = cacheFile(cacheDir, [source.id, source.mcp, source.account]);
    this.cached = readCache(this.file) ?? writeCache(undefined, { listedAt: 0 }, buildIndex(importTools([])));
    this.known = new SourceRoutes(source, this.cached.index, this.cached.note.hash !== undefined);
  }

  /** Asks the server if what is known is old, or if nothing else can do what is `needed`. Never rejects. */
  async refresh(need: keyof typeof TIMEOUT_MS): Promise<void> {
    await this.asking;
    const now = Date.now();
    const { listedAt, hung } = this.cached.note;
    if (need === 'spare' && now - listedAt < KEEP_MS) return;
    if (hung && now - hung.at < QUIET_MS.hung && hung.afterMs >= TIMEOUT_MS[need]) {
      this.problem ??= describeTimeout(hung.afterMs);
      return;
    }
    if (now - this.askedAt < (need === 'spare' ? QUIET_MS.hung : QUIET_MS.asked)) return;
    this.asking ??= this.ask(TIMEOUT_MS[need]).finally(() => {
      this.asking = undefined;
    });
    await this.asking;
  }

  private async ask(afterMs: number): Promise<void> {
    const signal = AbortSignal.timeout(afterMs);
    try {
      this.saw(await this.list(signal));
    } catch (error) {
      this.askedAt = Date.now();
      this.problem = signal.aborted ? describeTimeout(afterMs) : messageOf(error);
      if (!signal.aborted) return;
      this.cached = writeCache(
        this.file,
        { ...this.cached.note, hung: { at: Date.now(), afterMs } },
        this.cached.index,
      );
    }
  }

  saw(tools: McpTool[]): void {
    const note = { hash: hashOf(tools), listedAt: Date.now() };
    const { hash, listedAt, hung } = this.cached.note;
    this.askedAt = note.listedAt;
    this.problem = undefined;
    if (note.hash !== hash) {
      this.cached = writeCache(this.file, note, buildIndex(importTools(tools)));
      this.known = new SourceRoutes(this.source, this.cached.index);
    } else if (hung || note.listedAt - listedAt > KEEP_MS / 2) {
      this.cached = writeCache(this.file, note, this.cached.index);
    }
  }
}
