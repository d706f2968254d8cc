// The real `Models` port, with a meter that keeps each charge.
import { createModels } from '../../src/agents/models.js';
import type { Message, Prompt, Usage } from '../../src/core/ledger/model.js';
import type { ModelAnswer, ModelCall } from '../../src/engine/ports.js';
import { type Catalog, catalogSchema } from '../../src/language/catalog.js';
import { KEY } from '../support/model-hosts.js';

export const PRICE = { input: 5, output: 25, cacheRead: 0.5, cacheWrite: 6.25 };
const tools = [{ name: 'look', description: 'Looks.', input: { type: 'object', properties: {} } }];
export const user = (text: string): Message => ({ role: 'user', content: [{ type: 'text', text }] });
export const prompt = (...messages: Message[]): Prompt => ({ system: 'Be brief. '.repeat(500), tools, messages });

export function png(width: number, height: number, bytes = 100): Uint8Array {
  const image = Buffer.alloc(bytes);
  image.write('\x89PNG', 'latin1');
  image.writeUInt32BE(width, 16);
  image.writeUInt32BE(height, 20);
  return image;
}

export const catalogWith = (models: unknown) =>
  ({ file: 'byway.yaml', dir: '.', settings: catalogSchema.parse({ models }) }) as unknown as Catalog;

export function open(models: unknown, role = 'planner', timeoutMs = 60_000) {
  const secrets = { resolve: async (reference: string) => (reference === 'env:KEY' ? KEY : undefined) };
  return createModels(secrets, { timeoutMs, firstWaitMs: 2 }).open(role, catalogWith(models));
}

export async function metered(settings: object, { ceiling = Infinity, timeoutMs = 60_000 } = {}) {
  const model = await open(
    { planner: { id: 'm', usdPerMTok: PRICE, maxTokens: 1000, ...settings } },
    'planner',
    timeoutMs,
  );
  const charges: { reserved: number; cost: number; usage?: Usage }[] = [];
  const meter = {
    async reserve(reserved: number) {
      if (charges.reduce((sum, { cost }) => sum + cost, reserved) > ceiling) return undefined;
      const charge = { reserved, cost: reserved };
      charges.push(charge);
      return { settle: async (cost: number, usage?: Usage) => void Object.assign(charge, { cost, usage }) };
    },
  };
  const ask = (given = prompt(user('Hi')), more: Partial<ModelCall> = {}) =>
    model.converse({ prompt: given, meter, signal: new AbortController().signal, ...more });
  return { ask, charges, model, meter };
}

export function replied(answer: ModelAnswer) {
  if ('failure' in answer) throw new Error(answer.failure.message);
  return answer;
}
