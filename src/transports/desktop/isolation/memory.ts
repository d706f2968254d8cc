// Measures a sandbox's memory from outside it. Neither a plain user nor a Fargate task may make a control group, and
// `ulimit` would bind each program alone, and let it fail with no word of why.
import type { ChildProcess } from 'node:child_process';
import { readdirSync, readFileSync, statfsSync } from 'node:fs';

const POLL_MS = 100;
const KB = 1024;
/** Programs and libraries are left out: the system can drop their pages and read them again. */
const MEMORY_FIELDS = /^(?:RssAnon|RssShmem|VmSwap):\s+(\d+) kB/gm;

/** Undefined if the process has ended. */
function readStatus(id: string): string | undefined {
  try {
    return readFileSync(`/proc/${id}/status`, 'latin1');
  } catch {
    return undefined;
  }
}

function measureProcess(id: string): number {
  const fields = [...(readStatus(id) ?? '').matchAll(MEMORY_FIELDS)];
  return fields.reduce((bytes, [, kilobytes]) => bytes + Number(kilobytes) * KB, 0);
}

/** What is stored in a file system that the process `id` sees at `folder`. */
function measureFolder(id: string | undefined, folder: string): number {
  try {
    const { blocks, bfree, bsize } = statfsSync(`/proc/${id}/root${folder}`);
    return (blocks - bfree) * bsize;
  } catch {
    // The sandbox is ending.
    return 0;
  }
}

/** The processes below one that adopts their orphans. None can leave, so each is looked up only once. */
class Descendants {
  private readonly isInside = new Map<string, boolean>();

  constructor(private readonly root: string) {}

  /** A parent comes before its children. */
  list(): string[] {
    const alive = new Set(readdirSync('/proc').filter((name) => /^\d+$/.test(name)));
    for (const id of this.isInside.keys()) if (!alive.has(id)) this.isInside.delete(id);
    for (const id of alive) this.place(id);
    return [...this.isInside].flatMap(([id, isInside]) => (isInside ? [id] : []));
  }

  /** Undefined if the process or a parent has just ended. The next look then finds who adopted it. */
  private place(id: string): boolean | undefined {
    if (this.isInside.has(id)) return this.isInside.get(id);
    const parent = /^PPid:\s+(\d+)/m.exec(readStatus(id) ?? '')?.[1];
    if (parent === undefined) return undefined;
    const isInside = parent === this.root || (parent !== '0' && this.place(parent));
    if (isInside !== undefined) this.isInside.set(id, isInside);
    return isInside;
  }
}

/** Resolves if the processes below `child`, and the files in their `memoryFolders`, come to more than `limitMb`. */
export function watchProcessMemory(child: ChildProcess, limitMb: number, memoryFolders: string[] = []): Promise<void> {
  const descendants = new Descendants(String(child.pid));
  return new Promise((overLimit) => {
    const timer = setInterval(() => {
      const ids = descendants.list();
      const sizes = [...ids.map(measureProcess), ...memoryFolders.map((folder) => measureFolder(ids[0], folder))];
      if (sizes.reduce((sum, bytes) => sum + bytes, 0) > limitMb * KB * KB) overLimit();
    }, POLL_MS).unref();
    child.on('exit', () => clearInterval(timer));
  });
}
