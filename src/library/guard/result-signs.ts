// A tool or its `confirm` may hand on a provider's error as a value. It is read by the signs that a route's reply is.
import { parseJson } from '../../base/exact-json.js';
import { clip, isObject, type Json, mapOf } from '../../base/json.js';
import { memoize } from '../../base/memoize.js';
import { buildJob, openToolCatalog, storeTool, TOOLS_ACCOUNT } from '../../core/guard/call-job.js';
import type { Run } from '../../core/guard/protocol.js';
import { contractFrom } from '../../core/steps/freeze.js';
import type { ReplyContext } from '../../replies/reply.js';
import { findError } from '../../replies/signs/errors.js';
import { dropPlainData, isEmpty, listFields, nameSign } from '../../replies/signs/fields.js';
import { findStateBesideSuccess } from '../../replies/signs/refusal.js';
import { isRecord } from '../../replies/signs/request-status.js';
import { NOT_YET } from '../../replies/signs/signs.js';
import type { GuardedTool } from './options.js';
import { SENT_LENGTH } from './thrown.js';

const describeRequest = memoize(({ definition: tool, plainData }: GuardedTool): ReplyContext => {
  const job = buildJob({ tool, approve: false }, '');
  const [route] = openToolCatalog({ job, tool: storeTool(tool) }).written ?? [];
  const [step] = job.steps;
  if (!route || !step) throw new Error('a guarded call has a step and a route');
  const contract = contractFrom(step, { input: {}, account: TOOLS_ACCOUNT, files: [], approve: false, key: undefined });
  return { route: { ...route, plainData }, contract, input: {}, key: '', redact: (text) => text };
});

/** An envelope such as `{ data: [] }` is there whether or not the record is. */
function findEnvelope({ route }: ReplyContext, value: Json): string | undefined {
  const fields = isObject(value) ? dropPlainData(route, listFields(value)) : [];
  if (isRecord(fields)) return undefined;
  const slot = fields.find(({ name, value }) => NOT_YET.slot.test(name) && (Array.isArray(value) || isEmpty(value)));
  return slot && `it gave no one record in its ${slot.path.join('.')}`;
}

/** The JSON that a tool gives as text: its whole result, or a block of it, as an MCP tool has them. */
function parseTexts(result: Json): Json[] {
  return [mapOf(result).content ?? result].flat().flatMap((block) => {
    const text = mapOf(block).text ?? block;
    try {
      return typeof text === 'string' ? [parseJson(text)] : [];
    } catch {
      return [];
    }
  });
}

/** Why the result of a write, or the record of its `confirm`, does not show that the write was made. */
export function doubtResult(tool: GuardedTool, { input, function: ran }: Run, result: Json): string | undefined {
  const request = { ...describeRequest(tool), input };
  const isConfirm = ran === 'confirm';
  // A record may hold any text.
  const isBare = !isRecord(listFields(result));
  for (const body of [result, ...(isBare ? parseTexts(result) : [])]) {
    // The `ok` of `confirm` speaks only of the look.
    const state = isConfirm ? undefined : findStateBesideSuccess(listFields(body));
    const plainData = [...tool.plainData, ...(state ? [nameSign(state)] : [])];
    const error = findError({ ...request, route: { ...request.route, plainData } }, { body });
    if (!error) continue;
    const remedy = `which the option \`plainData: ['${error.sign}']\` would take for data`;
    return clip(
      `its result reports an error in its ${error.sign}, ${remedy}: ${JSON.stringify(error.words)}`,
      SENT_LENGTH,
    );
  }
  return isConfirm ? findEnvelope(request, result) : undefined;
}
