import { join } from 'node:path';
import { defaultExclude, defineConfig } from 'vitest/config';

/** A test that is slow, or needs more than Node, says so in its file's name. */
const FULL = 'test/**/*.full.test.ts';
const shared = { testTimeout: 120_000, hookTimeout: 180_000, setupFiles: ['test/support/offline.ts'] };

export default defineConfig({
  test: {
    globalSetup: ['test/support/build.ts'],
    maxWorkers: 2,
    // A test that runs the built command does not import the source, so Vitest cannot tell that it depends on it.
    forceRerunTriggers: ['src/**', 'console/**'].map((pattern) => join(import.meta.dirname, pattern)),
    projects: [
      {
        test: {
          ...shared,
          name: 'quick',
          include: ['test/**/*.test.ts'],
          exclude: [...defaultExclude, FULL],
          setupFiles: [...shared.setupFiles, 'test/support/only-node.ts'],
        },
      },
      { test: { ...shared, name: 'full', include: [FULL] } },
    ],
  },
});
