// Freezes the step of a guarded call. Its input and its key are data, so nothing is evaluated.
import { hashOf } from '../../base/json.js';
import type { Step } from '../../language/job.js';
import { phraseKey } from '../../language/phrase.js';
import type { WriteIdentity } from '../ledger/events.js';
import type { JobState } from '../ledger/state.js';
import { deriveKey, deriveKeyFromOwnKey } from '../ledger/step-keys.js';
import { nextGeneration, readOwnKey } from '../once/own-keys.js';
import { contractFrom, type Frozen } from '../steps/freeze.js';
import type { World } from '../world.js';
import { readCallInput, TOOLS_ACCOUNT } from './call-job.js';

export async function freezeCall(state: JobState, world: World, step: Step, id: string): Promise<Frozen> {
  const input = readCallInput(state.created);
  const evaluated = { input, account: TOOLS_ACCOUNT, files: [], approve: step.approve === true, key: step.key };
  const contract = { ...contractFrom(step, evaluated), guarded: true as const };
  const frozen = { type: 'step.frozen', step: id, contract, hash: hashOf(contract) } as const;
  if (step.effect === 'read') return { ...frozen, key: deriveKey(state, id) };

  // `clearCache` and `clearCaches` are one phrase, and two tools.
  const write: WriteIdentity = { input: hashOf([step.do, step.key ?? input]), phrases: [phraseKey(contract.do)] };
  if (step.key === undefined) return { ...frozen, key: deriveKey(state, id), write };
  const generation = nextGeneration(await readOwnKey(world.entries, contract));
  return { ...frozen, key: deriveKeyFromOwnKey(contract, generation), write: { ...write, generation } };
}
