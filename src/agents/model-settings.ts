// Which model a role uses, and at what price.

import { BywayError } from '../base/errors.js';
import type { ModelRole, Usage } from '../core/ledger/model.js';
import type { Catalog } from '../language/catalog.js';
import type { ModelSettings } from '../language/model.js';

/** Dollars a million tokens, which is also micro-dollars a token. */
export type Prices = Record<keyof Usage, number>;

export interface ChosenModel {
  id: string;
  /** Where the catalog sets it, for messages. */
  place: string;
  prices: Prices;
  maxTokens: number;
  baseUrl: string | undefined;
  secret: string | undefined;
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

const DEFAULT_MAX_TOKENS = 4096;
const BEDROCK_CACHE_WRITE_FACTOR = 1.25;

/**
 * A sub-agent with no entry takes its default model only beside a planner that is also a `global.` profile on Bedrock.
 * Otherwise it takes the planner's, so that no data goes to a provider or a region that the user did not choose.
 */
function findSettings(role: ModelRole, { models }: Catalog['settings']): [ModelSettings, string] | undefined {
  const own = models[role];
  if (own) return [own, `models.${role}`];
  if (!models.planner) return undefined;
  const { baseUrl, id = OPUS.id } = models.planner;
  const isGlobal = !baseUrl && /(^|\/)global\./.test(id);
  return isGlobal ? [{}, `models.${role}`] : [models.planner, 'models.planner'];
}

export function chooseModel(role: ModelRole, catalog: Catalog): ChosenModel {
  const file = catalog.file ?? 'the catalog';
  const found = findSettings(role, catalog.settings);
  if (!found) {
    throw new BywayError(
      'bad_input',
      `No model is configured for the ${role}. Add \`models: { ${role}: {} }\` to ${file} to use ` +
        `${DEFAULT_MODELS[role].id} on Bedrock, or give it \`id\`, \`usdPerMTok\` and, for an OpenAI-compatible ` +
        'endpoint, `baseUrl`.',
    );
  }
  const [{ baseUrl, secret, ...settings }, key] = found;
  const place = `${key} in ${file}`;
  if (baseUrl && !settings.id)
    throw new BywayError('bad_input', `${place} has a baseUrl, so it needs the model's \`id\`.`);
  if (secret && !baseUrl) {
    throw new BywayError('bad_input', `${place} has a secret but no baseUrl. Bedrock uses your AWS credentials.`);
  }
  const id = settings.id ?? DEFAULT_MODELS[role].id;
  const price = settings.usdPerMTok ?? (settings.id ? undefined : DEFAULT_MODELS[role].usdPerMTok);
  if (!price) {
    throw new BywayError(
      'bad_input',
      `The model ${id} has no price, so no budget could hold it. Add \`usdPerMTok: { input: N, output: N }\` ` +
        `(dollars a million tokens; 0 for a model that you run yourself) to ${place}.`,
    );
  }
  const prices = {
    input: price.input,
    output: price.output,
    cacheRead: price.cacheRead ?? price.input,
    cacheWrite: price.cacheWrite ?? price.input * (baseUrl ? 1 : BEDROCK_CACHE_WRITE_FACTOR),
  };
  return { id, place, prices, maxTokens: settings.maxTokens ?? DEFAULT_MAX_TOKENS, baseUrl, secret };
}
