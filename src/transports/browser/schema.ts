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

function checkTarget(target: Target, context: z.RefinementCtx): void {
  const ways = (['role', 'label', 'text', 'css'] as const).filter((way) => target[way] !== undefined);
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
  click: targetSchema.optional().describe('Clicks a target'),
  fill: valueSchema.optional().describe('Enters text in a field'),
  select: valueSchema.optional().describe('Chooses an option'),
  press: someText.optional().describe('Presses a key, such as Enter'),
  expect: targetSchema.optional().describe('Waits for a target to be there'),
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
const READING_VERBS: readonly BrowserVerb[] = ['expect', 'readText', 'readTable', 'readList'];

const browserActionSchema = z
  .strictObject({
    ...verbs,
    commit: z.boolean().optional().describe('This action sends the write, or one part of it'),
    optional: z.boolean().optional().describe('Skipped if its target is not there'),
    timeoutSeconds: waitSeconds.describe('How long to wait for its target; default 5'),
  })
  .superRefine((action, context) => {
    const verb = checkOneVerb(action, browserVerbs, context);
    if (verb && action.commit && READING_VERBS.includes(verb)) {
      context.addIssue({ code: 'custom', path: ['commit'], message: `${verb} sends nothing, so it cannot commit` });
    }
  });
export type BrowserAction = z.output<typeof browserActionSchema>;

function checkRecipe(recipe: BrowserAction[], context: z.RefinementCtx): void {
  let committed = false;
  recipe.forEach(({ commit, optional, fill, ...rest }, index) => {
    committed ||= commit === true;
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
