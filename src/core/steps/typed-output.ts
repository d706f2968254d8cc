// An output that a model typed itself fits its shape whether or not it is true.
import { membersRead } from './scope.js';

/** A model is told its input, its params and its checks, and can write files, so only `$steps` and `$writes` are independent of it. */
export function comparesWithData(check: string): boolean {
  const reads = (variable: string): boolean => membersRead([check], variable) !== undefined;
  return reads('output') && (reads('steps') || reads('writes'));
}

/** Why an output that a sub-agent or the model of a route typed is not verified. */
export function doubtTypedOutput(author: string, checks: readonly string[]): string | undefined {
  if (checks.some(comparesWithData)) return undefined;
  return `${author} typed the output itself, and no check compares it with \`$steps\` or \`$writes\``;
}
