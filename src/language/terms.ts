// The words of a request or a route, as search compares them.

import { lazily } from '../base/lazily.js';
import type { Effect } from './fields.js';
import { singular, splitWords } from './phrase.js';

const FILLER = new Set(
  `about against am and any are as at be been being belong belongs by can could did do does for from give had has have how
   i if in into is it its just need of on one or our out please s should so some somebody someone specific t that their
   them there these they this those to up us want was we were what whats where which whose with would you`.split(/\s+/),
);

/** Words that people use for one another. Verbs first, then nouns; none belongs to one provider. */
const ALIKE = `
  list show all enumerate browse see view every who
  get show fetch retrieve read view see look inspect detail info information download
  create add new make open post register submit start file write send
  update edit change modify set patch rename replace alter adjust close reopen
  delete remove drop erase destroy revoke clear discard purge rid wipe unassign kick detach stop off take leave
  search find query lookup
  check whether verify test
  cancel stop abort halt
  enable activate on
  disable deactivate off
  run trigger start execute dispatch launch
  rerun retry restart again redeliver resend
  transfer move hand
  upload attach put
  download export
  copy clone duplicate fork
  watch subscribe subscription follow
  approve accept
  decline reject dismiss
  block ban
  merge land
  invite invitation
  compare diff difference
  user account person people profile
  authenticated my me current own mine myself
  member membership
  star stargazer favorite
  comment reply note
  issue ticket bug
  webhook hook
  folder directory
  file content
  attachment asset
  permission access role right
  statistic stats metric count many
  setting configuration config option
  latest newest recent last
  message email mail
  picture image avatar photo`;

const SHORT_FORMS = new Map(
  Object.entries({
    repo: 'repository',
    org: 'organization',
    organisation: 'organization',
    pr: 'pull request',
    env: 'environment',
    dir: 'directory',
    var: 'variable',
    app: 'application',
    admin: 'administrator',
    doc: 'document',
    msg: 'message',
    db: 'database',
    licence: 'license',
  }),
);

function stem(word: string): string {
  if (word.length <= 3) return word;
  return word
    .replace(/(?<=.{3})ied$/, 'y')
    .replace(/(?<=.{3})(ing|ed)$/, '')
    .replace(/(?<=.{2}([^aeiousl]))\1$/, '')
    .replace(/(?<=.{3})e$/, '');
}

function wordToTerms(word: string): string[] {
  if (FILLER.has(word)) return [];
  const one = singular(word);
  return (SHORT_FORMS.get(one)?.split(' ') ?? [one]).map(stem);
}

export function extractTerms(text: string): string[] {
  return splitWords(text.replace(/\b([A-Z]{2,})s\b/g, '$1').replace(/\b(re|un|web)-/gi, '$1')).flatMap(wordToTerms);
}

const listGroups = lazily(() =>
  ALIKE.split('\n').map((line) =>
    line
      .trim()
      .split(' ')
      .map((word) => stem(singular(word))),
  ),
);

export function findSimilarTerms(term: string): string[] {
  const groups = listGroups();
  // "follow" and "follower", "react" and "reaction", "assign" and "assignee".
  const root = term.replace(/(?<=.{4})(er|or|ion|ment|e)$/, '');
  const derived = root.length >= 4 ? [root, ...['er', 'or', 'ion', 'ment', 'e'].map((ending) => root + ending)] : [];
  return [...new Set([...groups.filter((group) => group.includes(term)).flat(), ...derived])].filter(
    (other) => other !== term,
  );
}

const READING =
  /^(who|what|which|when|where|how|has|is|are|does|did|my|all|list|show|get|see|read|find|search|look|view|fetch|check|download)$/;
const WRITING =
  /^(create|add|new|make|post|put|set|update|edit|change|rename|delete|remove|stop|start|take|give|write|send|turn|assign|mark)$/;

/** Whether the request is for a read or a write, if its first word tells. */
export function guessEffect(request: string): Effect | undefined {
  const [first = ''] = splitWords(request);
  return READING.test(first) ? 'read' : WRITING.test(first) ? 'write' : undefined;
}
