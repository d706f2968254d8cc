// A route that drives programs on a desktop.
import { completeParts } from '../../language/placeholders.js';
import { adviseToPlaceKey, defineKind } from '../../language/route-kind.js';
import { bothPlaceKey, listSandboxInputs, SANDBOX_TRAITS } from '../../language/sandbox.js';
import { desktopSchema } from './schema.js';

export const desktop = defineKind({
  schema: desktopSchema.describe('It drives programs on a desktop'),
  tier: 'desktop',
  hasSubAgent: true,
  placeholderFields: ['recipe', 'instruction'],
  secretFields: [],
  refine({ network, instruction }, { effect }, context) {
    if (!network) return;
    const refuse = (remedy: string) => {
      const message = `Byway cannot see what a desktop sends, so ${remedy}`;
      context.addIssue({ code: 'custom', path: ['desktop', 'network'], message });
    };
    if (effect !== 'write') refuse('only a route with `effect: write` may have a network');
    // Run without the network that its task needs, a sub-agent could only fail, or claim a write that it never made.
    else if (instruction) refuse('a sub-agent has no network: remove `instruction`, and make this write by a `recipe`');
  },
  check() {},
  describe: (desktop, route) => ({
    ...SANDBOX_TRAITS,
    listCarriedInputs: (values) => listSandboxInputs(desktop, route, values),
    carriesKey(values) {
      const recipe = desktop.recipe?.map((action) => {
        const command = action.run ?? action.launch;
        return command ? completeParts(command, values) : action;
      });
      return bothPlaceKey({ ...desktop, recipe }, values);
    },
    adviseOnKey: () => adviseToPlaceKey(desktop.recipe ?? desktop.instruction),
    describeTarget: () => 'the desktop',
    url: undefined,
    sandbox: { ...desktop, isAllowedBy: (allow) => allow.desktop },
    runsOn: 'desktop',
  }),
});
