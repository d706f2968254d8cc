// What a user writes under `desktop`: the recipe or instruction that drives it.

import * as z from 'zod';
import { jsonSchema } from '../../base/json.js';
import { isPlainFileName, keyword, positiveSeconds, text } from '../../language/fields.js';
import { checkOneVerb } from '../../language/sandbox.js';

export const SCREEN = { width: 1280, height: 800 } as const;
/** Half of what the Desktop task has on AWS. */
export const DEFAULT_MEMORY_MB = 2048;

/** YAML reads `42` and `true` as a number and a boolean; on a desktop they are that text. */
const scalarText = z.union([z.string(), z.number().transform(String), z.boolean().transform(String)], {
  error: 'expected text (put quotes around a value that starts with a {placeholder})',
});
const someText = scalarText.refine((value) => value.trim() !== '', 'expected some text');
const argv = z.array(z.union([scalarText, z.array(scalarText)])).min(1);
const placeholder = z.string().regex(/^\{[^{}]+\}$/);
const fileName = text.refine(isPlainFileName, 'expected a plain file name, with no folder');

const coordinate = (size: number) =>
  z.union(
    [
      z
        .int()
        .min(0)
        .max(size - 1),
      placeholder,
    ],
    { error: `expected a whole number from 0 to ${size - 1}` },
  );
const point = z.tuple([coordinate(SCREEN.width), coordinate(SCREEN.height)]).describe('[x, y] from the top left');

const verbs = {
  launch: argv.optional().describe('Starts a program and leaves it running'),
  waitWindow: someText.optional().describe("A part of the window's title"),
  key: someText.optional().describe('Such as ctrl+s; several are separated by spaces'),
  type: scalarText.optional().describe('Text; a placeholder that holds rows is typed as cells'),
  click: point.optional(),
  doubleClick: point.optional(),
  rightClick: point.optional(),
  mouseDown: point.optional().describe('Presses the left button at [x, y], and holds it'),
  mouseUp: point.optional().describe('Moves to [x, y] with the button held, and lets it go'),
  drag: z.strictObject({ from: point, to: point }).optional().describe('Drags with the left button'),
  scroll: z
    .strictObject({
      at: point,
      direction: keyword(['up', 'down', 'left', 'right']).default('down').describe('Which way'),
      amount: z.int().min(1).max(100).default(3).describe('Notches of the wheel'),
    })
    .optional()
    .describe('Turns the wheel'),
  wait: positiveSeconds.max(86_400).optional().describe('Lets this many seconds pass'),
  screenshot: fileName
    .refine((name) => /(\.png|\})$/i.test(name), 'expected a name that ends in .png')
    .optional()
    .describe('Saves the screen as a PNG file of this name'),
  run: argv.optional().describe("Runs a program to its end. The last one's stdout is the body"),
  writeFile: z
    .strictObject({ name: fileName.describe('A plain file name'), content: scalarText.describe('Its text') })
    .optional()
    .describe('Writes a text file'),
  writeCsv: z
    .strictObject({
      name: fileName.describe('A plain file name'),
      rows: z
        .union([placeholder, z.array(jsonSchema)], { error: 'expected a list of rows, or a "{placeholder}"' })
        .describe('A list of lists, or a placeholder that holds one'),
    })
    .optional()
    .describe('Writes a CSV file'),
};
const desktopVerbs = Object.keys(verbs) as (keyof typeof verbs)[];

const desktopActionSchema = z
  .strictObject({
    ...verbs,
    timeoutSeconds: positiveSeconds.max(86_400).optional().describe('For `waitWindow` (default 30) and `run`'),
  })
  .superRefine((action, context) => {
    const verb = checkOneVerb(action, desktopVerbs, context);
    if (verb && action.timeoutSeconds !== undefined && verb !== 'waitWindow' && verb !== 'run') {
      context.addIssue({ code: 'custom', path: ['timeoutSeconds'], message: 'only waitWindow and run take a timeout' });
    }
  });
export type DesktopAction = z.output<typeof desktopActionSchema>;

export const desktopSchema = z
  .strictObject({
    network: z
      .boolean()
      .default(false)
      .describe('Only for a write by a recipe alone, which is then unknown from its first action'),
    memoryMb: z
      .int()
      .min(16)
      .optional()
      .describe(`The most memory that its programs may take together; default ${DEFAULT_MEMORY_MB}`),
    recipe: z.array(desktopActionSchema).min(1).optional().describe('Actions that need no model'),
    instruction: text.optional().describe('For the sub-agent, which takes over in a new sandbox if the recipe fails'),
    maxTurns: z.int().min(1).optional().describe("The sub-agent's most turns"),
  })
  .refine(({ recipe, instruction }) => recipe || instruction, 'give a `recipe`, an `instruction`, or both')
  .refine(
    (settings) => !JSON.stringify(settings).includes('{$secret}'),
    'no secret enters a desktop: remove {$secret}',
  );
