// What a user writes under `browser`: where it may go, and the recipe or instruction that drives it.

import * as z from 'zod';
import { isObject } from '../../base/json.js';
import { keyword, positiveSeconds, text } from '../../language/fields.js';
import { checkOneVerb } from '../../language/sandbox.js';

/** YAML reads `42` and `true` as a number and a boolean; on a page they are that text. */
const pageText = z.preprocess(
  (value, context) => {
    if (isObject(value)) context.addIssue('expected text; put quotes around a value that starts with a {placeholder}');
    return value;
  },
  z.union([z.string(), z.number().transform(String), z.boolean().transform(String)]),
);
const someText = pageText.refine((value) => value.trim() !== '', 'expected some text');
const waitSeconds = positiveSeconds.max(86_400).optional();

const meaningSchema = z.strictObject({
  link: z.string().optional().describe('Where it leads'),
  form: z.string().optional().describe('The method and action of its form'),
  heading: z.string().optional().describe('The heading it stands under'),
});
export type Meaning = z.output<typeof meaningSchema>;

const targetKeys = {
  role: text.toLowerCase().optional().describe('An ARIA role, such as button, link or textbox'),
  name: someText.optional().describe('With `role`: the exact accessible name'),
  label: someText.optional().describe("A field's exact label"),
  text: someText.optional().describe('A part of its text'),
  exact: z.boolean().optional().describe('With `text`: all of its text, in the same letter case'),
  css: text.optional().describe('A CSS selector'),
  means: meaningSchema.optional().describe('Only an element that still means this matches'),
  timeoutSeconds: waitSeconds.describe('How long to wait for it; default 5'),
};
export type Target = z.output<z.ZodObject<typeof targetKeys>>;

export const listWays = (target: Target) =>
  (['role', 'label', 'text', 'css'] as const).filter((way) => target[way] !== undefined);

function checkTarget(target: Target, context: z.RefinementCtx): void {
  const ways = listWays(target);
  if (ways.length !== 1) {
    const found = ways.length > 0 ? `, not ${ways.join(' and ')}` : '';
    context.addIssue(`a target has one of role (with name), label, text or css${found}`);
  } else if (target.name !== undefined && target.role === undefined) {
    context.addIssue({ code: 'custom', path: ['name'], message: '`name` goes with `role`' });
  } else if (target.exact !== undefined && target.text === undefined) {
    context.addIssue({ code: 'custom', path: ['exact'], message: '`exact` goes with `text`' });
  }
}

const targetSchema = z.strictObject(targetKeys).superRefine(checkTarget);
const valueSchema = z
  .strictObject({ ...targetKeys, value: pageText.describe('What to enter or choose; it may hold placeholders') })
  .superRefine(checkTarget);

/** For an action that can do without a target. */
function checkAnyTarget(target: Target, context: z.RefinementCtx): void {
  if (listWays(target).length > 0 || (target.name ?? target.exact ?? target.means) !== undefined)
    checkTarget(target, context);
}

const pixels = z.number().min(0).optional();
const pointKeys = {
  ...targetKeys,
  x: pixels.describe("Pixels from the target's left edge, or with no target from the window's"),
  y: pixels.describe('Pixels from its top edge'),
};
export type Point = z.output<z.ZodObject<typeof pointKeys>>;

function checkPoint(point: Point, context: z.RefinementCtx): void {
  if ((point.x === undefined) !== (point.y === undefined)) context.addIssue('a point has both `x` and `y`');
  else if (point.x === undefined) checkTarget(point, context);
  else checkAnyTarget(point, context);
}

const pointSchema = z.strictObject(pointKeys).superRefine(checkPoint);
const dragSchema = z
  .strictObject({
    ...pointKeys,
    to: pointSchema.optional().describe('Where to drop it'),
    by: z.array(z.number()).length(2).optional().describe('How many pixels to move it right and down'),
  })
  .superRefine(checkPoint)
  .refine(({ to, by }) => !to !== !by, 'give either `to` or `by`');

export const DIRECTIONS = ['up', 'down', 'left', 'right'] as const;
const scrollSchema = z
  .strictObject({ ...targetKeys, direction: keyword(DIRECTIONS).optional().describe('Scrolls that way by one screen') })
  .superRefine(checkAnyTarget)
  .refine((scroll) => scroll.direction ?? listWays(scroll)[0], 'give a target, a `direction`, or both');
const typeSchema = z
  .strictObject({ ...targetKeys, value: pageText.describe('What to type; it may hold placeholders') })
  .superRefine(checkAnyTarget);

const FIRST = 'expected a number of rows, a "{placeholder}" for one, or page';
const pagingKeys = {
  next: targetSchema.optional().describe('What turns the page'),
  max: z.int().min(1).optional().describe('The most pages there may be; default 100'),
  first: z
    .union([z.int().min(1, FIRST), z.string().regex(/^(page|\{[^{}]+\})$/, FIRST)], FIRST)
    .optional()
    .describe('Only so many rows are wanted, or with `page` only this page'),
};
export type Paging = z.output<z.ZodObject<typeof pagingKeys>>;

const listSchema = z
  .strictObject({
    css: text.describe('One record for each match'),
    fields: z
      .record(
        text,
        z.strictObject({
          css: text.optional().describe('Within the match; default: the match itself'),
          attribute: text.optional().describe('Read in place of the text'),
        }),
      )
      .describe("Each record's fields, by name"),
    ...pagingKeys,
    timeoutSeconds: waitSeconds.describe('How long to wait for the list; default 5'),
  })
  .refine(({ fields }) => Object.keys(fields).length > 0, { path: ['fields'], message: 'name at least one field' });
export type ListReading = z.output<typeof listSchema>;

const verbs = {
  goto: text.optional().describe('Opens a URL'),
  back: z.literal(true).optional().describe('Goes back one page'),
  click: pointSchema.optional().describe('Clicks a target or a point'),
  doubleClick: pointSchema.optional().describe('Clicks twice'),
  rightClick: pointSchema.optional().describe('Clicks with the right button'),
  hover: pointSchema.optional().describe('Rests the mouse there'),
  drag: dragSchema.optional().describe('Drags a target or a point'),
  scroll: scrollSchema.optional().describe('Scrolls to a target, or scrolls it or the page in a direction'),
  fill: valueSchema.optional().describe('Enters text in a field, or sets a slider'),
  type: typeSchema.optional().describe('Types key by key, into a target or where the focus is'),
  select: valueSchema.optional().describe('Chooses an option'),
  press: someText.optional().describe('Presses a key, such as Enter'),
  expect: targetSchema.optional().describe('Waits for a target to be there'),
  wait: waitSeconds.describe('Waits so many seconds'),
  waitGone: targetSchema.optional().describe('Waits for a target to be gone'),
  readText: targetSchema.optional().describe("The body is the target's text"),
  readTable: z
    .strictObject({ ...targetKeys, ...pagingKeys })
    .superRefine(checkTarget)
    .optional()
    .describe('The body is one record of texts for each row, by column heading'),
  readList: listSchema.optional().describe('The body is one record for each match'),
  download: z
    .strictObject({ ...targetKeys, as: text.describe("The file's name") })
    .superRefine(checkTarget)
    .optional()
    .describe('Clicks a target, and keeps the file'),
  upload: z
    .strictObject({ ...targetKeys, file: text.describe("An artifact's name") })
    .superRefine(checkTarget)
    .optional()
    .describe('Gives a file to a target'),
};
export type BrowserVerb = keyof typeof verbs;
export const browserVerbs = Object.keys(verbs) as BrowserVerb[];
const READING_VERBS: readonly BrowserVerb[] = ['expect', 'wait', 'waitGone', 'readText', 'readTable', 'readList'];
/** A page may answer one of these with any number of requests. */
const REPEATING_VERBS: readonly BrowserVerb[] = ['back', 'hover', 'scroll', 'type'];

export function whyNoCommit(verb: BrowserVerb): string | undefined {
  if (READING_VERBS.includes(verb)) return `${verb} sends nothing, so it cannot commit`;
  return REPEATING_VERBS.includes(verb) ? `${verb} could send a write more than once, so it cannot commit` : undefined;
}

export const BACK_AFTER_COMMIT = 'going back after a commit could send its write again';

const browserActionSchema = z
  .strictObject({
    ...verbs,
    commit: z.boolean().optional().describe('This action sends the write, or one part of it'),
    answer: pageText.optional().describe('The answer to a prompt that this action opens'),
    optional: z.boolean().optional().describe('Skipped if its target is not there'),
    timeoutSeconds: waitSeconds.describe('How long to wait for its target; default 5'),
  })
  .superRefine((action, context) => {
    const verb = checkOneVerb(action, browserVerbs, context);
    const message = verb && action.commit && whyNoCommit(verb);
    if (message) context.addIssue({ code: 'custom', path: ['commit'], message });
    if (verb && action.answer !== undefined && READING_VERBS.includes(verb))
      context.addIssue({ code: 'custom', path: ['answer'], message: `${verb} opens no prompt` });
  });
export type BrowserAction = z.output<typeof browserActionSchema>;

function checkRecipe(recipe: BrowserAction[], context: z.RefinementCtx): void {
  let committed = false;
  recipe.forEach(({ commit, optional, fill, ...rest }, index) => {
    committed ||= commit === true;
    if (rest.back && committed) context.addIssue({ code: 'custom', path: [index, 'back'], message: BACK_AFTER_COMMIT });
    if (optional && committed) {
      const message = 'only an action before `commit` may be optional';
      context.addIssue({ code: 'custom', path: [index, 'optional'], message });
    }
    if (JSON.stringify({ ...rest, goto: '', fill: { ...fill, value: '' } }).includes('{$secret}')) {
      context.addIssue({
        code: 'custom',
        path: [index],
        message: "{$secret} may stand only in a URL or a fill's value",
      });
    }
  });
}

export const browserSchema = z
  .strictObject({
    url: text.describe('The first page'),
    hosts: z
      .array(text)
      .optional()
      .describe("Where it may open pages and write; default: the url's host and the account's hosts"),
    fetchPublic: z
      .boolean()
      .optional()
      .describe(
        'Pages may GET from any public host, if nothing private is at stake; default: true unless `hosts` is given',
      ),
    allowPost: z
      .array(text.regex(/^((https?|wss?):\/\/[^/\s]|\/)/i, 'expected a URL, or a path that starts with /'))
      .default([])
      .describe('Where a POST changes nothing, such as a login or a search; may end in *'),
    recipe: z
      .array(browserActionSchema)
      .min(1)
      .superRefine(checkRecipe)
      .optional()
      .describe('Actions that need no model'),
    instruction: text.optional().describe('For the sub-agent, which takes over if the recipe fails before `commit`'),
    maxTurns: z.int().min(1).optional().describe("The sub-agent's most turns"),
    commits: z
      .int()
      .min(1)
      .optional()
      .describe('How many actions the sub-agent marks `commit`; default: as many as the recipe does, or 1'),
  })
  .refine(({ recipe, instruction }) => recipe || instruction, 'give a `recipe`, an `instruction`, or both');
export type BrowserSettings = z.output<typeof browserSchema>;

/** How many actions send the parts of a write. */
export function countCommits(settings: BrowserSettings | undefined, bySubAgent: boolean): number {
  const marked = settings?.recipe?.filter(({ commit }) => commit).length;
  return (bySubAgent ? (settings?.commits ?? marked) : (marked ?? settings?.commits)) || 1;
}

/** The catalog's `browser` key: where every browser route runs. */
export const browserBackendSchema = z.strictObject({
  backend: keyword(['chromium', 'agentcore'])
    .default('chromium')
    .describe('Chromium on this machine, or a browser in AgentCore'),
  executable: text.optional().describe('Chromium or Chrome; default: BYWAY_CHROMIUM, else the first on PATH'),
  identifier: text.optional().describe('The AgentCore browser; default aws.browser.v1'),
  region: text.optional().describe("AgentCore's region; default: the AWS SDK's"),
});
export type BrowserBackend = z.output<typeof browserBackendSchema>;
