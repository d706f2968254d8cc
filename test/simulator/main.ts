// npm run simulate -- --seed N              one seed, with its ledgers and the provider's record
// npm run simulate -- --seeds N [--from N]  many seeds, which the families take in turn
//   --family NAME,NAME                      only these families
//   --no-sweeps                             no story of undo or signals is played again with a crash at each append
// npm run simulate -- --rules               see removals.ts
import { parseArgs } from 'node:util';
import { type Family, families } from './families/index.js';

const text = { type: 'string' } as const;
const { values } = parseArgs({
  options: { seed: text, seeds: text, from: text, edge: text, family: text, 'no-sweeps': { type: 'boolean' } },
});
const [first, count] =
  values.seed === undefined ? [Number(values.from ?? 1), Number(values.seeds ?? 500)] : [Number(values.seed), 1];
const names = values.family?.split(',') ?? [...families.keys()];
if (!Number.isSafeInteger(first) || !Number.isSafeInteger(count) || first < 0 || count < 1) {
  console.error('--seed, --seeds and --from take whole numbers');
  process.exit(2);
}
if (!names.every((name) => families.has(name))) {
  console.error(`--family takes some of ${[...families.keys()].join(',')}`);
  process.exit(2);
}

const edge = values.edge === undefined ? undefined : Number(values.edge);
const maySweep = edge === undefined && !values['no-sweeps'];
const played = new Map<string, number>();
let failed = 0;
for (let seed = first; seed < first + count; seed++) {
  const name = names[seed % names.length];
  const violations = await (families.get(name) as Family).play(seed, count === 1, edge, maySweep);
  for (const violation of violations.slice(0, 3)) console.log(`${name}, seed ${seed}: ${violation}`);
  failed += Number(violations.length > 0);
  played.set(name, (played.get(name) ?? 0) + 1);
}

for (const [name, family] of [...families].filter(([name]) => played.has(name))) {
  console.log(`${name}: ${played.get(name)} seeds`);
  family.report();
}
console.log(`${count} seeds; ${failed} broke an invariant`);
if (failed > 0) console.log('Replay one with: npm run simulate -- --family NAME --seed N [--edge N]');
process.exitCode = failed > 0 ? 1 : 0;
