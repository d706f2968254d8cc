// A route on which a model makes one judgement about the step's input. It has no tools, so it changes nothing.
import * as z from 'zod';
import { text } from '../../language/fields.js';
import { placesKey } from '../../language/placeholders.js';
import { defineKind } from '../../language/route-kind.js';

export const model = defineKind({
  schema: z
    .strictObject({
      instruction: text.describe('What to make of the input, which the model gets apart from it, as data'),
      use: text.default('planner').describe('The entry of `models` that answers'),
    })
    .describe('A model gives the output. Its tokens are charged, and it needs no `effect` or `priceUsd`'),
  tier: 'model',
  defaults: { effect: 'read', priceUsd: 0 },
  placeholderFields: ['instruction'],
  secretFields: [],
  check({ instruction }, route, found) {
    if (route.effect === 'write') found.add(['effect'], 'a model has no tools, so it can only read');
    if (placesKey(instruction)) found.add(['model', 'instruction'], 'a model is given only the input, and no {$key}');
    const forReplies = { result: route.result, fields: Object.keys(route.fields)[0], failures: route.failures[0] };
    for (const [key, given] of Object.entries(forReplies)) {
      if (given) found.add([key], "does not apply to a model, which answers in the shape of the step's `output`");
    }
  },
  describe: ({ use }) => ({
    timeoutSeconds: 120,
    listCarriedInputs: ({ input }) => Object.keys(input),
    passesWholeInput: true,
    pageLimit: undefined,
    carriesKey: () => false,
    adviseOnKey: () => 'a model writes nothing, so take it out',
    getsSecret: 'whenAsked',
    describeTarget: () => `the model ${use}`,
    url: undefined,
    runsOn: 'reason',
    drillTrustsFailure: 'never',
    model: use,
  }),
});
