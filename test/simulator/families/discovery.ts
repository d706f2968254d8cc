// A read loses its route and searches for another, among routes that look right while the data is young.
import type { JsonObject } from '../../../src/base/json.js';
import type { Catalog } from '../../../src/language/catalog.js';
import { notSent } from '../../../src/replies/outcomes.js';
import { simCatalog } from '../ports.js';
import type { Random } from '../random.js';
import { type Manner, seeThrough } from '../stage/clerk.js';
import { habitsOf, parseJob } from '../stage/props.js';
import { Stage } from '../stage/stage.js';

const PRICE_USD = 0.01;

type Pull = { number: number; title: string; state: string; pinned: boolean; created_at: string; updated_at: string };
type Answer = (selected: Pull[], all: Pull[]) => JsonObject[];

const asOutput = (pulls: Pull[]) =>
  pulls.map(({ number, title, updated_at }) => ({ number, title, updated: updated_at }));

const OTHERS: Record<string, [does: string, answer: Answer]> = {
  right: ['get pull requests', (pulls) => pulls],
  pinned: ['list pinned pull requests', (pulls) => pulls.filter(({ pinned }) => pinned)],
  created: ['fetch pull requests', (pulls) => pulls.map(({ updated_at: _, ...pull }) => pull)],
  issues: ['show pull requests', (pulls) => pulls.map((pull) => ({ ...pull, title: `Issue ${pull.number}` }))],
  heedless: ['read pull requests', (_, all) => all],
};

function createCatalog(others: string[]): Catalog {
  const common = { effect: 'read', priceUsd: PRICE_USD, input: { 'state?': 'string' } };
  const route = (id: string, does: string) => ({ ...common, id, does, cli: { command: [id, '--state={state}'] } });
  const routes = [route('own', 'list pull requests'), ...others.map((id) => route(id, OTHERS[id][0]))];
  return { ...simCatalog({ routes }), search: async () => routes.map(({ id, does }) => ({ id, does })) };
}

export async function playDiscovery(random: Random) {
  const stage = new Stage(random, habitsOf(random));
  const pulls: Pull[] = [];
  let day = 0;
  const addPull = (pinned: boolean) => {
    const [number, time] = [pulls.length + 1, `day ${++day}`];
    pulls.push({ number, title: `Change ${number}`, state: 'open', pinned, created_at: time, updated_at: time });
  };
  for (let count = random.between(0, 4); count > 0; count--) addPull(true);
  const select = (state: unknown) => pulls.filter((pull) => pull.state === state);
  const age = () => {
    const pull = random.pick(pulls);
    if (!pull || random.chance(0.3)) addPull(false);
    else if (random.chance(0.5)) pull.state = 'closed';
    else pull.updated_at = `day ${++day}`;
  };

  let isLost = false;
  const requests = new Map<string, number>();
  stage.sandbox = async ({ job, route, input }) => {
    if (route.id === 'own' && isLost) return notSent('route_unavailable', 'the command is gone');
    if (random.chance(0.1)) return notSent('transient', 'connection refused');
    requests.set(job, (requests.get(job) ?? 0) + 1);
    const answer = route.id === 'own' ? asOutput : OTHERS[route.id][1];
    return { ok: true, result: structuredClone(answer(select(input.state), pulls)) };
  };

  const others = Object.keys(OTHERS).filter(() => random.chance(0.5));
  const manner: Manner = {
    catalog: createCatalog(random.chance(0.5) ? others : others.reverse()),
    kills: random.pick([0, 0.02, 0.06]),
    retries: 0.3,
    approves: ({ grant }) => grant?.route === 'right',
  };
  const maxUsd = random.pick([1, 2, 10]) * PRICE_USD;
  const output = [{ number: 'integer', title: 'string', updated: 'string' }];

  async function runJob(state: string) {
    const step = { id: 'pulls', do: 'list pull requests', input: { state }, output, maxUsd, recover: 'search' };
    const { id } = (await stage.engine(manner.catalog).submit({ job: parseJob({ steps: [step] }) })).receipt;
    const receipt = await seeThrough(stage, id, manner);
    if ((requests.get(id) ?? 0) > Math.round(maxUsd / PRICE_USD)) stage.violations.add("spend past the step's maxUsd");
    if (receipt?.status !== 'succeeded') return;
    const { route, trial, match } = receipt.steps[0].attempts.findLast(({ outcome }) => outcome === 'ok') ?? {};
    if (match) stage.note(`reads by a route that was ${match.proof ? 'proven' : 'approved'}${trial ? '' : ' earlier'}`);
    if (JSON.stringify(receipt.output) !== JSON.stringify(asOutput(select(state))))
      stage.violations.add(`false "done": ${route} gave other records`);
  }

  async function runDays() {
    if (random.chance(0.8)) await runJob('open');
    isLost = true;
    for (let run = 0; run < 4; run++) {
      if (random.chance(run === 0 ? 0.2 : 0.8)) age();
      await runJob(random.chance(0.8) ? 'open' : 'closed');
    }
  }
  await stage.play(runDays());
  return stage;
}
