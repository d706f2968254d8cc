// Which model a name in `models` stands for, and at what price.

import { BywayError } from '../base/errors.js';
import { own } from '../base/json.js';
import type { Usage } from '../core/ledger/model.js';
import type { Catalog } from '../language/catalog.js';
import { findModelProblem, isModelRole, type ModelSettings, type ProviderName, providerOf } from '../language/model.js';

/** Dollars a million tokens, which is also micro-dollars a token. */
export type Prices = Record<keyof Usage, number>;

export interface ChosenModel extends Pick<ModelSettings, 'baseUrl' | 'secret' | 'effort' | 'maxTokens'> {
  provider: ProviderName;
  id: string;
  /** Where the catalog sets it, for messages. */
  place: string;
  prices: Prices;
}

const OPUS = {
  id: 'global.anthropic.claude-opus-4-8',
  usdPerMTok: { input: 5, output: 25, cacheRead: 0.5, cacheWrite: 6.25 },
};
const SONNET = {
  id: 'global.anthropic.claude-sonnet-5-5',
  usdPerMTok: { input: 2, output: 10, cacheRead: 0.2, cacheWrite: 2.5 },
};
const DEFAULT_MODELS = { planner: OPUS, browser: SONNET, desktop: OPUS } as const;

/** What Bedrock, Anthropic and OpenAI charge for a write to the cache, against the input price. */
const CACHE_WRITE_FACTOR = 1.25;

/**
 * A sub-agent with no entry takes its default model only beside a planner that is also a `global.` profile on Bedrock.
 * Otherwise it takes the planner's, so that no data goes to a provider or a region that the user did not choose.
 */
function findSettings(name: string, { models }: Catalog['settings']): [ModelSettings, string] | undefined {
  const entry = own(models, name);
  if (entry) return [entry, name];
  if (!models.planner || !isModelRole(name)) return undefined;
  const isGlobal = providerOf(models.planner) === 'bedrock' && /(^|\/)global\./.test(models.planner.id ?? OPUS.id);
  return isGlobal ? [{}, name] : [models.planner, 'planner'];
}

export function chooseModel(name: string, catalog: Catalog): ChosenModel {
  const file = catalog.file ?? 'the catalog';
  const found = findSettings(name, catalog.settings);
  const fallback = DEFAULT_MODELS[isModelRole(name) ? name : 'planner'];
  if (!found) {
    throw new BywayError(
      'bad_input',
      `No model is configured for the ${name}. Add \`models: { ${name}: {} }\` to ${file} to use ${fallback.id} on ` +
        'Bedrock, or give it `id`, `usdPerMTok` and either a `provider` and its `secret`, or a `baseUrl`.',
    );
  }
  const [settings, key] = found;
  const place = `models.${key} in ${file}`;
  const problem = findModelProblem(key, settings, place);
  if (problem) throw new BywayError('bad_input', `${problem}.`);
  const { id = fallback.id, usdPerMTok, ...rest } = settings;
  const price = usdPerMTok ?? fallback.usdPerMTok;
  const prices = {
    input: price.input,
    output: price.output,
    cacheRead: price.cacheRead ?? price.input,
    cacheWrite: price.cacheWrite ?? price.input * CACHE_WRITE_FACTOR,
  };
  return { ...rest, provider: providerOf(settings), id, place, prices };
}
