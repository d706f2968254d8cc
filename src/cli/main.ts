// The entry point of the command: runs it, and exits once its output is written.
import { claimProcess } from '../base/heap.js';
import { finishUninterrupted } from '../system/uninterrupted.js';
import { runProgram } from './program.js';

// The AWS SDK's notice about its future releases is nothing that a job's user can act on.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
claimProcess();

let lostOutput = false;
// A reader that goes away, like `head`, is no error, and no reason to drop a job halfway.
process.stderr.on('error', () => {});
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code === 'EPIPE' || lostOutput) return;
  lostOutput = true;
  process.stderr.write(`byway: cannot write to stdout: ${error.message}\n`);
});

void runProgram(process.argv.slice(2)).then(async (status) => {
  // Exiting drops whatever a pipe has not taken yet. Not exiting would wait for every idle connection.
  for (const stream of [process.stdout, process.stderr]) {
    await new Promise((resolve) => stream.write('', () => setImmediate(resolve)));
  }
  await finishUninterrupted();
  process.exit(lostOutput ? status || 1 : status);
});
