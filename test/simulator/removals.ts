// npm run simulate -- --rules   takes out each safety rule in turn, and looks for a seed that shows its harm
//   --family NAME               only the rules that this family shows
//   --only WORDS                only the rules that have these words
//   --save                      stores the seeds that it found, so that the next search begins with them
import { readFileSync, writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { type Family, families } from './families/index.js';
import { type Rule, rules } from './rules.js';

/** From the project's root, where npm runs its scripts. */
const SEEDS_FILE = 'test/simulator/rule-seeds.json';
const LAST_SEED = 5000;
/** A crash is no harm, so a rule that only keeps the code from throwing does not pass for needed. */
const CRASH = /Byway threw/;

const removedRules = new Set<string>();
Object.assign(globalThis, { removedRules });

async function playWithout(removed: string[], family: string, seed: number): Promise<string[]> {
  removedRules.clear();
  for (const rule of removed) removedRules.add(rule);
  // Whether a story is swept depends on those before it, and a stored seed must show its harm by itself.
  return (families.get(family) as Family)
    .play(seed, false, undefined, false)
    .catch((error) => [`Byway threw: ${error}`]);
}

/** A seed that does the harm without the rule, and none with it. */
async function findHarm({ rule, family, harm, alsoWithout }: Rule, likelySeed = 1) {
  const others = Array.from({ length: LAST_SEED }, (_, index) => index + 1);
  for (const seed of new Set([likelySeed, ...others])) {
    const violations = await playWithout([rule, ...alsoWithout], family, seed);
    const violation = violations.find((one) => harm.test(one) && !CRASH.test(one));
    if (violation && (await playWithout(alsoWithout, family, seed)).length === 0) return { seed, violation };
  }
  return undefined;
}

const [text, flag] = [{ type: 'string' }, { type: 'boolean' }] as const;
const { values } = parseArgs({ options: { rules: flag, save: flag, family: text, only: text } });
const chosen = rules.filter(
  ({ rule, family }) => family === (values.family ?? family) && rule.includes(values.only ?? ''),
);
if (chosen.length === 0) {
  console.error('No rule in test/simulator/rules.ts fits --family and --only');
  process.exit(2);
}

const readSeeds = (): Record<string, number> => JSON.parse(readFileSync(SEEDS_FILE, 'utf8'));
const stored = readSeeds();
const seeds: Record<string, number> = {};
for (const entry of chosen) {
  const { rule, family, harm } = entry;
  const found = await findHarm(entry, stored[rule]);
  const outcome = found
    ? `seed ${found.seed}: ${found.violation}`
    : `NOT SHOWN: no seed up to ${LAST_SEED} gives ${harm}`;
  console.log(`Without "${rule}": ${family}, ${outcome}`);
  if (found) seeds[rule] = found.seed;
}

const shown = Object.keys(seeds).length;
const stale = Object.keys(seeds).filter((rule) => seeds[rule] !== stored[rule]).length;
console.log(`${shown} of ${chosen.length} rules were shown to be needed`);
if (values.save) {
  // The search of another family may have stored its seeds meanwhile.
  const known = { ...readSeeds(), ...seeds };
  const current = Object.fromEntries(rules.map(({ rule }) => [rule, known[rule]]));
  writeFileSync(SEEDS_FILE, `${JSON.stringify(current, null, 2)}\n`);
} else if (stale > 0) console.log(`${stale} needed a search. To store their seeds: npm run simulate -- --rules --save`);
process.exitCode = shown === chosen.length ? 0 : 1;
